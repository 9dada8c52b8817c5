// The timeouts and caps that the browser or the facade keeps, on a virtual clock. Those of the runtime are in sdk/tests.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { dist } from "../support/browser.mjs";

const entry = (name) => import(pathToFileURL(join(dist, name)));
const { createChatOverlay, defineTool } = await entry("index.js");
const { pinocchioPreset } = await entry("pinocchio.js");
const { ecommercePreset, shopifyCart } = await entry("ecommerce.js");

const relay = "http://127.0.0.1/assistant";
const options = { timeout: 60_000 };
const quiet = { connect: ({ onSnapshot }) => onSnapshot({}), send() {} };
const outcomeOf = (promise) =>
  promise.then(
    () => "ok",
    ({ code }) => code,
  );
// Leaves the event stream, which `fetch` below answers.
globalThis.WebSocket = undefined;

function create(t, config) {
  const overlay = createChatOverlay(config);
  t.after(overlay.destroy);
  return overlay;
}

/** Requests whose URL matches take until `slow` resolves. Returns their signals. */
function serve(t, pattern, slow) {
  const signals = [];
  t.mock.method(globalThis, "fetch", async (url, { signal }) => {
    if (pattern.test(url)) {
      signals.push(signal);
      await new Promise((resolve, reject) => {
        signal.onabort = reject;
        slow().then(resolve);
      });
    }
    if (!url.includes("/events"))
      return Response.json({
        token: "t",
        sessions: [],
        items: [],
        currency: "EUR",
        total_price: 0,
        items_subtotal_price: 0,
      });
    const start = (stream) => stream.enqueue(Buffer.from('data: {"snapshot":{}}\n\n'));
    return new Response(new ReadableStream({ start }));
  });
  return signals;
}

/** Each starts something that waits for `slow`, and resolves to whether that was waited for. */
const timeouts = {
  "a context function": [
    3000,
    async (t, slow) => {
      const overlay = create(t, { transport: quiet, context: slow });
      await overlay.send("hi");
      return !overlay.getState().errors.length;
    },
  ],
  "a tool's check": [
    10_000,
    async (t, slow) => {
      const overlay = create(t, { tools: [defineTool("t", { check: slow, run() {} })] });
      return (await outcomeOf(overlay.tools.call("t"))) === "ok";
    },
  ],
  "opening IndexedDB": [
    5000,
    async (t, slow) => {
      let isOpen = false;
      const request = new EventTarget();
      const open = () => {
        slow().then(() => request.dispatchEvent(new Event("success")));
        return request;
      };
      request.addEventListener("success", () => (isOpen = true));
      globalThis.indexedDB = { open };
      t.after(() => delete globalThis.indexedDB);
      await create(t, { transport: quiet }).send("hi");
      return isOpen;
    },
  ],
  "a command": [
    30_000,
    async (t, slow) => {
      const signals = serve(t, /commands/, slow);
      await create(t, { relay }).send("hi");
      return signals.length === 1;
    },
  ],
  "a message to a pinocchio server": [
    30_000,
    async (t, slow) => {
      const signals = serve(t, /messages/, slow);
      await create(t, { transport: { ...quiet, send: pinocchioPreset({ url: relay }).transport.send } }).send(
        "hi",
      );
      return signals.length === 1;
    },
  ],
  "the list of conversations": [
    60_000,
    async (t, slow) => {
      serve(t, /sessions\?/, slow);
      return (await outcomeOf(create(t, { relay }).listConversations())) !== "NETWORK";
    },
  ],
  "an upload": [
    300_000,
    async (t, slow) => {
      serve(t, /attachments/, slow);
      return (await outcomeOf(create(t, { relay }).attach(new File(["x"], "a.txt")))) !== "NETWORK";
    },
  ],
  "a file that the service worker has a copy of": [
    2000,
    async (_, slow) => {
      const answer = await new Promise((respondWith) => {
        const request = new Request("http://127.0.0.1/chat-overlay.js");
        runInNewContext(readFileSync(join(dist, "cdn/offline.js"), "utf8"), {
          setTimeout,
          fetch: () => slow().then(() => new Response("fresh")),
          caches: { match: async () => new Response("copy") },
          addEventListener: (_, listener) =>
            listener({ request, respondWith, waitUntil: (work) => work.catch(() => {}) }),
        });
      });
      return (await answer.text()) === "fresh";
    },
  ],
  "a request to Shopify": [
    10_000,
    async (t, slow) => {
      serve(t, /cart/, slow);
      return (await outcomeOf(shopifyCart({ root: relay }).get())) !== "SHOP_UNAVAILABLE";
    },
  ],
};

