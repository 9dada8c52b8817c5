import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { answered, composer, send, shareBrowser, shows, stateOf, stateWhen, textsOf } from "../sdk/stage.mjs";
import { dist, say } from "../support/browser.mjs";

const stage = shareBrowser({ args: ["--host-resolver-rules=MAP shop.test 127.0.0.1"] });
const files = await readdir(join(dist, "cdn"));
const pathOf = (pattern) => `/${files.find((file) => pattern.test(file))}`;
const launcher = (page) => page.getByRole("button", { name: "Open chat" });

test("context, definitions and subscriptions load nothing until the chat is needed", async (t) => {
  const { page, cdn, proxy } = await stage(t);
  await page.evaluate(() => {
    overlay.setContext({ cart: { items: 2 } });
    overlay.subscribe(() => {});
    ChatOverlay.defineTool("double", { input: { required: ["n"] }, run: ({ n }) => n * 2 });
  });
  await page.waitForLoadState("networkidle");
  assert.deepEqual(cdn.requests, ["/chat-overlay.js"]);
  assert.equal(await page.evaluate(() => overlay.tools.call("double", { n: 21 })), 42);
  assert.deepEqual(proxy.paths, []);
  await send(page, "hello");
  assert.deepEqual((await answered(page, "OK")).context, { cart: { items: 2 } });
});

test("a page that replaces its body and runs the scripts again keeps one launcher, one socket and the state", async (t) => {
  const { page, proxy } = await stage(t);
  await say(page, "hello");
  await answered(page, "OK");
  await composer(page).fill("draft");
  await page.evaluate(async () => {
    const scripts = [...document.scripts];
    window.first = overlay;
    document.body.replaceWith(document.createElement("body"));
    for (const { src, text } of scripts) {
      const script = Object.assign(document.createElement("script"), src ? { src } : { text });
      document.body.append(script);
      if (src) await new Promise((resolve) => script.addEventListener("load", resolve));
    }
  });
  assert.equal(await page.evaluate(() => overlay === window.first), true);
  assert.equal(await page.locator("chat-overlay-root").count(), 1);
  assert.equal(await composer(page).inputValue(), "draft");
  await say(page, "again");
  await stateWhen(page, (state) => textsOf(state).join() === "hello,OK,again,OK");
  assert.equal(proxy.upgrades, 1);
});

test("a module that is served with the wrong type loads all the same", async (t) => {
  const { page, cdn } = await stage(t);
  const path = pathOf(/sdk-.*wasm$/);
  const bytes = await readFile(join(dist, "cdn", path));
  cdn.pages[path] = (_, response) =>
    response.writeHead(200, { "content-type": "text/plain", "access-control-allow-origin": "*" }).end(bytes);
  await say(page, "hello");
  await answered(page, "OK");
});

test("an HTML page in place of the module is named, and the load can be tried again", async (t) => {
  const { page, cdn } = await stage(t);
  const path = pathOf(/sdk-.*wasm$/);
  cdn.pages[path] = "<!doctype html>Not found";
  await launcher(page).click();
  const { errors } = await stateWhen(page, (state) => state.connection === "unavailable");
  assert.ok(errors[0].message.includes(cdn.origin + path) && errors[0].message.includes('"assets"'));
  delete cdn.pages[path];
  await page.evaluate(() => overlay.hydrate());
  await say(page, "hello");
  await answered(page, "OK");
});

test("a loader whose files are gone from the server fails cleanly, and the next click tries again", async (t) => {
  const { page, cdn } = await stage(t);
  const path = pathOf(/runtime-.*js$/);
  cdn.pages[path] = (_, response) => response.writeHead(404).end();
  await launcher(page).click();
  assert.equal((await stateWhen(page, (state) => state.errors.length)).errors[0].code, "LOAD_FAILED");
  delete cdn.pages[path];
  await say(page, "hello");
  await answered(page, "OK");
  assert.deepEqual(page.problems, []);
  for (const asked of cdn.requests.slice(1))
    assert.match(asked, /-\w{8}\.(js|wasm)$/, "only a hashed name is safe to cache");
});

