// dist/cdn/: the script tag's loader, and the content-hashed files that it fetches from beside itself.

import { readFile } from "node:fs/promises";
import { basename, dirname, relative, resolve } from "node:path";
import { fileTable, prefix } from "./assets.mjs";
import { virtualModules } from "./bundler.mjs";
import { root } from "./shell.mjs";

/** Leaves each `import()` of the loader as `import("lazy:N")`, N being its place in `sources`. */
function cutAtLazyImports(sources) {
  return {
    name: "cut-at-lazy-imports",
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
        if (kind !== "dynamic-import") return;
        const source = resolve(resolveDir, path);
        if (!sources.includes(source)) sources.push(source);
        return { path: `lazy:${sources.indexOf(source)}`, external: true };
      });
    },
  };
}

/** A lazy part's files, and the module that is always loaded before it. */
const wholes = [
  [
    /view.(highlight|(cards|conversations|editing|attachments).index)\.ts$/,
    "js/src/view/index.ts",
    "mountView",
  ],
  [/overlay.support\.ts$/, "js/src/overlay/runtime.ts", "startEngine"],
];

/**
 * esbuild makes a chunk for each set of lazy parts that share a module, and small files compress badly.
 * A part that re-exports its whole keeps that in one chunk.
 */
const keepWhole = {
  name: "keep-whole",
  setup(build) {
    for (const [filter, whole, name] of wholes) {
      build.onLoad({ filter }, async ({ path }) => ({
        contents: `${await readFile(path, "utf8")}export { ${name} } from ${JSON.stringify(resolve(root, whole))};`,
        loader: "ts",
      }));
    }
  },
};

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
    plugins: [table, keepWhole],
  });
  const outputs = Object.entries(chunks.metafile.outputs);
  const filesOf = (specifier) => {
    const [file, { imports }] = outputs.find(([, { entryPoint }]) =>
      entryPoint?.endsWith(specifier.slice(2)),
    );
    const shared = imports.filter(({ kind }) => kind === "import-statement").map(({ path }) => path);
    return [file, ...shared].map((path) => `"${basename(path)}"`);
  };
  const joined = await bundle({
    stdin: {
      contents: loader.outputFiles[0].text.replace(
        /import\("lazy:(\d+)"\)/g,
        (_, index) => `importChunk(${filesOf(specifiers[index])})`,
      ),
    },
    inject: ["js/src/assets/import-chunk.ts"],
    banner: { js: '"use strict";' },
    format: "iife",
    minify: true,
  });
  return [
    ...assets.map(({ file, bytes }) => [file, bytes]),
    ...chunks.outputFiles.map(({ path, text }) => [basename(path), text]),
    ["chat-overlay.js", joined.outputFiles[0].text],
    ["chunks.json", JSON.stringify(chunks.outputFiles.map(({ path }) => basename(path)))],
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
