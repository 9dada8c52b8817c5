// Fetches what a fresh clone lacks. It imports no package, since it may be the one to install them.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, run, StepError } from "./shell.mjs";

export const wasmTarget = "wasm32-unknown-unknown";

function succeeds(program, args) {
  return spawnSync(program, args, { cwd: root, stdio: "ignore" }).status === 0;
}

export function ensureNodeModules() {
  const { devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  if (Object.keys(devDependencies).every((name) => existsSync(join(root, "node_modules", name)))) return;
  // Without scripts, or `prepare` would build everything before the caller does.
  const args = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  const npm = process.env.npm_execpath;
  run(...(npm ? [process.execPath, [npm, ...args]] : ["npm", args]));
}

function addWithRustup(kind, name) {
  console.error(`Adding the Rust ${kind} ${name}`);
  if (!succeeds("rustup", [kind, "add", name])) {
    throw new StepError(`The Rust ${kind} ${name} is missing. Install it with: rustup ${kind} add ${name}`);
  }
}

export function ensureWasmTarget() {
  const libraries = run("rustc", ["--print", "target-libdir", "--target", wasmTarget], { output: "return" });
  if (!existsSync(libraries.trim())) addWithRustup("target", wasmTarget);
}

export function ensureRustLinters() {
  if (!succeeds("cargo", ["fmt", "--version"])) addWithRustup("component", "rustfmt");
  if (!succeeds("cargo", ["clippy", "--version"])) addWithRustup("component", "clippy");
}
