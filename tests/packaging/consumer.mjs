// A project outside the checkout that has installed the packed tarball, and what it must be able to do.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { dist, say } from "../support/browser.mjs";
import { startRelay } from "../support/relay.mjs";

export const execute = promisify(execFile);
export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Installs into a copy of the `app` fixture. Call `remove` when done. */
export async function installPackage() {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), "chat-consumer-")));
  // Packed from a copy without scripts, since `prepare` would rebuild the files that other tests are serving.
  const staged = join(scratch, "package");
  const { scripts: _scripts, ...manifest } = JSON.parse(await readFile(inRepository("package.json"), "utf8"));
  await cp(dist, join(staged, "dist"), { recursive: true });
  await writeFile(join(staged, "package.json"), JSON.stringify(manifest));
  await execute("npm", ["pack", "--pack-destination", scratch], { cwd: staged });
  const tarball = join(scratch, `${manifest.name}-${manifest.version}.tgz`);

  const folder = join(scratch, "app");
  await cp(inRepository("tests/packaging/app"), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await execute("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", tarball], { cwd: folder });
  return {
    folder,
    tarball,
    cdn: join(folder, "node_modules/chat-overlay/dist/cdn"),
    remove: () => rm(scratch, { recursive: true, force: true }),
  };
}

/** React is an optional peer, so a project brings its own. */
export async function addReact(folder) {
  await mkdir(join(folder, "node_modules/@types"));
  for (const name of ["react", "react-dom", "@types/react"])
    await symlink(inRepository(`node_modules/${name}`), join(folder, "node_modules", name), "junction");
}

export async function startScriptedRelay(t, ...origins) {
  return startRelay(t, {
    origins,
    config: '[profiles.default]\nprovider = "scripted"\nscript = "rules.toml"\n',
    files: { "rules.toml": await readFile(new URL("rules.toml", import.meta.url)) },
  });
}

/** A worker tool of the site's own feeds its widget, and then one of our WASM workers runs. */
export async function holdConversation(page) {
  await say(page, "count mountains");
  const log = page.getByRole("log");
  await page.getByText("9 letters, counted in a DedicatedWorkerGlobalScope").waitFor();
  await log.locator("strong", { hasText: "counted" }).waitFor();
  const { matches } = await page.evaluate(async () => {
    await overlay.tools.call("opfs.write_text", { path: "/list.md", text: "boots\nTODO socks\n" });
    return overlay.tools.call("wasm.run_task", { task: "grep", args: { query: "TODO", root: "/" } });
  });
  assert.deepEqual(
    matches.map(({ path, line }) => [path, line]),
    [["/list.md", 2]],
  );
  assert.deepEqual(await page.evaluate(() => overlay.getState().errors.map(String)), []);
  assert.deepEqual(page.problems, []);
}
