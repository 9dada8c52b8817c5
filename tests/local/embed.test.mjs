import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { seeded } from "../sdk/history.mjs";
import { dist, startSite } from "../support/browser.mjs";
import { hubFolder, modelFolder, withoutRelaxedSimd } from "../support/embedding-model.mjs";
import { firefoxProgram, launchFirefox } from "../support/firefox.mjs";
import { until } from "../support/until.mjs";
import { hasWebKit, openWebKitPage } from "../support/webkit.mjs";
import { localPages, setUpPage } from "./page.mjs";

const openPage = localPages();
const folder = await modelFolder();
const { cases } = JSON.parse(await readFile(new URL("embed-reference.json", import.meta.url)));
const texts = cases.map(({ text }) => text);
const cors = { "access-control-allow-origin": "*" };
const smallWeights = "/onnx/model_quantized.onnx";

function cosines(vectors) {
  return cases.map(({ vector }, index) => {
    const reference = new Float32Array(new Uint8Array(Buffer.from(vector, "base64")).buffer);
    return reference.reduce((sum, value, at) => sum + value * vectors[index][at], 0);
  });
}

/** The small weights by default: they load faster, and only accuracy needs the full ones. */
async function open(t, { quantized = true, ...options } = {}) {
  const hub = await startSite(t, { folder });
  const configure = async (tab) => {
    const define = (model) => tools.splice(0, tools.length, ...local.localTools({ model })).length;
    await tab.page.evaluate(define, { url: hub.origin, quantized });
    return { ...tab, hub, newTab: async () => configure(await tab.newTab()) };
  };
  return configure(await openPage(t, options));
}

const places = ({ passages }) => passages.map(({ path, line }) => `${path}:${line}`);

test("vectors match ONNX Runtime's, with accents, other scripts and text that is too long", async (t) => {
  const { task } = await open(t, { quantized: false });
  const { vectors, dimensions, truncated } = await task("embed", { texts });
  assert.deepEqual([dimensions, truncated], [384, [texts.length - 1]]);
  for (const [index, cosine] of cosines(vectors).entries()) {
    assert.ok(Math.abs(1 - cosine) < 1e-4, `${cosine} for ${texts[index]}`);
  }
  assert.deepEqual((await task("embed", { text: texts[1] })).vectors, [vectors[1]]);
});

test("a browser without relaxed SIMD gets another module, and the very same vectors", async (t) => {
  const words = (await readFile(join(folder, "vocab.txt"), "utf8")).split("\n");
  const random = seeded(1);
  const text = (_, length) => Array.from({ length }, () => words[random(words.length)]).join(" ");
  const all = [...texts, ...Array.from({ length: 20 }, text)];
  const run = async (inPage) => {
    const { page } = await open(t, { inPage });
    return page.evaluate(async (texts) => {
      let worker;
      const annotate = (facts) => ({ worker } = facts);
      const { vectors } = await call("wasm.run_task", { task: "embed", args: { texts } }, { annotate });
      return { worker, vectors: JSON.stringify(vectors) };
    }, all);
  };
  const [relaxed, plain] = [await run(), await run(withoutRelaxedSimd)];
  assert.deepEqual([relaxed.worker, plain.worker], ["embed-relaxed", "embed"]);
  assert.ok(relaxed.vectors === plain.vectors);
  assert.ok(Math.min(...cosines(JSON.parse(plain.vectors))) > 0.985);
});

// Chromium would run either, so the test above cannot tell.
test("only the second module needs relaxed SIMD", async () => {
  const { default: binaryen } = await import("binaryen");
  const names = await readdir(join(dist, "cdn"));
  const needsIt = async (pattern) => {
    const name = names.find((name) => pattern.test(name));
    const bytes = await readFile(join(dist, "cdn", name));
    return /\.relaxed_/.test(binaryen.readBinary(bytes).emitText());
  };
  assert.deepEqual(
    [await needsIt(/embed-\w+\.wasm$/), await needsIt(/embed-relaxed-\w+\.wasm$/)],
    [false, true],
  );
});

test("WebKit, which has no OPFS, embeds from memory", {
  skip: !hasWebKit && "no WebKitWebDriver",
}, async (t) => {
  const site = await startSite(t, { folder: dist, pages: { "/": "<body>" } });
  const hub = await startSite(t, { folder });
  const page = await openWebKitPage(t);
  await page.goto(site.origin);
  const embed = ({ url, texts }) => {
    import("/local.js")
      .then(({ localTools }) => localTools({ model: { url, quantized: true } }).at(-1))
      .then((tool) => tool.run({ task: "embed", args: { texts } }, { caller: "host" }))
      .catch((error) => ({ error: `${error}` }))
      .then((outcome) => Object.assign(window, { outcome }));
  };
  await page.evaluate(embed, { url: hub.origin, texts });
  const { error, vectors } = await until(() => page.evaluate(() => window.outcome), 120_000);
  assert.equal(error, undefined);
  assert.ok(Math.min(...cosines(vectors)) > 0.985);
});

