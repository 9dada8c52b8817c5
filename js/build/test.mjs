// `npm test`: every check, from a fresh clone. A failed step does not hide the ones after it.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ensureNodeModules, ensureRustLinters } from "./prerequisites.mjs";
import { main, root, run, runPackage, StepError } from "./shell.mjs";

async function ensureBrowser() {
  const { findChromium } = await import("../../tests/support/browser.mjs");
  if (existsSync(findChromium())) return;
  try {
    runPackage("playwright-core", "playwright-core", ["install", "chromium", "--no-shell"]);
  } catch {
    throw new StepError("No Chromium was found, and none could be downloaded. Install it, or set CHROMIUM.");
  }
}

function testFiles(folder) {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : testFiles(path);
    return path.endsWith(".test.mjs") ? [path] : [];
  });
}

await main(async () => {
  run("cargo", ["--version"]);
  ensureNodeModules();
  ensureRustLinters();
  const { buildPackage } = await import("./package.mjs");
  const { modules } = await import("./tables.mjs");
  const { targetArguments } = await import("./wasm.mjs");

  const results = [];
  async function step(name, body) {
    console.log(`\n== ${name}`);
    const started = Date.now();
    let passed = true;
    try {
      await body();
    } catch (error) {
      console.error(error instanceof StepError ? error.message : error);
      passed = false;
    }
    results.push({ name, passed, seconds: Math.round((Date.now() - started) / 1000) });
    return passed;
  }
  const clippy = (args) => run("cargo", ["clippy", "--locked", ...args, "--", "-D", "warnings"]);

  await step("rustfmt", () => run("cargo", ["fmt", "--all", "--check"]));
  await step("Biome", () => runPackage("@biomejs/biome", "biome", ["ci", "--error-on-warnings"]));
  await step("Clippy", () => clippy(["--workspace", "--all-targets"]));
  await step("Clippy for WASM", () => {
    for (const profile of ["page", "worker"]) {
      const crates = Object.values(modules).filter((module) => module.profile === profile);
      clippy([...crates.flatMap(({ crate }) => ["-p", crate]), ...targetArguments(profile)]);
    }
  });
  // The types of the WASM glue come from the build.
  const packaged = await step("Package", () => buildPackage());
  await step("TypeScript", () => {
    for (const project of [".", "demo/notes"]) runPackage("typescript", "tsc", ["-p", project]);
  });
  const compiled = await step("Binaries", () => run("cargo", ["build", "--workspace", "--all-targets"]));
  await step("Rust tests", () => run("cargo", ["test", "--workspace", "--no-fail-fast"], { output: "show" }));
  await step("Node and browser tests", async () => {
    if (!packaged || !compiled) throw new StepError("Not run, because the build failed.");
    await ensureBrowser();
    const options = ["--test-reporter=spec", "--test-concurrency=2", "--test-timeout=600000"];
    run(process.execPath, ["--test", ...options, ...testFiles("tests")], { output: "show" });
  });

  console.log();
  for (const { name, passed, seconds } of results) {
    console.log(`${passed ? "ok    " : "FAILED"} ${name} (${seconds} s)`);
  }
  if (results.some(({ passed }) => !passed)) process.exit(1);
});