/** Returns the function that moves the clock. */
function stopClock(t) {
  let now = 0;
  t.mock.timers.enable({ apis: ["setTimeout"] });
  t.mock.method(performance, "now", () => now);
  t.mock.method(AbortSignal, "timeout", (millis) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), millis);
    return controller.signal;
  });
  return async (millis) => {
    now += millis;
    t.mock.timers.tick(millis);
    await turn();
  };
}

for (const [name, [limit, attempt]] of Object.entries(timeouts)) {
  for (const takes of [limit - 1, limit + 1, Number.POSITIVE_INFINITY]) {
    test(
      `${name} that takes ${takes} ms is ${takes < limit ? "awaited" : "given up"}`,
      options,
      async (t) => {
        const pass = stopClock(t);
        let finish;
        let outcome;
        // A second attempt is answered at once.
        const slow = () => (finish ? Promise.resolve() : new Promise((resolve) => (finish = resolve)));
        attempt(t, slow).then(
          (result) => (outcome = result),
          (error) => (outcome = error),
        );
        while (!finish && !t.signal.aborted) await turn();
        await turn();
        await pass(Math.min(takes, limit + 1));
        if (takes < limit) finish();
        else if (Number.isFinite(takes)) setTimeout(finish, 1);
        while (outcome === undefined && !t.signal.aborted) await pass(takes < limit ? 0 : 100);
        assert.equal(outcome, takes < limit);
      },
    );
  }
}

test("the runtime restarts three times a minute, and no more", options, async (t) => {
  const pass = stopClock(t);
  const { instantiate } = WebAssembly;
  let traps = false;
  let starts = 0;
  t.mock.method(WebAssembly, "instantiate", async (...args) => {
    const { exports } = await instantiate(...args);
    starts++;
    const runtime_drain = (...args) => {
      if (!traps) return exports.runtime_drain(...args);
      traps = false;
      throw new WebAssembly.RuntimeError("unreachable");
    };
    return { exports: { ...exports, runtime_drain } };
  });
  for (const [gap, last] of [
    [20_001, "ok"],
    [19_999, "RUNTIME_FAILED"],
    [0, "RUNTIME_FAILED"],
  ]) {
    const overlay = create(t, { transport: quiet });
    await overlay.hydrate();
    const outcomes = [];
    starts = 0;
    while (outcomes.length < 4) {
      await pass(gap);
      traps = true;
      outcomes.push(await outcomeOf(overlay.hydrate()));
    }
    assert.deepEqual([outcomes, starts], [["ok", "ok", "ok", last], last === "ok" ? 4 : 3]);
    overlay.destroy();
  }
});

test("a value may have 127 levels, and the state keeps the last 50 errors", options, async (t) => {
  const overlay = create(t, { transport: quiet });
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
  const outcomes = [127, 128, 100_000].map((depth) => outcomeOf(overlay.command("x", nested(depth))));
  assert.deepEqual(await Promise.all(outcomes), ["ok", "INVALID_ARGS", "INVALID_ARGS"]);
  for (const count of [50, 51, 5000]) {
    const overlay = create(t, { transport: quiet });
    await Promise.allSettled(Array.from({ length: count }, (_, index) => overlay.act(`w${index}`, "buy")));
    const { errors } = overlay.getState();
    assert.deepEqual([errors.length, errors[0].message], [50, `No widget has the id w${count - 50}.`]);
  }
});

test("a tool's error message is cut at 4,000 characters", options, async (t) => {
  const run = ({ length }) => Promise.reject(new Error("x".repeat(length)));
  const overlay = create(t, { tools: [defineTool("t", { run })] });
  for (const length of [4000, 4001, 1e7])
    await assert.rejects(overlay.tools.call("t", { length }), { message: "x".repeat(4000) });
});

test("a shop tells the model of 20 lines of the cart, and shows 12 products", async () => {
  const price = { amount: "1.00", currency: "EUR" };
  const items = (length) =>
    Array.from({ length }, (_, id) => ({ id: `${id}`, title: "Sock", quantity: 1, price }));
  for (const over of [0, 1, 100_000]) {
    const { context, widgets } = ecommercePreset({
      cart: { get: async () => ({ lines: items(20 + over), total: price }) },
      catalog: { search: async () => items(12 + over) },
    });
    const { lines, count } = await context.cart();
    const { products } = await widgets
      .find(({ name }) => name.endsWith("carousel"))
      .resolve({ query: "sock" });
    assert.deepEqual([lines.length, count, products.length], [20, 20 + over, 12]);
  }
});
