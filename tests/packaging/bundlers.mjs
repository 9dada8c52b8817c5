// Production builds of a consumer project, with nothing configured for our sake. Each resolves to the
// folder to serve, in which the site is at /shop/.

import { cp } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

export async function buildWithVite(folder) {
  const { build } = await import("vite");
  await build({ root: folder, base: "/shop/", logLevel: "error", build: { outDir: "vite/shop" } });
  return join(folder, "vite");
}

export async function buildWithWebpack(folder) {
  const { default: webpack } = await import("webpack");
  const path = join(folder, "webpack/shop");
  const stats = await promisify(webpack)({
    context: folder,
    mode: "production",
    entry: "./main.js",
    output: { path, publicPath: "/shop/" },
    performance: false,
  });
  if (stats.hasErrors() || stats.hasWarnings()) throw new Error(stats.toString("errors-warnings"));
  await cp(join(folder, "index.html"), join(path, "index.html"));
  return join(folder, "webpack");
}

export async function buildWithEsbuild(folder) {
  const { build } = await import("esbuild");
  const outdir = join(folder, "esbuild/shop");
  const options = { bundle: true, splitting: true, minify: true, format: "esm" };
  const entryPoints = ["main.js", "tools.js"];
  const { warnings } = await build({ ...options, absWorkingDir: folder, entryPoints, outdir });
  if (warnings.length) throw new Error(warnings.map(({ text }) => text).join("\n"));
  await cp(join(folder, "index.html"), join(outdir, "index.html"));
  return join(folder, "esbuild");
}
