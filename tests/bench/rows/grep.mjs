// grep over 5,000 OPFS files (50 MB) in Chromium, beside a JavaScript worker that uses
// `getFile().text()` and `RegExp`: one file after another, and 64 at a time.

import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { setUpPage } from "../../local/page.mjs";
import { dist, findChromium, startSite } from "../../support/browser.mjs";
import { median, scoped } from "../harness/measure.mjs";
import { shareOf } from "../harness/targets.mjs";

const FILES = 5000;
const MARKED_EVERY = 100;

/** Runs in a worker. Every hundredth file has a TODO. */
async function fill({ count, size, markedEvery }) {
  const words = "trail ridge boots water map north camp river stone light pack rain café summit".split(" ");
  const root = await (await navigator.storage.getDirectory()).getDirectoryHandle("assistant", {
    create: true,
  });
  let seed = 1;
  const pick = (choices) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length];
  };
  const someLines = Array.from({ length: 5000 }, () =>
    Array.from({ length: 10 }, () => pick(words)).join(" "),
  );
  for (let first = 0; first < count; first += 100) {
    const folder = await root.getDirectoryHandle(`folder-${first / 100}`, { create: true });
    const write = async (index) => {
      const lines = Array.from({ length: size / 62.5 }, () => pick(someLines));
      if (index % markedEvery === 0) lines[80] = `TODO ${first + index}`;
      const bytes = new Uint8Array(size).fill(32);
      new TextEncoder().encodeInto(lines.join("\n"), bytes);
      const file = await (
        await folder.getFileHandle(`${index}.md`, { create: true })
      ).createSyncAccessHandle();
      file.write(bytes);
      file.close();
    };
    // With a hundred large writes at once, Chromium never finishes.
    for (let index = 0; index < 100; index++) await write(index);
  }
}

/** Runs in a worker. */
async function plainGrep({ query, atOnce }) {
  const pattern = new RegExp(query);
  const files = [];
  const walk = async (folder, at) => {
    const inner = [];
    for await (const [name, handle] of folder) {
      if (handle.kind === "file") files.push([`${at}/${name}`, handle]);
      else inner.push(walk(handle, `${at}/${name}`));
    }
    await Promise.all(inner);
  };
  await walk(await (await navigator.storage.getDirectory()).getDirectoryHandle("assistant"), "");
  const matches = [];
  const drain = async () => {
    while (files.length > 0) {
      const [path, handle] = files.pop();
      const content = await (await handle.getFile()).text();
      if (!pattern.test(content)) continue;
      for (const [index, text] of content.split("\n").entries()) {
        if (pattern.test(text)) matches.push({ path, line: index + 1, text });
      }
    }
  };
  await Promise.all(Array.from({ length: atOnce }, drain));
  return matches;
}

/** Runs in the page. */
function inWorker([source, input]) {
  const script = `onmessage = ({ data }) => (${source})(data).then((result) => postMessage(result), reportError)`;
  const worker = new Worker(URL.createObjectURL(new Blob([script])));
  worker.postMessage(input);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  }).finally(() => worker.terminate());
}

/** Gives medians in ms. Cold is the first search of a page load, fetching and compiling the module included. */
async function measure(scope, { count, size, rounds }) {
  // On disk: a context without a profile keeps OPFS in memory.
  const profile = await mkdtemp(join(tmpdir(), "grep-bench-"));
  scope.after(() => rm(profile, { recursive: true, force: true }));
  const site = await startSite(scope, { folder: dist, pages: { "/": "<!doctype html>" } });
  const options = { executablePath: findChromium(), env: { PATH: process.env.PATH } };
  const browser = await chromium.launchPersistentContext(profile, options);
  scope.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.origin);
  await page.evaluate(inWorker, [`${fill}`, { count, size, markedEvery: MARKED_EVERY }]);
  // Files that changed in the last two seconds are never cached.
  await sleep(2_500);

  const plain = (atOnce) => page.evaluate(inWorker, [`${plainGrep}`, { query: "TODO", atOnce }]);
  const ours = async () => (await page.evaluate(() => files.grep({ query: "TODO", limit: 1000 }))).matches;
  const times = { plain: [], concurrent: [], cold: [], repeated: [] };
  const timed = async (name, search) => {
    const started = performance.now();
    const matches = await search();
    times[name].push(performance.now() - started);
    return matches.map(({ path, line, text }) => `${path}:${line}:${text}`).sort();
  };

  for (let round = 0; round < rounds; round++) {
    await page.reload();
    await page.evaluate(setUpPage, site.origin);
    const expected = await timed("plain", () => plain(1));
    assert.ok(expected.length >= count / MARKED_EVERY);
    assert.deepEqual(await timed("concurrent", () => plain(64)), expected);
    assert.deepEqual(await timed("cold", ours), expected);

    // The host rewrites a cached file at the same size, and the repeated search must see it.
    const [path, text] = [`folder-${round}/1.md`, `TODO round ${round}`];
    await page.evaluate((args) => opfs.put(...args), [path, `${text}\n`.padEnd(size)]);
    assert.deepEqual(await timed("repeated", ours), [...expected, `/${path}:1:${text}`].sort());
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

export default async function grep({ full }) {
  const run = (count, size, rounds) => scoped((scope) => measure(scope, { count, size, rounds }));
  const usual = await run(FILES, 10_000, full ? 5 : 3);
  const tenfold = await (full ? run(10 * FILES, 10_000, 1) : run(FILES, 100_000, 1));
  const size = full ? "50,000 files" : "500 MB in 5,000 files";
  const figures = (times, field) => ({
    ours: times[field],
    peers: { "plain JS": times.plain, "plain JS, 64 files at a time": times.concurrent },
  });
  const line = (field, what, must, aim) => ({
    ...{ what, unit: "ms", must: shareOf("plain JS", must), aim: shareOf("plain JS", aim) },
    ...figures(usual, field),
    tenfold: { size, ...figures(tenfold, field) },
  });
  return [
    line("cold", "`grep` over 5,000 OPFS files, 50 MB, cold", 2, 3),
    line("repeated", "The same again, after one file changed", 3, 10),
  ];
}
