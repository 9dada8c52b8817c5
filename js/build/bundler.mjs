// One way to call esbuild, shared by the npm and CDN targets.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import * as esbuild from "esbuild";
import { root, StepError } from "./shell.mjs";

/** A `.css` import is its minified text: the view adopts it into its shadow root. */
const cssAsText = {
  name: "css-as-text",
  setup(build) {
    build.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await esbuild.transform(await readFile(path), {
        loader: "css",
        minify: true,
        sourcefile: path,
        target: ["chrome100", "firefox110", "safari16"],
      });
      return { contents: code.trim(), loader: "text" };
    });
  },
};

/** Serves `sources` (specifier → JavaScript) as modules. */
export function virtualModules(sources) {
  return {
    name: "virtual",
    setup(build) {
      build.onResolve({ filter: /^virtual:/ }, ({ path }) => ({
        path: path.slice("virtual:".length),
        namespace: "virtual",
      }));
      build.onLoad({ filter: /./, namespace: "virtual" }, ({ path }) => ({ contents: sources[path] }));
    },
  };
}

/** Puts a module that throws in place of each file in `broken`, and of each missing one. */
function standIns(broken) {
  const standIn = (path) => ({
    contents: `module.exports = {}; throw new Error(${JSON.stringify(`${path} did not build`)})`,
  });
  return {
    name: "stand-ins",
    setup(build) {
      build.onResolve({ filter: /^\..*\.(ts|js)$/ }, ({ path, resolveDir }) => {
        if (existsSync(resolve(resolveDir, path))) return;
        console.error(`Skipped, missing: ${resolve(resolveDir, path)}`);
        return { path, namespace: "missing" };
      });
      build.onLoad({ filter: /./, namespace: "missing" }, ({ path }) => standIn(path));
      build.onLoad({ filter: /./, namespace: "file" }, ({ path }) =>
        broken.has(path) ? standIn(path) : null,
      );
    },
  };
}

/** Returns a function that bundles in memory. With `keepGoing`, a broken file spoils only its importers. */
export function createBundler({ keepGoing }) {
  const broken = new Set();
  return async function bundle({ plugins = [], ...options }) {
    try {
      return await esbuild.build({
        absWorkingDir: root,
        outdir: "out",
        bundle: true,
        write: false,
        metafile: true,
        format: "esm",
        target: "es2022",
        logLevel: "warning",
        plugins: [...plugins, ...(keepGoing ? [standIns(broken)] : []), cssAsText],
        ...options,
      });
    } catch (error) {
      if (!error.errors) throw error;
      const known = broken.size;
      for (const { location } of error.errors) if (location) broken.add(resolve(root, location.file));
      if (!keepGoing || broken.size === known) throw new StepError("The JavaScript did not build.");
      return bundle({ plugins, ...options });
    }
  };
}
