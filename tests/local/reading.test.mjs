import assert from "node:assert/strict";
import { test } from "node:test";
import { localPages } from "./page.mjs";

const open = localPages({ args: ["--host-resolver-rules=MAP shop.test 127.0.0.1"] });
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test("the tools only read unless writing is asked for, and ask consent for what they read", async (t) => {
  const { page } = await open(t);
  assert.deepEqual(
    await page.evaluate(() => local.localTools().map((tool) => [tool.name, tool.readOnly, tool.consent])),
    ["opfs.list_dir", "opfs.read_text", "wasm.run_task"].map((name) => [name, true, "files"]),
  );
});

test("reading creates nothing", async (t) => {
  const { call, task, page } = await open(t);
  assert.deepEqual(await call("opfs.list_dir", {}), { path: "/", entries: [], truncated: false });
  assert.equal((await call("opfs.list_dir", { path: "notes" })).code, "NOT_FOUND");
  assert.equal((await call("opfs.read_text", { path: "notes/a.md" })).code, "NOT_FOUND");
  assert.deepEqual((await task("grep", { query: "a" })).matches, []);
  assert.deepEqual(await page.evaluate(() => opfs.tree()), []);
});

test("each module is fetched on its first use, once", async (t) => {
  const { call, task, cdn } = await open(t);
  const fetched = async (work) => {
    const before = cdn.requests.length;
    await work();
    return cdn.requests.length - before;
  };
  for (const work of [() => call("opfs.list_dir", {}), () => task("tokenize", { text: "a" })]) {
    assert.deepEqual([await fetched(work), await fetched(work)], [2, 0]);
  }
});

test("no path leaves the root, or reaches the undo history", async (t) => {
  const { call, task, page } = await open(t, { files: { "a.md": "a" } });
  const outcomes = [
    await call("opfs.list_dir", { path: ".." }),
    await call("opfs.read_text", { path: "x/../../secret" }),
    await call("opfs.write_text", { path: "..\\secret", text: "" }),
    await call("opfs.move", { from: "a.md", to: "/../a.md" }),
    await call("opfs.remove", { path: "../other", recursive: true }),
    await task("grep", { query: "a", root: ".." }),
    await task("tokenize", { path: "../secret" }),
  ];
  assert.deepEqual(new Set(outcomes.map(({ code }) => code)), new Set(["OUTSIDE_ROOT"]));

  await call("opfs.remove", { path: "a.md" });
  const fromTop = await page.evaluate(async () => {
    const top = local.localFiles({ root: "/" });
    return [
      (await top.list()).entries.map(({ name }) => name),
      await top.list(".chat-overlay").catch((e) => e.code),
    ];
  });
  assert.deepEqual(fromTop, [["assistant"], "OUTSIDE_ROOT"]);
});

test("pages of a listing give each entry once, even if the cursor's file is removed", async (t) => {
  const { call } = await open(t, { files: { "a/1": "one", "a/b/2": "", "a/c": "", "a.md": "", z: "" } });
  const { entries } = await call("opfs.list_dir", { path: "a" });
  assert.deepEqual(
    entries.map(({ name, kind, size }) => [name, kind, size]),
    [
      ["1", "file", 3],
      ["b", "directory", undefined],
      ["c", "file", 0],
    ],
  );
  assert.ok(Date.parse(entries[0].modified) > 0);

  const paths = [];
  for (let page = { truncated: true }; page.truncated; ) {
    page = await call("opfs.list_dir", { recursive: true, limit: 2, cursor: page.cursor });
    paths.push(...page.entries.map(({ path }) => path));
    if (page.cursor) await call("opfs.remove", { path: page.cursor });
  }
  assert.deepEqual(paths, ["/a", "/a/1", "/a/b", "/a/b/2", "/a/c", "/a.md", "/z"]);
});

test("files read as their author sees them, in pages that never cut a character", async (t) => {
  const text = "café\r\n東京 🧵\r\n";
  const files = { plain: text, marked: `\ufeff${text}`, little: utf16(text), big: utf16(text).swap16() };
  const { call } = await open(t, { files });
  for (const path of Object.keys(files)) {
    assert.equal((await call("opfs.read_text", { path })).text, text);
    let joined = "";
    for (let offset = 0; offset !== undefined; ) {
      const page = await call("opfs.read_text", { path, offset, max_bytes: 4 });
      joined += page.text;
      offset = page.next_offset;
    }
    assert.equal(joined, text, path);
  }
});

test("what is not UTF-8 text gets a message that names the cause", async (t) => {
  const { call } = await open(t, { files: { old: Buffer.from("café", "latin1"), image: "\x89PNG\0\0" } });
  assert.match(
    (await call("opfs.read_text", { path: "old" })).message,
    /^\/old: .*not valid UTF-8.*encoding/,
  );
  assert.equal((await call("opfs.read_text", { path: "old", encoding: "latin1" })).text, "café");
  assert.match((await call("opfs.read_text", { path: "image" })).message, /binary/);
});

test("a name with separate accents is found as typed, and gets no twin", async (t) => {
  const { call, tree, text } = await open(t, { files: { "e\u0301te\u0301/cafe\u0301.md": "a" } });
  const { version } = await call("opfs.read_text", { path: "été/café.md" });
  await call("opfs.write_text", { path: "été/café.md", text: "b", version });
  assert.deepEqual(await tree(), ["e\u0301te\u0301/", "e\u0301te\u0301/cafe\u0301.md"]);
  assert.equal(await text("e\u0301te\u0301/cafe\u0301.md"), "b");
});

const withoutOpfs = {
  "is missing": [{ inPage: () => delete StorageManager.prototype.getDirectory }, /no private file system/],
  "is refused": [
    {
      inPage: () => {
        navigator.storage.getDirectory = () => Promise.reject(new DOMException("", "SecurityError"));
      },
    },
    /no private file system/,
  ],
  "needs HTTPS": [{ host: "shop.test" }, /plain HTTP/],
};
for (const [how, [options, cause]] of Object.entries(withoutOpfs)) {
  test(`when OPFS ${how}, file tools are withheld for one reason and tasks on text work`, async (t) => {
    const { page, task } = await open(t, options);
    const reasons = await page.evaluate(() =>
      Promise.all(tools.map((tool) => tool.check?.().catch(({ code, message }) => `${code} ${message}`))),
    );
    assert.deepEqual(reasons, [...Array(6).fill(reasons[0]), undefined]);
    assert.match(reasons[0], /^OPFS_UNAVAILABLE/);
    assert.match(reasons[0], cause);
    assert.equal((await task("grep", { query: "b", documents: ["a\nb"] })).matches[0].line, 2);
    assert.deepEqual(await page.evaluate(() => files.status()), { available: false, persisted: false });
  });
}
