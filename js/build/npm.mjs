// dist/: ES modules that any bundler takes with no configuration, their types, and the command line.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { fileTable, prefix } from "./assets.mjs";
import { virtualModules } from "./bundler.mjs";
import { root, runPackage } from "./shell.mjs";
import { entries } from "./tables.mjs";

const overlayFolder = join(root, "js/src/overlay");

/** Each asset is a lazy chunk of base64, as that is the one form that every bundler carries along. */
function embeddedAssets(assets) {
  const chunkName = (key) => key.replace(".wasm", "-wasm").replace(/\.js$/, "");
  const imports = assets.map(({ key }) => `"${key}": () => import("virtual:${chunkName(key)}")`);
  return virtualModules({
    assets: `${fileTable(assets)} export const home = undefined; export const embedded = {${imports}};`,
    ...Object.fromEntries(
      assets.map(({ key, bytes }) => [chunkName(key), `export default "${bytes.toString("base64")}"`]),
    ),
  });
}

/** webpack numbers its chunks unless told their names, and the service worker knows ours by name. */
function nameChunksForWebpack(code) {
  return code.replace(
    /import\(("\.\/(chat-overlay-[\w-]+)\.js")\)/g,
    'import(/* webpackChunkName: "$2" */ $1)',
  );
}

/** esbuild imports chunks bare to keep the order of their effects. Ours have none, and bundlers warn of such imports. */
const dropBareImports = (code) => code.replace(/\bimport ?"\.\/chat-overlay-chunk-\w+\.js";\n?/g, "");

/**
 * The bare store and the runtime share most of their code. As two chunks, webpack would move that code
 * to a third, with a number for a name, which the service worker would not know.
 */
const storeWithRuntime = {
  name: "store-with-runtime",
  setup(build) {
    build.onResolve({ filter: /\/(runtime|store)\.ts$/ }, ({ kind, path, resolveDir }) => {
      const matches = kind === "dynamic-import" && dirname(join(resolveDir, path)) === overlayFolder;
      return matches ? { path: "runtime", namespace: "joined" } : undefined;
    });
    build.onLoad({ filter: /./, namespace: "joined" }, () => ({
      contents: 'export * from "./runtime.ts"; export * from "./store.ts";',
      resolveDir: overlayFolder,
    }));
  },
};

/** Bundled, so that the package has no dependencies and its modules also run with no bundler. */
const withHighlighter = {
  name: "with-highlighter",
  setup(build) {
    build.onResolve({ filter: /^@speed-highlight\// }, ({ path }) => ({
      path: fileURLToPath(import.meta.resolve(path)),
      sideEffects: false,
    }));
  },
};

export async function buildEntries(bundle, assets) {
  const { outputFiles } = await bundle({
    entryPoints: Object.entries(entries).map(([out, source]) => ({ in: `./${source}`, out })),
    splitting: true,
    chunkNames: `${prefix}[name]-[hash]`,
    packages: "external",
    plugins: [embeddedAssets(assets), storeWithRuntime, withHighlighter],
  });
  return outputFiles.map(({ path, text }) => [
    basename(path),
    // esbuild drops directives, and frameworks with server components need this one.
    `${basename(path) === "react.js" ? '"use client";\n' : ""}${nameChunksForWebpack(dropBareImports(text))}`,
  ]);
}

export async function buildCommandLine(bundle, assets) {
  const { outputFiles } = await bundle({
    entryPoints: ["./js/src/cli/main.ts"],
    platform: "node",
    packages: "external",
    plugins: [embeddedAssets(assets.filter(({ key }) => key === "sdk.wasm"))],
  });
  return [["cli.js", outputFiles[0].text.replace(/^(#!.*\n)?/, "#!/usr/bin/env node\n")]];
}

/** The declarations that the entries reach, with specifiers that every TypeScript setting resolves. */
export function buildTypes() {
  const scratch = mkdtempSync(join(tmpdir(), "chat-overlay-types-"));
  try {
    runPackage("typescript", "tsc", ["-p", "tsconfig.types.json", "--outDir", scratch]);
    const files = [];
    const reached = new Set(Object.values(entries).map((source) => source.replace(/^js\/src\/|\.ts$/g, "")));
    for (const module of reached) {
      const text = readFileSync(join(scratch, `${module}.d.ts`), "utf8").replace(
        /(from |import ?\(?)"(\.[^"]+)\.tsx?"/g,
        (_, keyword, path) => {
          reached.add(posix.join(posix.dirname(module), path));
          return `${keyword}"${path}.js"`;
        },
      );
      files.push([`types/${module}.d.ts`, text]);
    }
    return files;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
