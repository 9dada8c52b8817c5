import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { localPages } from "./page.mjs";

const open = localPages();

test("two tabs that append at once lose no line, and the undo history stays bounded", async (t) => {
  const first = await open(t);
  const tabs = [first, await first.newTab()];
  const outputs = await Promise.all(
    tabs.map(({ page }, tab) =>
      page.evaluate((tab) => {
        const append = (_, line) =>
          call("opfs.write_text", { path: "log", text: `${tab}:${line}\n`, append: true });
        return Promise.all(Array.from({ length: 100 }, append));
      }, tab),
    ),
  );
  assert.deepEqual(
    outputs.flat().filter(({ code }) => code),
    [],
  );
  const lines = (await first.text("log")).split("\n");
  for (const tab of [0, 1]) {
    const expected = Array.from({ length: 100 }, (_, line) => `${tab}:${line}`);
    assert.deepEqual(
      lines.filter((line) => line.startsWith(`${tab}:`)),
      expected,
    );
  }
  const stored = await first.page.evaluate(() => opfs.tree());
  assert.equal(stored.filter((path) => path.endsWith(".json")).length, 50);
});

test("a file that the host's worker holds is BUSY, and nothing around it is left half moved", async (t) => {
  const { page, call, text, tree } = await open(t, { files: { "d/a": "a", "d/held": "mine", "d/z": "z" } });
  await page.evaluate(async () => {
    const hold = async ({ data }) => {
      self.held = await data.createSyncAccessHandle();
      postMessage("held");
    };
    window.holder = new Worker(URL.createObjectURL(new Blob([`onmessage = ${hold}`])));
    holder.postMessage(await opfs.locate("d/held"));
    await new Promise((resolve) => holder.addEventListener("message", resolve));
  });
  const append = () => call("opfs.write_text", { path: "d/held", text: "!", append: true });
  assert.equal((await append()).code, "BUSY");
  assert.equal((await call("opfs.remove", { path: "d", recursive: true })).code, "BUSY");
  assert.deepEqual(await tree(), ["d/", "d/a", "d/held", "d/z"]);

  await page.evaluate(() => holder.terminate());
  assert.equal((await append()).bytes_written, 1);
  assert.equal(await text("d/held"), "mine!");
});

test("a write that comes up short, lies, throws or kills its worker leaves the old content whole", async (t) => {
  // A write of 9,000 bytes fails in the way that its first letter picks.
  const inWorker = () => {
    const { write } = FileSystemSyncAccessHandle.prototype;
    FileSystemSyncAccessHandle.prototype.write = function (bytes, options) {
      if (bytes.length !== 9000) return write.call(this, bytes, options);
      const fault = String.fromCharCode(bytes[0]);
      const written = write.call(this, bytes.subarray(0, 100), options);
      if (fault === "t") throw new DOMException("", "QuotaExceededError");
      if (fault === "k") for (postMessage({ trap: "killed" }); ; );
      return fault === "s" ? written : 2 ** 32 - 8;
    };
  };
  const { page, call, text, tree } = await open(t, { files: { a: "precious" }, inWorker });
  const codes = { s: "STORAGE_FULL", l: "STORAGE_FULL", t: "STORAGE_FULL", k: "TOOL_FAILED" };
  for (const [fault, code] of Object.entries(codes)) {
    for (const path of ["a", "new"]) {
      assert.equal((await call("opfs.write_text", { path, text: fault.repeat(9000) }, "host")).code, code);
      assert.deepEqual([await tree(), await text("a")], [["a"], "precious"]);
    }
  }
  // Chromium takes a moment to stop a worker that is in a loop, and its file is held until then.
  await until(async () => !(await call("opfs.write_text", { path: "a", text: "next" }, "host")).code);
  assert.equal(await text("a"), "next");

  await call("opfs.write_text", { path: "a", text: "k".repeat(9000) }, "host");
  const ours = () => page.evaluate(() => files.clearHistory().then(opfs.tree, () => ["busy"]));
  await until(async () => (await ours()).every((path) => /\/$|^assistant/.test(path)));
});

test("at the real quota a write is refused, and removing a file makes room", async (t) => {
  const { page, call, text } = await open(t, { files: { a: "precious" } });
  const session = await page.context().newCDPSession(page);
  await session.send("Storage.overrideQuotaForOrigin", {
    origin: new URL(page.url()).origin,
    quotaSize: 6e6,
  });
  const write = (path, size) =>
    page.evaluate(
      ([path, size]) => call("opfs.write_text", { path, text: "x".repeat(size) }, { caller: "host" }),
      [path, size],
    );

  assert.equal((await write("big", 4e6)).bytes_written, 4e6);
  assert.equal((await write("a", 3e6)).code, "STORAGE_FULL");
  assert.equal(await text("a"), "precious");
  await call("opfs.remove", { path: "big" });
  assert.equal((await write("a", 3e6)).bytes_written, 3e6);
});