test("Firefox gets the same vectors, and keeps the model and the index", {
  skip: !firefoxProgram && "no Firefox",
}, async (t) => {
  const [cdn, hub] = [
    await startSite(t, { folder: dist }),
    await startSite(t, { folder, pages: { "/": "<body>" } }),
  ];
  const page = await (await launchFirefox(t)).newPage();
  async function afterReload(task, args) {
    await page.goto(hub.origin);
    await page.evaluate(setUpPage, cdn.origin);
    const run = (call) =>
      local
        .localTools({ model: { url: "/" } })
        .at(-1)
        .run(call, { caller: "host" });
    return page.evaluate(run, { task, args });
  }
  assert.ok(Math.min(...cosines((await afterReload("embed", { texts })).vectors)) > 0.9999);
  await page.evaluate(() => opfs.put("a.md", "Feed the cat."));
  assert.equal((await afterReload("search", { query: "pet" })).index.embedded, 1);
  const again = await afterReload("search", { query: "pet" });
  assert.deepEqual([again.index.embedded, places(again)], [0, ["/a.md:1"]]);
  assert.equal(hub.requests.filter((path) => path.endsWith(".onnx")).length, 1);
});

test("the model comes from Hugging Face unless a URL is set, and bad arguments download nothing", async (t) => {
  const { page, task } = await openPage(t);
  const asked = [];
  await page.context().route("https://huggingface.co/**", (route) => {
    asked.push(route.request().url());
    return route.fulfill({ status: 503, headers: cors });
  });
  for (const [name, args, code] of [
    ["embed", {}, "INVALID_ARGS"],
    ["embed", { text: "a", texts: ["b"] }, "INVALID_ARGS"],
    ["embed", { texts: Array(10_001).fill("") }, "TOO_LARGE"],
    ["search", { query: " " }, "INVALID_ARGS"],
    ["search", { query: "a", limit: 0 }, "INVALID_ARGS"],
    ["search", { query: "a", root: "../.." }, "OUTSIDE_ROOT"],
  ]) {
    assert.equal((await task(name, args)).code, code);
  }
  assert.deepEqual(asked, []);
  const { code, message } = await task("embed", { text: "a" });
  assert.deepEqual([code, asked], ["LOAD_FAILED", [`${hubFolder}/vocab.txt`]]);
  assert.match(message, /HTTP 503.*model\.url/);
});

test("a cut download or an error page is never kept, and the next call downloads again", async (t) => {
  const { page, hub, task } = await open(t);
  const weights = await readFile(join(folder, smallWeights));
  const half = weights.subarray(0, weights.length / 2);
  const faults = [
    [
      smallWeights,
      (_, response) =>
        response
          .writeHead(200, { ...cors, "content-length": weights.length })
          .write(half, () => response.destroy()),
    ],
    [smallWeights, half],
    [smallWeights, "<!doctype html><title>Sign in to the network</title>"],
    ["/vocab.txt", (await readFile(join(folder, "vocab.txt"))).subarray(0, 100_000)],
  ];
  for (const [path, answer] of faults) {
    hub.pages = { [path]: answer };
    const { code, message } = await task("embed", { text: "a" });
    assert.equal(code, "LOAD_FAILED", message);
    assert.ok(message.includes(hub.origin + path), message);
    assert.deepEqual(await page.evaluate(() => opfs.tree()), []);
  }
  hub.pages = {};
  assert.ok(Math.min(...cosines((await task("embed", { texts })).vectors)) > 0.97);
});

test("the download reports progress and does not count towards the task's timeout", async (t) => {
  const { page, hub } = await open(t);
  const weights = await readFile(join(folder, smallWeights));
  const held = new Promise((resolve) => {
    hub.pages[smallWeights] = (_, response) => {
      response.writeHead(200, { ...cors, "content-length": weights.length }).write(weights.subarray(0, 1000));
      resolve(response);
    };
  });
  await page.clock.install();
  const output = page.evaluate(() => {
    window.steps = [];
    const progress = (step) => steps.push(step);
    return call("wasm.run_task", { task: "embed", args: { text: "a" }, timeout_ms: 30_000 }, { progress });
  });
  const response = await held;
  await page.waitForFunction(
    (total) => steps.some((step) => step.done <= 1000 && step.total === total),
    weights.length,
  );
  await page.clock.fastForward(120_000);
  response.end(weights.subarray(1000));
  assert.equal((await output).vectors?.length, 1);
});

test("a prefetched model is kept outside the root, and works with the network gone", async (t) => {
  const { page, hub, cdn, tree, newTab } = await open(t, { files: { "a.md": "Feed the cat." } });
  const prefetch = (tab, options) => tab.evaluate((options) => tools.at(-1).prefetch(options), options);
  await prefetch(page, {});
  assert.deepEqual(hub.requests, []);

  const other = await newTab();
  await Promise.all([prefetch(page, { model: true }), prefetch(other.page, { model: true })]);
  assert.deepEqual(hub.requests, ["/vocab.txt", smallWeights]);
  const later = await newTab();
  await prefetch(later.page, {});
  hub.close();
  cdn.close();
  assert.deepEqual(places(await later.task("search", { query: "pet" })), ["/a.md:1"]);
  assert.deepEqual(await tree(), ["a.md"]);
});