test("without WebAssembly the panel offers the contact link", async (t) => {
  const { page } = await stage(t, {
    configure: () => ({ theme: { contactUrl: "/contact" } }),
    beforeLoad: () => delete window.WebAssembly,
  });
  await launcher(page).click();
  await page.locator('a[href$="/contact"]').waitFor();
  assert.equal((await stateOf(page)).errors[0].code, "WASM_UNAVAILABLE");
});

const withPattern = () => ({
  tools: [{ name: "track", input: { properties: { id: { pattern: "^[A-Z]+$" } } }, run: ({ id }) => id }],
});
const track = (page, id) =>
  page.evaluate((id) => overlay.tools.call("track", { id }).catch(({ code }) => code), id);

test("the validator loads with the first definition, and a load that failed is tried again", async (t) => {
  const { page, cdn } = await stage(t);
  const path = pathOf(/validator-.*wasm$/);
  await say(page, "hello");
  await answered(page, "OK");
  assert.ok(!cdn.requests.includes(path));
  cdn.pages[path] = (_, response) => response.writeHead(404).end();
  await page.evaluate(`void overlay.registerTool((${withPattern})().tools[0])`);
  assert.equal(await track(page, "AB"), "UNKNOWN_TOOL");
  assert.deepEqual(new Set((await stateOf(page)).errors.map(({ code }) => code)), new Set(["LOAD_FAILED"]));
  delete cdn.pages[path];
  assert.deepEqual([await track(page, "AB"), await track(page, "ab")], ["AB", "INVALID_ARGS"]);
});

test("after a trap the runtime restarts with its validator, and the answer goes on", async (t) => {
  const beforeLoad = () => {
    const { instantiate } = WebAssembly;
    WebAssembly.instantiate = async (...args) => {
      const { exports } = await instantiate(...args);
      const runtime_drain = (...args) => {
        if (!window.trap) return exports.runtime_drain(...args);
        window.trap = false;
        throw new WebAssembly.RuntimeError("unreachable");
      };
      return { exports: { ...exports, runtime_drain } };
    };
  };
  const { page, model, proxy } = await stage(t, { beforeLoad, configure: withPattern });
  const reply = model.reply({ text: ["one ", "two"], holdAfter: 1 });
  await say(page, "count");
  await shows(page, "one ");
  await page.evaluate(() => {
    window.trap = true;
    return overlay.send("sent during the trap");
  });
  reply.release();
  const state = await answered(page, "OK");
  assert.deepEqual(textsOf(state), ["count", "one two", "sent during the trap", "OK"]);
  assert.deepEqual([state.errors.map(({ code }) => code), proxy.openSockets()], [["RUNTIME_FAILED"], 1]);
  assert.equal(await track(page, "ab"), "INVALID_ARGS");
});

const withTool = () => ({ tools: [{ name: "now", approval: "never", run: () => "noon" }] });

test("chat and tools work on a plain-HTTP page, and a reload finds the conversation", async (t) => {
  const { page, model } = await stage(t, { hostName: "shop.test", configure: withTool });
  assert.equal(await page.evaluate(() => isSecureContext), false);
  model.reply({ calls: [{ name: "now", arguments: {} }] });
  await say(page, "time?");
  await answered(page, "OK");
  await page.reload();
  assert.equal(Object.values((await answered(page, "OK")).toolCalls)[0].result.output, "noon");
});

test("chat and tools work where all storage is refused", async (t) => {
  const beforeLoad = () => {
    const refuse = () => {
      throw new DOMException("Access is denied", "SecurityError");
    };
    for (const name of ["localStorage", "sessionStorage"])
      Object.defineProperty(window, name, { get: refuse });
    indexedDB.open = refuse;
    navigator.locks.request = navigator.locks.query = async () => refuse();
  };
  const { page, model } = await stage(t, { beforeLoad, configure: withTool });
  model.reply({ calls: [{ name: "now", arguments: {} }] });
  await say(page, "time?");
  const state = await answered(page, "OK");
  assert.deepEqual(
    [Object.values(state.toolCalls)[0].result.output, state.errors, page.problems],
    ["noon", [], []],
  );
});
