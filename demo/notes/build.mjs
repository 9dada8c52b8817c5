// Bundles the notes app as a user of the npm package would. Run it after the package's own build.

import { createHash } from "node:crypto";
import { cp, readdir, readFile, rm } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));

/** Maps each file under `folder`, as "/a/b.md", to its text. */
async function readTree(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const read = async (path) => [
    `/${relative(folder, path).replaceAll(sep, "/")}`,
    await readFile(path, "utf8"),
  ];
  return Object.fromEntries(await Promise.all(paths.sort().map(read)));
}

/** `dist` is the built package. The static site goes to `out`, which is emptied first. */
export async function buildNotes({
  dist = process.env.DIST ?? join(here, "../../dist"),
  out = join(here, "dist"),
} = {}) {
  // What node_modules/chat-overlay would give, had the app installed it.
  const alias = {
    "chat-overlay": join(dist, "index.js"),
    "chat-overlay/local": join(dist, "local.js"),
    "chat-overlay/devtools": join(dist, "devtools.js"),
    "chat-overlay/dist/cdn/offline.js": join(dist, "cdn/offline.js"),
  };
  const shared = { absWorkingDir: here, outdir: out, bundle: true, minify: true, target: "es2022", alias };
  await rm(out, { recursive: true, force: true });
  await cp(join(here, "public"), out, { recursive: true });
  await build({
    ...shared,
    entryPoints: ["src/main.ts", "src/style.css"],
    format: "esm",
    splitting: true,
    define: { SAMPLES: JSON.stringify(await readTree(join(here, "samples"))) },
  });

  const site = await readTree(out);
  const version = createHash("sha256").update(JSON.stringify(site)).digest("hex").slice(0, 12);
  const files = Object.keys(site).map((path) => `.${path}`);
  await build({
    ...shared,
    entryPoints: ["src/service-worker.ts"],
    define: { SITE: JSON.stringify({ version, files }) },
  });
  return out;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(`Built ${await buildNotes()}`);
