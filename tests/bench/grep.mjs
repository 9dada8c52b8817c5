// grep over 5,000 OPFS files (50 MB) in Chromium, beside a JavaScript worker that uses
// `getFile().text()` and `RegExp`: one file after another, and 64 at a time.
//
// Run alone, after a build: node tests/bench/grep.mjs

import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { setUpPage } from "../local/page.mjs";
import { dist, findProgram, startSite } from "../support/browser.mjs";

const FILES = 5000;
const MARKED_EVERY = 100;

/** Runs in a worker. Each file has 10,000 bytes, and every hundredth has a TODO. */
async function fill({ count, markedEvery }) {
  const words = "trail ridge boots water map north camp river stone light pack rain café summit".split(" ");
  const root = await (await navigator.storage.getDirectory()).getDirectoryHandle("assistant", {
    create: true,
  });
  let seed = 1;
  const word = () => {
    seed = (seed * 48271) % 2147483647;
    return words[seed % words.length];
  };
  for (let first = 0; first < count; first += 100) {
    const folder = await root.getDirectoryHandle(`folder-${first / 100}`, { create: true });
    const write = async (_, index) => {
      const lines = Array.from({ length: 160 }, () => Array.from({ length: 10 }, word).join(" "));
      if (index % markedEvery === 0) lines[80] = `TODO ${first + index}`;
      const bytes = new Uint8Array(10_000).fill(32);
      new TextEncoder().encodeInto(lines.join("\n"), bytes);
      const file = await (
        await folder.getFileHandle(`${index}.md`, { create: true })
      ).createSyncAccessHandle();
      file.write(bytes);
      file.close();
    };
    await Promise.all(Array.from({ length: 100 }, write));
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
  const script = `onmessage = async ({ data }) => postMessage(await (${source})(data))`;
  const worker = new Worker(URL.createObjectURL(new Blob([script])));
  worker.postMessage(input);
  return new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data))).finally(
    () => worker.terminate(),
  );
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Returns medians in ms. Cold is the first search of a page load, fetching and compiling the module included. */
export default async function grepBenchmark({ rounds = 5 } = {}) {
  // On disk: a context without a profile keeps OPFS in memory.
  const profile = await mkdtemp(join(tmpdir(), "grep-bench-"));
  const site = await startSite({ after() {} }, { folder: dist, pages: { "/": "<!doctype html>" } });
  const executablePath = process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome");
  const browser = await chromium.launchPersistentContext(profile, {
    executablePath,
    env: { PATH: process.env.PATH },
  });
  try {
    const page = await browser.newPage();
    await page.goto(site.origin);
    await page.evaluate(inWorker, [`${fill}`, { count: FILES, markedEvery: MARKED_EVERY }]);
    // Files that changed in the last two seconds are never cached.
    await sleep(2_500);

    const plain = (atOnce) => page.evaluate(inWorker, [`${plainGrep}`, { query: "TODO", atOnce }]);
    const ours = async () => (await page.evaluate(() => files.grep({ query: "TODO" }))).matches;
    const times = { plainMs: [], plainConcurrentMs: [], coldMs: [], repeatedMs: [] };
    const timed = async (name, search) => {
      const started = performance.now();
      const matches = await search();
      times[name].push(performance.now() - started);
      return matches.map(({ path, line, text }) => `${path}:${line}:${text}`).sort();
    };

    for (let round = 0; round < rounds; round++) {
      await page.reload();
      await page.evaluate(setUpPage, site.origin);
      const expected = await timed("plainMs", () => plain(1));
      assert.ok(expected.length >= FILES / MARKED_EVERY);
      assert.deepEqual(await timed("plainConcurrentMs", () => plain(64)), expected);
      assert.deepEqual(await timed("coldMs", ours), expected);

      // The host rewrites a cached file at the same size, and the repeated search must see it.
      const [path, text] = [`folder-${round}/1.md`, `TODO round ${round}`];
      await page.evaluate((args) => opfs.put(...args), [path, `${text}\n`.padEnd(10_000)]);
      assert.deepEqual(await timed("repeatedMs", ours), [...expected, `/${path}:1:${text}`].sort());
    }
    return Object.fromEntries(
      Object.entries(times).map(([name, values]) => [name, Math.round(median(values))]),
    );
  } finally {
    await browser.close();
    site.close();
    await rm(profile, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { plainMs, plainConcurrentMs, coldMs, repeatedMs } = await grepBenchmark();
  const row = (ms) => ({
    ms,
    "× plain": Number((plainMs / ms).toFixed(1)),
    "× plain, 64 at a time": Number((plainConcurrentMs / ms).toFixed(1)),
  });
  console.table({
    plain: row(plainMs),
    "plain, 64 at a time": row(plainConcurrentMs),
    cold: row(coldMs),
    repeated: row(repeatedMs),
  });
}
