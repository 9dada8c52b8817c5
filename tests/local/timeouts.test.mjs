// Each timeout of the local tools, on clocks that the test moves: just short of it, then past it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { startSite } from "../support/browser.mjs";
import { modelFolder } from "../support/embedding-model.mjs";
import { until } from "../support/until.mjs";
import { localPages } from "./page.mjs";

const open = localPages();
const folder = await modelFolder();

/** Runs in the page or a worker. Time stands still for `Date.now` and for waits of a second or more. */
function stopClock() {
  const [timers, real, channel] = [new Set(), { setTimeout, clearTimeout }, new BroadcastChannel("clock")];
  let now = 1e12;
  Date.now = () => now;
  self.setTimeout = (fire, ms) => {
    const timer = { fire, at: now + ms };
    channel.postMessage({ waits: ms });
    return ms >= 1000 ? timers.add(timer) && timer : real.setTimeout.call(self, fire, ms);
  };
  self.clearTimeout = (timer) => timers.delete(timer) || real.clearTimeout.call(self, timer);
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), ms);
    return controller.signal;
  };
  channel.onmessage = ({ data }) => {
    if (!data.pass) return;
    now += data.pass;
    for (const timer of timers) if (timer.at <= now && timers.delete(timer)) timer.fire();
    channel.postMessage({ passed: true });
  };
}

/** Runs in the page. `hold` blocks what is named until `release()`. */
function addControls(url) {
  const channel = new BroadcastChannel("clock");
  const waits = [];
  channel.addEventListener("message", ({ data }) => waits.push(data.waits));
  tools.splice(0, tools.length, ...local.localTools({ write: true, model: { url, quantized: true } }));
  const holdFile = async ({ data }) => {
    const access = await data.createSyncAccessHandle();
    self.onmessage = () => access.close();
    postMessage("held");
  };
  Object.assign(window, {
    waits,
    pass: (pass) =>
      new Promise((resolve) => {
        channel.onmessage = ({ data }) => data.passed && resolve();
        channel.postMessage({ pass });
      }),
    holdLock: (name) =>
      new Promise((held) => {
        navigator.locks.request(
          name,
          () => new Promise((release) => held(void Object.assign(window, { release }))),
        );
      }),
    async holdFile(path) {
      const worker = new Worker(URL.createObjectURL(new Blob([`onmessage = ${holdFile}`])));
      worker.postMessage(await opfs.locate(path));
      window.release = () => worker.postMessage("");
      await new Promise((resolve) => worker.addEventListener("message", resolve));
    },
  });
}

/** Runs in a worker. It finds no file while the page holds the lock `gate`. */
function gateFiles() {
  const { getFile } = FileSystemFileHandle.prototype;
  FileSystemFileHandle.prototype.getFile = function () {
    const isGated = this.name === "a";
    return isGated ? navigator.locks.request("gate", () => getFile.call(this)) : getFile.call(this);
  };
}

const append = ["opfs.write_text", { path: "a", text: "!", append: true }];
const task = (task, timeout_ms) => ["wasm.run_task", { task, args: { query: "cat" }, timeout_ms }];
const [pageClock, workerClock] = [{ inPage: stopClock, inWorker: gateFiles }, { inWorker: stopClock }];

// `wait` is the timer that shows that the call is held up, where it is not the limit itself.
// biome-ignore format: a table
const timeouts = [
  { what: "a wait for another tab", ms: 10_000, clocks: workerClock, hold: 'holdLock("chat-overlay:files")', call: append, code: "BUSY" },
  { what: "a wait for an open file", ms: 3000, wait: 50, clocks: workerClock, hold: 'holdFile("a")', call: append, code: "BUSY" },
  { what: "a read", ms: 300_000, call: ["opfs.read_text", { path: "a" }], says: /^The files worker/ },
  { what: "a change", ms: 300_000, call: append, says: /^The files worker/ },
  { what: "grep", ms: 60_000, call: task("grep"), says: /timeout_ms/ },
  { what: "a task with `timeout_ms`", ms: 600_000, call: task("grep", 600_000) },
  { what: "search", ms: 600_000, call: task("search") },
];

for (const {
  what,
  ms,
  wait = ms,
  clocks = pageClock,
  hold = 'holdLock("gate")',
  call,
  code = "TIMEOUT",
  says = /./,
} of timeouts) {
  test(`${what} may take ${ms} ms`, async (t) => {
    const { page } = await open(t, { files: { a: "cat" }, ...clocks });
    await page.evaluate(addControls, (await startSite(t, { folder })).origin);
    const heldFor = async (passing, isReleasedFirst) => {
      await page.evaluate(`waits.length = 0; ${hold}`);
      const outcome = page.evaluate((args) => call(...args), call);
      await until(() => page.evaluate((wait) => waits.includes(wait), wait));
      await page.evaluate((ms) => pass(ms), passing);
      if (!isReleasedFirst) await outcome;
      await page.evaluate(() => release());
      return outcome;
    };
    for (const passing of [ms, 1000 * ms]) {
      const failure = await heldFor(passing, false);
      assert.equal(failure.code, code);
      assert.match(failure.message, says);
    }
    assert.equal((await heldFor(ms - 1, true)).code, undefined);
  });
}

test("the model's download may be silent for a minute at a time", async (t) => {
  const { page, call } = await open(t, workerClock);
  const hub = await startSite(t, { folder });
  await page.evaluate(addControls, hub.origin);
  const vocabulary = await readFile(join(folder, "vocab.txt"));
  const download = async (silences) => {
    const asked = new Promise((resolve) => {
      hub.pages["/vocab.txt"] = (_, response) =>
        resolve(response.writeHead(200, { "access-control-allow-origin": "*" }));
    });
    await page.evaluate(() => waits.splice(0));
    const outcome = call("wasm.run_task", { task: "embed", args: { text: "a" } });
    const response = await asked;
    for (const [sent, silence] of silences.entries()) {
      response.write(vocabulary.subarray(sent, sent + 1));
      await until(() => page.evaluate((sent) => waits.filter((ms) => ms === 60_000).length > sent + 1, sent));
      await page.evaluate((ms) => pass(ms), silence);
    }
    response.end(vocabulary.subarray(silences.length));
    return outcome;
  };
  for (const silence of [60_000, 6e7]) assert.match((await download([silence])).message, /for a minute/);
  assert.equal((await download([59_999, 59_999])).dimensions, 384);
});
