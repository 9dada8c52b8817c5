// Builds the WASM modules, then the npm package and the CDN files, into `dist/` or `$DIST`.

import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { collectAssets } from "./assets.mjs";
import { createBundler } from "./bundler.mjs";
import { buildCdn, buildWorkerImports } from "./cdn.mjs";
import { buildCommandLine, buildEntries, buildTypes } from "./npm.mjs";
import { ensureWasmTarget } from "./prerequisites.mjs";
import { root, StepError } from "./shell.mjs";
import { printSizes } from "./sizes.mjs";
import { modules } from "./tables.mjs";
import { buildModule } from "./wasm.mjs";

export const dist = resolve(root, process.env.DIST ?? "dist");

/** Writes the new files, then removes stale ones. Only names that a build makes, as `$DIST` may hold others. */
function publish(files) {
  for (const [path, contents] of files) {
    mkdirSync(dirname(join(dist, path)), { recursive: true });
    writeFileSync(join(dist, path), contents, { mode: path === "cli.js" ? 0o755 : 0o644 });
  }
  const fresh = new Set(files.map(([path]) => join(dist, path)));
  for (const name of existsSync(dist) ? readdirSync(dist, { recursive: true }) : []) {
    const path = join(dist, name);
    const ours = /^(cdn[\\/])?chat-overlay-[\w-]+\.(js|wasm)$|^types[\\/].*\.d\.ts$/.test(name);
    if (ours && !fresh.has(path) && statSync(path).isFile()) rmSync(path);
  }
}

/** `wasm` names the modules to rebuild, and `optimize` those of them that go through `wasm-opt`. */
export async function buildPackage({
  wasm = Object.keys(modules),
  optimize = wasm,
  types = true,
  sizes = true,
  keepGoing = false,
} = {}) {
  const attempt = async (step) => {
    try {
      return await step();
    } catch (error) {
      if (!keepGoing) throw error;
      console.error(`Skipped: ${error.message}`);
      return [];
    }
  };
  const unknown = wasm.find((name) => !modules[name]);
  if (unknown) throw new StepError(`No module is named "${unknown}". There are: ${Object.keys(modules)}.`);
  if (wasm.length > 0) ensureWasmTarget();
  for (const name of wasm) await attempt(() => buildModule(name, { optimize: optimize.includes(name) }));

  const bundle = createBundler({ keepGoing });
  const assets = await collectAssets(bundle, attempt);
  const files = [
    ...(await attempt(() => buildEntries(bundle, assets))),
    ...(await attempt(() => buildCommandLine(bundle, assets))),
    ...(await attempt(() => buildCdn(bundle, assets))),
    ...(await attempt(() => buildWorkerImports(bundle))),
    ...(types ? await attempt(buildTypes) : []),
  ];
  publish(files);
  if (sizes) printSizes(files);
}
