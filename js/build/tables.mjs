// What gets built: the npm entries, the WASM modules and the worker scripts.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./shell.mjs";

export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** Each export of package.json: `./dist/NAME.js` is built from the source of its `types`. */
export const entries = Object.fromEntries(
  Object.values(manifest.exports)
    .filter((target) => target.types)
    .map((target) => [
      target.default.replace(/^\.\/dist\/|\.js$/g, ""),
      target.types.replace("./dist/types/", "js/src/").replace(/\.d\.ts$/, ".ts"),
    ]),
);

const workerFolder = join(root, "workers");
const tables = (existsSync(workerFolder) ? readdirSync(workerFolder) : [])
  .map((name) => join(workerFolder, name, "assets.json"))
  .filter(existsSync)
  .map((path) => JSON.parse(readFileSync(path, "utf8")));

// Less inlining and merging, one alignment hint and like functions side by side make a larger module
// that compresses better. The lowest addresses are the far end of the stack.
const sizeOptions = [
  "--one-caller-inline-max-function-size=25",
  "--skip-pass=merge-similar-functions",
  "--skip-pass=local-cse",
  "--low-memory-unused",
  "--flatten",
  "--rereloop",
  "-Oz",
  "--gufa",
  "-Oz",
  "--dealign",
  "--reorder-functions-by-name",
];

/** Name → `{ crate, profile, wasmOpt, parts }`. A folder of workers/ adds its own in `assets.json`. */
export const modules = Object.fromEntries([
  ["sdk", { crate: "chat-sdk", profile: "page", wasmOpt: sizeOptions, parts: ["validator"] }],
  ...tables
    .flatMap((table) => Object.entries(table.modules ?? {}))
    .map(([name, module]) => [name, { profile: "worker", wasmOpt: ["-O2"], ...module }]),
]);

/** Name → the source of a worker script. */
export const workers = Object.assign({}, ...tables.map((table) => table.workers));
