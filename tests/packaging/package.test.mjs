import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { build } from "esbuild";
import { publint } from "publint";
import { addReact, execute, inRepository, installPackage, startScriptedRelay } from "./consumer.mjs";

const manifest = JSON.parse(await readFile(inRepository("package.json"), "utf8"));
const entries = Object.keys(manifest.exports)
  .filter((path) => manifest.exports[path].types)
  .map((path) => `chat-overlay${path.slice(1)}`);

let app;
before(async () => {
  app = await installPackage();
  assert.ok(!existsSync(join(app.folder, "node_modules/react")), "the package does not bring React");
  await addReact(app.folder);
});
after(() => app.remove());

/** Fails with the command's own report. */
async function succeed(program, ...args) {
  const report = (error) => assert.fail(`${error.message}\n${error.stdout}`);
  return (await execute(program, args, { cwd: app.folder, timeout: 120_000 }).catch(report)).stdout;
}
const runInNode = (script) => succeed(process.execPath, "--input-type=module", "--eval", script);
const runTool = (name, ...args) => succeed(inRepository(`node_modules/.bin/${name}`), ...args);

test("publint finds nothing wrong with the tarball", async () => {
  const tarball = new Uint8Array(await readFile(app.tarball)).buffer;
  assert.deepEqual((await publint({ pack: { tarball }, level: "warning" })).messages, []);
});

test("the types resolve for Node and for bundlers", async () => {
  assert.match(await runTool("attw", app.tarball, "--profile", "esm-only"), /chat-overlay\/worker/);
});

test("the published types compile on their own, and are exact", async () => {
  await writeFile(
    join(app.folder, "typed.ts"),
    `${entries.map((entry, index) => `export * as entry${index} from "${entry}";`).join("\n")}
    import { createChatOverlay, defineTool } from "chat-overlay";
    const input = { type: "object", properties: { text: { type: "string" } }, required: ["text"] } as const;
    const tools = [defineTool("length", { input, run: ({ text }) => text.length })];
    // @ts-expect-error: text is a string
    defineTool("wrong", { input, run: ({ text }) => text.toFixed() });
    // @ts-expect-error: there is no such method
    createChatOverlay({ relay: "/assistant", tools }).missing();`,
  );
  await runTool("tsc", "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "typed.ts");
});

test("importing any entry in Node touches no browser global", async () => {
  const touched = await runInNode(`
    // React looks for a window itself.
    await import("react-dom");
    const touched = [];
    for (const name of ["window", "self", "document", "navigator", "location", "localStorage", "indexedDB", "fetch", "Worker"]) {
      Object.defineProperty(globalThis, name, { configurable: true, get: () => void touched.push(name) });
    }
    for (const entry of ${JSON.stringify(entries)}) await import(entry);
    console.log(JSON.stringify(touched));`);
  assert.deepEqual(JSON.parse(touched), []);
});

test("a headless overlay holds a conversation in Node, and lets the process end", async (t) => {
  const relay = await startScriptedRelay(t);
  const answer = await runInNode(`
    import { createChatOverlay } from "chat-overlay";
    const overlay = createChatOverlay({ relay: "${relay.url}" });
    const answer = new Promise((resolve) => overlay.subscribe(({ messages }) => {
      const done = Object.values(messages).find(({ role, status }) => role === "assistant" && status === "complete");
      if (done) resolve(done.content);
    }));
    await overlay.send("Any boots?");
    console.log(await answer);
    overlay.destroy();`);
  assert.match(answer, /^## Boots.*That is all\.\n$/s);
});

test("the command line is installed", async () => {
  assert.match(await succeed(join(app.folder, "node_modules/.bin/chat-overlay"), "--help"), /generate/);
});

test("a site that imports only the main entry ships no other", async () => {
  const bundle = async (contents) => {
    const options = { bundle: true, write: false, format: "esm", splitting: true, outdir: "out" };
    const { outputFiles } = await build({ ...options, stdin: { contents, resolveDir: app.folder } });
    return outputFiles.map(({ text }) => text).join();
  };
  const everything = await bundle(entries.map((entry) => `export * from "${entry}";`).join(""));
  const main = await bundle('export * from "chat-overlay";');
  for (const mark of [
    "Chat diagnostics",
    "commerce.product-carousel",
    "useSyncExternalStore",
    "customElements",
    "ChatTextPatch",
    '"list_dir"',
  ]) {
    assert.ok(everything.includes(mark) && !main.includes(mark), mark);
  }
});
