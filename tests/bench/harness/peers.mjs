// The peers: installed on demand, bundled for the browser, and run on the Node that they ask for.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { dist } from "../../support/browser.mjs";

export const peerFolder = fileURLToPath(new URL("../peers", import.meta.url));
const manifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json")));
const installed = (name) => join(peerFolder, "node_modules", name);

const { dependencies } = manifest(peerFolder);
const N8N = { name: "@n8n/chat", version: "1.37.0" };
export const peerVersions = { ...dependencies, [N8N.name]: N8N.version };

export function installPeers() {
  installDependencies();
  unpackN8n();
}

function installDependencies() {
  const isCurrent = ([name, version]) =>
    existsSync(installed(name)) && manifest(installed(name)).version === version;
  if (Object.entries(dependencies).every(isCurrent)) return;
  console.error("Installing the peers…");
  const flags = ["--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", "--no-package-lock"];
  execFileSync("npm", ["install", ...flags], { cwd: peerFolder, stdio: ["ignore", "ignore", "inherit"] });
}

/** Its CDN bundle needs none of its dependencies, and not all of them install. */
function unpackN8n() {
  const cwd = installed("n8n-chat");
  if (existsSync(join(cwd, "package")) && manifest(join(cwd, "package")).version === N8N.version) return;
  mkdirSync(cwd, { recursive: true });
  const archive = execFileSync("npm", ["pack", "--silent", `${N8N.name}@${N8N.version}`], { cwd });
  execFileSync("tar", ["-xzf", `${archive}`.trim()], { cwd });
}

/** A production build of `pages/<file>`, split as an app's would be, as a site's pages. It starts at `/app.js`. */
export async function bundle(file) {
  const { outputFiles } = await build({
    entryPoints: { app: fileURLToPath(new URL(`../pages/${file}`, import.meta.url)) },
    nodePaths: [installed(""), fileURLToPath(new URL("../../../node_modules", import.meta.url))],
    outdir: "/",
    write: false,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    jsx: "automatic",
    define: { "process.env.NODE_ENV": '"production"' },
    loader: { ".woff": "empty", ".woff2": "empty", ".ttf": "empty" },
    // One React for the adapter and the page.
    alias: { react: installed("react"), "react-dom": installed("react-dom"), "chat-overlay": dist },
    logLevel: "error",
  });
  return Object.fromEntries(outputFiles.map(({ path, contents }) => [path, contents]));
}

/** Runs `peers/<file>`, which takes the model's URL and prints its port. */
export async function startPeerServer(scope, file, model) {
  const node = installed(`node-linux-${process.arch}/bin/node`);
  const child = spawn(node, [join(peerFolder, file), model.url], {
    env: { NODE_ENV: "production" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  scope.after(() => child.kill() && exited);
  const [port] = await Promise.race([once(child.stdout, "data"), exited.then(() => [])]);
  if (!port) throw new Error(`${file} did not start`);
  return { pid: child.pid, url: `http://127.0.0.1:${Number(`${port}`)}/` };
}
