import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { dist, launchChromium, openPage, startSite } from "../support/browser.mjs";

const workerScript = `
  import { serveTools } from "/worker.js";
  // Calls that arrive before serveTools must not be lost.
  await new Promise((resolve) => setTimeout(resolve, 50));
  let cancelled = 0;
  serveTools({
    add({ a, b }, { progress }) {
      progress({ done: 1, total: 2 });
      return { sum: a + b, cancelled };
    },
    fail({ code }) {
      throw Object.assign(new Error("No such order"), { code });
    },
    wait: (_args, { signal, progress }) =>
      new Promise((_resolve, reject) => {
        signal.onabort = () => reject(++cancelled);
        progress({ message: "waiting" });
      }),
    spin(_args, { progress }) {
      progress({ message: "spinning" });
      for (;;);
    },
    uncloneable: () => () => {},
  });`;

const html = `<!doctype html><body><script src="/chat-overlay.js"></script><script>
  window.started = 0;
  window.workerUrl = "/tools.js";
  const worker = () => (started++, new Worker(workerUrl, { type: "module" }));
  const names = ["add", "fail", "wait", "spin", "uncloneable", "unserved"];
  const tools = names.map((name) => ({ name, worker }));
  tools.push({ name: "given", worker: new Worker("/given.js", { type: "module" }) });
  const overlay = ChatOverlay.mount({ relay: "/assistant", tools });
  window.call = (...args) => overlay.tools.call(...args).catch(({ code, message }) => ({ code, message }));
  window.cancelOnceRunning = (name) => {
    const controller = new AbortController();
    return call(name, {}, { signal: controller.signal, onProgress: () => controller.abort() });
  };
</script>`;

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

async function openSite(t) {
  const given = `import { serveTools } from "/worker.js"; serveTools([{ name: "given", run: () => "served" }]);`;
  const pages = { "/": html, "/tools.js": workerScript, "/given.js": given };
  const site = await startSite(t, { folder: join(dist, "cdn"), pages });
  const page = await openPage(t, browser);
  await page.goto(site.origin);
  return page;
}

test("a factory's worker starts on first use, reports progress and is kept warm", async (t) => {
  const page = await openSite(t);
  const seen = await page.evaluate(async () => {
    const before = started;
    const progress = [];
    const first = await call("add", { a: 1, b: 2 }, { onProgress: (step) => progress.push(step) });
    const second = await call("add", { a: 3, b: 4 });
    return { before, after: started, sums: [first.sum, second.sum], progress };
  });
  assert.deepEqual(seen, { before: 0, after: 1, sums: [3, 7], progress: [{ done: 1, total: 2 }] });
});

test("a worker that the page has already started serves a list of definitions", async (t) => {
  assert.equal(await (await openSite(t)).evaluate(() => call("given", {})), "served");
});

test("errors keep their code and message", async (t) => {
  const page = await openSite(t);
  const call = (...args) => page.evaluate((args) => window.call(...args), args);
  assert.deepEqual(await call("fail", { code: "NOT_FOUND" }), {
    code: "NOT_FOUND",
    message: "No such order",
  });
  assert.equal((await call("fail", {})).code, "TOOL_FAILED");
  assert.equal((await call("uncloneable", {})).code, "TOOL_FAILED");
  assert.match((await call("unserved", {})).message, /does not serve "unserved".*add/);
});

test("a cancellation reaches the handler, and its worker lives on", async (t) => {
  const page = await openSite(t);
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  assert.equal((await page.evaluate(() => cancelOnceRunning("wait"))).code, "CANCELLED");
  assert.deepEqual(await page.evaluate(() => call("add", { a: 1, b: 1 })), { sum: 2, cancelled: 1 });
  await page.clock.runFor(5_000);
  assert.deepEqual(await page.evaluate(() => call("add", { a: 1, b: 1 })), { sum: 2, cancelled: 1 });
});

test("a runaway worker is replaced, and the very next call works", async (t) => {
  const page = await openSite(t);
  const seen = await page.evaluate(async () => [
    (await cancelOnceRunning("spin")).code,
    (await call("add", { a: 2, b: 2 })).sum,
    started,
  ]);
  assert.deepEqual(seen, ["CANCELLED", 4, 2]);
});

test("a worker that does not load fails its call, and the next call tries again", async (t) => {
  const page = await openSite(t);
  const [failure, output] = await page.evaluate(async () => {
    workerUrl = "/missing.js";
    const failure = await call("add", { a: 1, b: 1 });
    workerUrl = "/tools.js";
    return [failure, await call("add", { a: 1, b: 1 })];
  });
  assert.equal(failure.code, "WORKER_FAILED");
  assert.equal(output.sum, 2);
});
