// Runs the programs that building and testing need, and says which one is missing or failed.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** A failure that its message explains in full, so no stack is printed. */
export class StepError extends Error {}

/**
 * Runs a program in the repository. Its standard output is shown, returned, or by default logged to
 * standard error, because `npm pack --json` runs the build and owns standard output.
 */
export function run(program, args, { output = "log" } = {}) {
  const result = spawnSync(program, args, {
    cwd: root,
    stdio: ["inherit", { show: 1, log: 2, return: "pipe" }[output], "inherit"],
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (result.error?.code === "ENOENT") {
    const hint = /^(cargo|rust)/.test(program) ? " Install Rust from https://rustup.rs and try again." : "";
    throw new StepError(`\`${program}\` was not found on the PATH.${hint}`);
  }
  if (result.status !== 0) throw new StepError(`Failed: ${program} ${args.join(" ")}`);
  return result.stdout;
}

/** Runs a command of an installed npm package. */
export function runPackage(name, command, args, options) {
  const require = createRequire(import.meta.url);
  const manifest = join(root, "node_modules", name, "package.json");
  return run(process.execPath, [join(dirname(manifest), require(manifest).bin[command]), ...args], options);
}

/** Runs a script's body, and ends the process with the message of a failed step. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(error instanceof StepError ? `\n${error.message}` : error);
    process.exit(1);
  }
}
