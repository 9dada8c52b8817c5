// The files that `js/src/assets.ts` loads: WASM modules and self-contained worker scripts.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { modules, workers } from "./tables.mjs";
import { generated } from "./wasm.mjs";

/** Every lazy file starts with this, which is how the service worker knows ours from the host's. */
export const prefix = "chat-overlay-";

export function contentHash(bytes) {
  return createHash("sha256").update(bytes).digest("hex").slice(0, 8);
}

/** Resolves to a list of `{ key, file, bytes }`. `attempt` runs the step that makes one. */
export async function collectAssets(bundle, attempt) {
  const assets = [];
  const add = (key, bytes) => {
    assets.push({ key, file: prefix + key.replace(/\.\w+$/, `-${contentHash(bytes)}$&`), bytes });
  };
  for (const name of Object.entries(modules).flatMap(([name, { parts = [] }]) => [name, ...parts])) {
    await attempt(() => add(`${name}.wasm`, readFileSync(join(generated, `${name}.wasm`))));
  }
  for (const [name, source] of Object.entries(workers)) {
    await attempt(async () => {
      const { outputFiles } = await bundle({ entryPoints: [`./${source}`], format: "iife", minify: true });
      add(`${name}-worker.js`, Buffer.from(outputFiles[0].contents));
    });
  }
  return assets;
}

export function fileTable(assets) {
  return `export const files = ${JSON.stringify(Object.fromEntries(assets.map(({ key, file }) => [key, file])))};`;
}