test("without OPFS, embed works and prefetching the model says why it cannot", async (t) => {
  const { page, task } = await open(t, { inWorker: () => delete StorageManager.prototype.getDirectory });
  assert.equal((await task("embed", { text: "a" })).vectors.length, 1);
  const prefetch = () =>
    tools
      .at(-1)
      .prefetch({ model: true })
      .catch(({ code }) => code);
  assert.equal(await page.evaluate(prefetch), "OPFS_UNAVAILABLE");
});

test("search ranks passages by meaning, and embeds only what has changed", async (t) => {
  const garden = "# Garden\n\nWater the tomatoes at dawn.\n\n# Bicycle\n\nThe rear tyre has a puncture.\n";
  const tab = await open(t, {
    files: {
      "home/jobs.md": Buffer.from(`\ufeff${garden.replaceAll("\n", "\r\n")}`, "utf16le"),
      "home/photo.png": "\x89PNG\0\0",
      "homework/money.md": "The invoice is due on Friday.",
      "empty.md": "",
    },
  });
  const search = (args, { task } = tab) => task("search", { query: "flat wheel on my bike", ...args });
  const first = await search();
  assert.deepEqual(first.index, { files: 3, passages: 3, embedded: 3, skipped: 1 });
  assert.deepEqual(
    [places(first)[0], first.passages[0].text],
    ["/home/jobs.md:5", "# Bicycle\n\nThe rear tyre has a puncture."],
  );
  assert.equal(first.skipped[0].path, "/home/photo.png");
  assert.deepEqual(places(await search({ query: "paying bills", limit: 1 })), ["/homework/money.md:1"]);
  assert.deepEqual(places(await search({ root: "home" })), ["/home/jobs.md:5", "/home/jobs.md:1"]);
  assert.deepEqual(await search({}, await tab.newTab()), {
    ...first,
    index: { ...first.index, embedded: 0 },
  });
  assert.equal((await search({ root: "nowhere" })).code, "NOT_FOUND");

  await tab.put("home/jobs.md", `# New\n\nPaint the fence.\n\n${garden}`);
  const edited = await search();
  assert.deepEqual([edited.index.embedded, places(edited)[0]], [1, "/home/jobs.md:9"]);

  await tab.page.evaluate(() => files.remove("home"));
  assert.deepEqual(places(await search()), ["/homework/money.md:1"]);
  await tab.put("home/jobs.md", garden);
  assert.equal((await search()).index.embedded, 2, "the removed file's vectors were dropped");
});

test("a search that is cancelled keeps its work, and a damaged index is rebuilt", async (t) => {
  const notes = Array.from({ length: 40 }, (_, n) => [
    `${n}.md`,
    `Note ${n}. ${"Mind the gap. ".repeat(10)}`,
  ]);
  const { page, task } = await open(t, { files: Object.fromEntries(notes) });
  const cancelled = await page.evaluate(() => {
    const stop = new AbortController();
    const progress = ({ message, done, total }) =>
      /^Indexing/.test(message) && done > total / 4 && stop.abort();
    return call("wasm.run_task", { task: "search", args: { query: "a" } }, { signal: stop.signal, progress });
  });
  assert.equal(cancelled.code, "CANCELLED");
  const { index } = await task("search", { query: "a" });
  assert.ok(index.passages === 40 && index.embedded < 40, JSON.stringify(index));

  const shards = (await page.evaluate(() => opfs.tree())).filter((path) => /shard-\d+$/.test(path));
  await page.evaluate(async (paths) => {
    for (const path of paths) {
      let handle = await navigator.storage.getDirectory();
      for (const name of path.split("/").slice(0, -1)) handle = await handle.getDirectoryHandle(name);
      const stream = await (await handle.getFileHandle(path.split("/").at(-1))).createWritable({
        keepExistingData: true,
      });
      await stream.truncate(60);
      await stream.close();
    }
  }, shards);
  assert.equal((await task("search", { query: "a" })).index.embedded, 40);
});

test("search sees a file replaced by another of the same size and time", async (t) => {
  const inWorker = () => Object.defineProperty(File.prototype, "lastModified", { value: 1000 });
  const { page, task } = await open(t, { files: { a: "Feed the cat.", b: "Pay the rent." }, inWorker });
  await task("search", { query: "money" });
  await page.evaluate(() => files.remove("a").then(() => files.move("b", "a")));
  const { passages } = await task("search", { query: "money" });
  assert.deepEqual(
    passages.map(({ path, text }) => [path, text]),
    [["/a", "Pay the rent."]],
  );
});

test("a download that never ends is given up", async (t) => {
  const { hub, task } = await open(t);
  hub.pages[smallWeights] = (_, response) => {
    const pour = () => response.write(Buffer.alloc(1 << 20), (error) => error || pour());
    response.writeHead(200, cors);
    pour();
  };
  assert.match((await task("embed", { text: "a" })).message, /over 128 MiB/);
});
