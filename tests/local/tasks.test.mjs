import assert from "node:assert/strict";
import { test } from "node:test";
import { localPages } from "./page.mjs";

const open = localPages();

test("grep searches a tree, and names the files that it could not read properly", async (t) => {
  const { task } = await open(t, {
    files: {
      "p/a.md": "one\r\nTODO: first\r\nthree\r\n",
      "p/empty.md": "",
      "p/image.png": "TODO\0",
      "p/old.txt": Buffer.from("café", "latin1"),
      "p/src/b.rs": Buffer.from("\ufeff// todo second", "utf16le"),
      "outside.md": "TODO",
    },
  });
  const report = await task("grep", {
    query: "^(// )?todo",
    regex: true,
    ignore_case: true,
    root: "p",
    context: 1,
  });
  assert.deepEqual(report.matches, [
    { path: "/p/a.md", line: 2, text: "TODO: first", before: ["one"], after: ["three"] },
    { path: "/p/src/b.rs", line: 1, text: "// todo second" },
  ]);
  assert.deepEqual([report.skipped[0].path, report.warnings[0].path], ["/p/image.png", "/p/old.txt"]);

  const first = await task("grep", { query: "TODO", glob: "*.md", limit: 1 });
  assert.deepEqual([first.matches.map(({ path }) => path), first.truncated], [["/outside.md"], true]);
  assert.equal(
    (await task("grep", { query: "café", root: "p/old.txt", encoding: "latin1" })).matches.length,
    1,
  );
  assert.match((await task("grep", { query: "a", ignoreCase: true })).message, /ignoreCase.*ignore_case/);
});

test("grep sees what the host writes directly, also in files that it has cached", async (t) => {
  // With its clock ahead, the worker takes every file as settled, and caches it.
  const inWorker = () => {
    const { now } = Date;
    Date.now = () => now() + 60_000;
  };
  const { task, put, page } = await open(t, { files: { a: "hit 1", b: "hit 2", c: "hit 3" }, inWorker });
  const lines = async () => (await task("grep", { query: "hit" })).matches.map(({ text }) => text);
  for (const _ of ["cold", "cached"]) assert.deepEqual(await lines(), ["hit 1", "hit 2", "hit 3"]);
  await put("a", "hit 4");
  await put("d", "hit 5");
  await page.evaluate(async () => (await opfs.locate("b")).remove());
  assert.deepEqual(await lines(), ["hit 4", "hit 3", "hit 5"]);
});

test("grep finds a match across chunks of a huge line without holding the file", async (t) => {
  const { page } = await open(t);
  const [report, meta] = await page.evaluate(async () => {
    await opfs.put("huge", new Blob(["x".repeat((96 << 20) - 3), "needle tail\nneedle"]));
    const meta = {};
    const annotate = (facts) => Object.assign(meta, facts);
    return [await call("wasm.run_task", { task: "grep", args: { query: "needle" } }, { annotate }), meta];
  });
  assert.deepEqual(
    report.matches.map(({ line, text }) => [line, text.slice(-12)]),
    [
      [1, "xneedle tail"],
      [2, "needle"],
    ],
  );
  assert.ok(meta.wasmMemoryBytes < 40 << 20, `${meta.wasmMemoryBytes}`);
});

test("a runaway task ends at its timeout or on abort, and the next call works", async (t) => {
  const { page } = await open(t);
  const outcomes = await page.evaluate(async () => {
    const noise = Array.from({ length: 2e6 }, (_, index) => (Math.sin(index * index) > 0 ? "a" : "b")).join(
      "",
    );
    const args = { query: "[ab]*a[ab]{5000}[^ab]", regex: true, documents: Array(8).fill(noise) };
    const next = () => call("wasm.run_task", { task: "tokenize", args: { text: "still here" } });
    const all = await Promise.all([call("wasm.run_task", { task: "grep", args, timeout_ms: 200 }), next()]);
    all.push(
      await call("wasm.run_task", { task: "grep", args }, { signal: AbortSignal.timeout(200) }),
      await next(),
    );
    return all.map(({ code, words }) => code ?? words.join(" "));
  });
  assert.deepEqual(outcomes, ["TIMEOUT", "still here", "CANCELLED", "still here"]);
});

test("tokenize and transcode take text or a file", async (t) => {
  const { task } = await open(t, { files: { old: Buffer.from("café au lait", "latin1") } });
  assert.deepEqual((await task("tokenize", { path: "old", encoding: "latin1" })).words, [
    "café",
    "au",
    "lait",
  ]);
  assert.deepEqual(await task("transcode", { path: "old", from: "latin1", to: "utf-8" }), {
    text: "café au lait",
  });
  assert.deepEqual(await task("transcode", { text: "\ud83e", to: "hex" }), { text: "efbfbd" });
  assert.equal((await task("tokenize", { path: "old" })).code, "NOT_TEXT");
  assert.equal((await task("tokenize", {})).code, "INVALID_ARGS");
});