test("a file that is replaced while it is read is read again, and one that is removed is not found", async (t) => {
  // As Chromium does when the host's write lands in the middle of a read. A file says what becomes of it.
  const inWorker = () => {
    const { arrayBuffer } = Blob.prototype;
    Blob.prototype.arrayBuffer = async function () {
      const name = await this.text();
      if (!["replaced", "removed"].includes(name)) return arrayBuffer.call(this);
      const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("assistant");
      if (name === "removed") await folder.removeEntry(name);
      else {
        const stream = await (await folder.getFileHandle(name)).createWritable();
        await stream.write("newer");
        await stream.close();
      }
      throw new DOMException("", "NotFoundError");
    };
  };
  const { call } = await open(t, { files: { replaced: "replaced", removed: "removed" }, inWorker });
  assert.equal((await call("opfs.read_text", { path: "replaced" })).text, "newer");
  assert.equal((await call("opfs.read_text", { path: "removed" })).code, "NOT_FOUND");
});

test("writes need no createWritable", async (t) => {
  const inWorker = () => delete FileSystemFileHandle.prototype.createWritable;
  const { call, text } = await open(t, { inWorker });
  await call("opfs.write_text", { path: "a", text: "written" });
  assert.equal(await text("a"), "written");
});

test("a change that is cancelled before its turn is not made", async (t) => {
  const { page, tree } = await open(t);
  const codes = await page.evaluate(async () => {
    const stop = new AbortController();
    const first = call("opfs.write_text", { path: "a", text: "" });
    const second = call("opfs.write_text", { path: "b", text: "" }, { signal: stop.signal });
    stop.abort();
    return [(await first).code, (await second).code];
  });
  assert.deepEqual([codes, await tree()], [[undefined, "CANCELLED"], ["a"]]);
});

test("a folder's move or Undo that is cut off loses no file, and Undo can be finished", async (t) => {
  // The worker dies as it moves the file `m`, once for each time that the page arms it.
  const inWorker = () => {
    const { move } = FileSystemFileHandle.prototype;
    FileSystemFileHandle.prototype.move = async function (folder, name) {
      const top = await navigator.storage.getDirectory();
      const isArmed =
        name === "m" &&
        (await top.removeEntry("armed").then(
          () => true,
          () => false,
        ));
      if (!isArmed) return move.call(this, folder, name);
      postMessage({ trap: "killed" });
      return new Promise(() => {});
    };
  };
  const names = ["m", ...Array.from({ length: 40 }, (_, n) => [`a${n}`, `z/${n}`]).flat()].sort();
  const files = Object.fromEntries(names.map((name) => [`d/${name}`, name]));
  const { page, call, tree, text, undo, put } = await open(t, { files, inWorker });
  const arm = () =>
    page.evaluate(
      async () =>
        void (await (await navigator.storage.getDirectory()).getFileHandle("armed", { create: true })),
    );
  const paths = async () => (await tree()).filter((path) => !path.endsWith("/"));

  for (const [tool, args] of [
    ["opfs.remove", { path: "d", recursive: true }],
    ["opfs.move", { from: "d", to: "e" }],
  ]) {
    const change = await call(tool, args);
    await arm();
    assert.equal((await undo(change.undo)).code, "TOOL_FAILED");
    await put("d/m", "later work");
    assert.equal((await undo(change.undo)).code, "CONFLICT");
    await call("opfs.remove", { path: "d/m" });
    assert.deepEqual(await undo(change.undo).then(({ path }) => path), "/d");
    assert.deepEqual(await paths(), Object.keys(files));
  }

  await arm();
  assert.equal((await call("opfs.move", { from: "d", to: "e" })).code, "TOOL_FAILED");
  const left = await paths();
  assert.deepEqual([...new Set(left.map((path) => path[0]))], ["d", "e"]);
  assert.deepEqual(left.map((path) => path.slice(2)).sort(), names);
  for (const path of left) assert.equal(await text(path), path.slice(2));
});

test("a name that Chromium uses for scratch files is refused, as its file would never be listed", async (t) => {
  const { call, tree } = await open(t, { files: { a: "a" } });
  assert.equal((await call("opfs.write_text", { path: "b.crswap", text: "b" })).code, "INVALID_ARGS");
  assert.equal((await call("opfs.move", { from: "a", to: "a.crswap" })).code, "INVALID_ARGS");
  assert.deepEqual(await tree(), ["a"]);
});
