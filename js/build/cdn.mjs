// dist/cdn/: the script tag's loader, and the content-hashed files that it fetches from beside itself.

import { readFile } from "node:fs/promises";
import { basename, dirname, relative, resolve } from "node:path";
import { minify } from "terser";
import { fileTable, prefix } from "./assets.mjs";
import { virtualModules } from "./bundler.mjs";
import { root } from "./shell.mjs";

const inSource = (path) => resolve(root, "js/src", path);
const runtime = inSource("overlay/runtime.ts");
/** A script tag always shows a panel, so the view comes in the runtime's chunk. */
const view = inSource("view/index.ts");
/** What the entries of `ChatOverlay.load` share with that chunk. They must load without it. */
const common = ["assets.ts", "error.ts", "locales/index.ts", "view/url-policy.ts"].map(inSource);

/** Leaves each `import()` of the loader as `import("lazy:N")`, N being its place in `sources`. */
function cutAtLazyImports(sources) {
  return {
    name: "cut-at-lazy-imports",
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
        if (kind !== "dynamic-import") return;
        const named = resolve(resolveDir, path);
        const entry = named === view ? runtime : named;
        if (!sources.includes(entry)) sources.push(entry);
        return { path: `lazy:${sources.indexOf(entry)}`, external: true };
      });
    },
  };
}

/** The files that a file brings into its own chunk. */
const companions = new Map([
  [runtime, [view]],
  [view, [runtime]],
  // These are loaded only after the runtime and the view, and use parts of them.
  ...[
    "overlay/support.ts",
    "view/highlight.ts",
    "view/attachments/index.ts",
    "view/cards/index.ts",
    "view/conversations/index.ts",
    "view/editing/index.ts",
  ].map((part) => [inSource(part), [runtime]]),
  ...common.map((file) => [file, common]),
]);

/**
 * esbuild makes a chunk for each set of lazy parts that share a module, and small files compress badly.
 * Modules that the same parts reach share a chunk, so each file re-exports its companions.
 */
const keepTogether = {
  name: "keep-together",
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const exports = companions.get(path)?.map((file) => `export * from ${JSON.stringify(file)};`);
      return exports && { contents: (await readFile(path, "utf8")) + exports.join(""), loader: "ts" };
    });
  },
};

/** Terser takes another 3% off esbuild's output. It is slow, so it gets only what every chat loads. */
async function squeeze(code, { module }) {
  return (await minify(code, { module, ecma: 2022, compress: { passes: 2 } })).code;
}

function chunkName(source) {
  const name = basename(source, ".ts");
  return name === "index" ? basename(dirname(source)) : name;
}

export async function buildCdn(bundle, assets) {
  const table = virtualModules({
    assets: `${fileTable(assets)} export const home = import.meta.url; export const embedded = undefined;`,
  });
  // esbuild splits only ES modules, so the loader is cut from its chunks and joined to them by name.
  const sources = [];
  const loader = await bundle({ entryPoints: ["./js/src/script.ts"], plugins: [cutAtLazyImports(sources)] });
  const specifiers = sources.map((source) => `./${relative(root, source).replaceAll("\\", "/")}`);
  const chunks = await bundle({
    entryPoints: sources.map((source, index) => ({ in: specifiers[index], out: chunkName(source) })),
    entryNames: `${prefix}[name]-[hash]`,
    chunkNames: `${prefix}[name]-[hash]`,
    splitting: true,
    minify: true,
    plugins: [table, keepTogether],
  });
  const outputs = Object.entries(chunks.metafile.outputs);
  const filesOf = (specifier) => {
    const [file, { imports }] = outputs.find(([, { entryPoint }]) =>
      entryPoint?.endsWith(specifier.slice(2)),
    );
    const shared = imports.filter(({ kind }) => kind === "import-statement").map(({ path }) => path);
    return [file, ...shared].map((path) => basename(path));
  };
  const joined = await bundle({
    stdin: {
      contents: loader.outputFiles[0].text.replace(
        /import\("lazy:(\d+)"\)/g,
        (_, index) => `importChunk(${filesOf(specifiers[index]).map((file) => `"${file}"`)})`,
      ),
    },
    inject: ["js/src/assets/import-chunk.ts"],
    banner: { js: '"use strict";' },
    format: "iife",
    minify: true,
  });
  const scripts = new Map(chunks.outputFiles.map(({ path, text }) => [basename(path), text]));
  for (const file of filesOf(specifiers[sources.indexOf(runtime)])) {
    scripts.set(file, await squeeze(scripts.get(file), { module: true }));
  }
  return [
    ...assets.map(({ file, bytes }) => [file, bytes]),
    ...scripts,
    ["chat-overlay.js", await squeeze(joined.outputFiles[0].text, { module: false })],
    ["chunks.json", JSON.stringify([...scripts.keys()])],
  ].map(([file, contents]) => [`cdn/${file}`, contents]);
}

/** The files that the host's own workers import: `offline.js` in a service worker, `worker.js` for tools. */
export async function buildWorkerImports(bundle) {
  const build = async (source, format) =>
    (await bundle({ entryPoints: [source], format, minify: true })).outputFiles[0].text;
  return [
    ["cdn/offline.js", await build("./js/src/offline/service-worker.ts", "iife")],
    ["cdn/worker.js", await build("./js/src/worker/index.ts", "esm")],
  ];
}
