import assert from "node:assert/strict";
import { test } from "node:test";
import { localPages } from "./page.mjs";

const open = localPages();

test("the model replaces only a file that it has read whole and that has not changed", async (t) => {
  const { call, put, text } = await open(t, { files: { a: "first draft" } });
  const replace = async ({ version }) =>
    (await call("opfs.write_text", { path: "a", text: "new", version })).code;

  assert.equal(await replace({}), "CONFLICT");
  assert.equal(await replace(await call("opfs.read_text", { path: "a", max_bytes: 5 })), "CONFLICT");
  assert.equal(await replace(await call("opfs.read_text", { path: "a", offset: 5 })), "CONFLICT");
  assert.equal(
    await replace(await call("opfs.write_text", { path: "a", text: "", append: true })),
    "CONFLICT",
  );
  assert.equal(
    await replace(await call("opfs.edit_text", { path: "a", old_text: "ft", new_text: "ft" })),
    "CONFLICT",
  );
  const stale = await call("opfs.read_text", { path: "a" });
  await put("a", "other draft");
  assert.equal(await replace(stale), "CONFLICT");
  assert.equal(await text("a"), "other draft");

  assert.equal(await replace(await call("opfs.read_text", { path: "a" })), undefined);
  assert.equal(await text("a"), "new");
  assert.equal((await call("opfs.write_text", { path: "a", text: "é" }, "host")).bytes_written, 2);
  assert.equal(await text("a"), "é");
});

test("an edit or an append keeps the file's encoding, line ends and other bytes", async (t) => {
  const formats = [
    [(text) => Buffer.from(`\ufeff${text}`)],
    [(text) => Buffer.from(`\ufeff${text}`, "utf16le")],
    [(text) => Buffer.from(text, "latin1"), "windows-1252"],
  ];
  const { call, put, bytes } = await open(t);
  for (const [save, encoding] of formats) {
    await put("a", save("café\r\none\r\ntwo\r\n"));
    await call("opfs.edit_text", { path: "a", old_text: "one\ntwo", new_text: "é\n2", encoding });
    await call("opfs.write_text", { path: "a", text: "end\n", append: true, encoding });
    assert.deepEqual(await bytes("a"), save("café\r\né\r\n2\r\nend\r\n"));
  }
  assert.equal((await call("opfs.edit_text", { path: "a", old_text: "2", new_text: "3" })).code, "NOT_TEXT");
});

test("moves and removals refuse what would lose files", async (t) => {
  const { call, tree } = await open(t, { files: { "d/a": "a", b: "b" } });
  const refusals = [
    ["opfs.move", { from: "b", to: "d/a" }, "CONFLICT"],
    ["opfs.move", { from: "d", to: "d/inner" }, "INVALID_ARGS"],
    ["opfs.move", { from: "missing", to: "c" }, "NOT_FOUND"],
    ["opfs.remove", { path: "d" }, "INVALID_ARGS"],
    ["opfs.remove", { path: "/", recursive: true }, "INVALID_ARGS"],
    ["opfs.write_text", { path: "d", text: "" }, "INVALID_ARGS"],
    ["opfs.write_text", { path: "b/c", text: "" }, "CONFLICT"],
  ];
  for (const [tool, args, code] of refusals)
    assert.equal((await call(tool, args)).code, code, JSON.stringify(args));
  assert.deepEqual(await tree(), ["b", "d/", "d/a"]);
});

test("every kind of change is announced to other tabs, and can be undone from one", async (t) => {
  const { call, tree, text, newTab } = await open(t, { files: { "d/e/a": "one" } });
  const other = await newTab();
  await other.page.evaluate(() => {
    window.heard = [];
    files.onChange((change) => heard.push(change));
  });
  const changes = [
    await call("opfs.write_text", { path: "d/new", text: "x" }),
    await call("opfs.edit_text", { path: "d/e/a", old_text: "one", new_text: "two" }),
    await call("opfs.move", { from: "d", to: "moved" }),
    await call("opfs.remove", { path: "moved/e", recursive: true }),
  ];
  assert.deepEqual(await tree(), ["moved/", "moved/new"]);
  await other.page.waitForFunction(() => heard.length === 4);
  assert.deepEqual(await other.page.evaluate(() => heard), [
    { kind: "write", path: "/d/new" },
    { kind: "write", path: "/d/e/a" },
    { kind: "move", path: "/moved", from: "/d" },
    { kind: "remove", path: "/moved/e" },
  ]);

  for (const { undo } of changes.reverse()) assert.equal((await other.undo(undo)).code, undefined);
  assert.deepEqual(await tree(), ["d/", "d/e/", "d/e/a"]);
  assert.equal(await text("d/e/a"), "one");
  assert.equal((await other.undo(changes[0].undo)).code, "CONFLICT");
});

test("undo never discards later work", async (t) => {
  const { call, put, text, undo } = await open(t, { files: { a: "one", b: "b" } });
  const changes = [
    await call("opfs.write_text", { path: "a", text: "!", append: true }),
    await call("opfs.remove", { path: "b" }),
    await call("opfs.write_text", { path: "c", text: "c" }),
  ];
  for (const change of changes) {
    await put(change.path.slice(1), "mine");
    assert.equal((await undo(change.undo)).code, "CONFLICT");
    assert.equal(await text(change.path.slice(1)), "mine");
  }
});

test("the user's own files go in and out byte for byte", async (t) => {
  const { page } = await open(t);
  const outcome = await page.evaluate(async () => {
    const bytes = Uint8Array.from({ length: 9_000_000 }, (_, index) => index % 251);
    await files.write("in/data.bin", bytes);
    const again = await files.write("in/data.bin", "x").catch(({ code }) => code);
    await files.undo((await files.write("in/data.bin", "x", { overwrite: true })).undo);
    const read = new Uint8Array(await (await files.read("in/data.bin")).arrayBuffer());
    const { usage, quota } = await files.status();
    return [
      again,
      read.length,
      read.every((byte, index) => byte === bytes[index]),
      usage > 9e6 && quota > usage,
    ];
  });
  assert.deepEqual(outcome, ["CONFLICT", 9_000_000, true, true]);
});

test("a change's card shows its diff as text before it is made, and Undo afterwards", async (t) => {
  const { page, call, text } = await open(t, { files: { a: "keep\nold\n" } });
  const args = { path: "a", old_text: "old", new_text: "<img src=/leak>" };
  const shown = async () => [
    await page.locator("del").textContent(),
    await page.locator("ins").textContent(),
  ];

  await page.evaluate(() => {
    const fill = (phrase, values) =>
      (phrase.other ?? phrase).replace(/\{(\w+)\}/g, (_, name) => values[name]);
    window.wording = { locale: "en", strings: (_, english) => english, fill };
  });
  await page.evaluate(
    (args) => tools.find(({ name }) => name === "opfs.edit_text").preview(document.body, args, wording),
    args,
  );
  assert.deepEqual(await shown(), ["−old", "+<img src=/leak>"]);
  assert.equal(await text("a"), "keep\nold\n");

  const output = await call("opfs.edit_text", args);
  const render = () =>
    page.evaluate(
      (output) =>
        tools
          .find(({ name }) => name === "opfs.edit_text")
          .renderResult(document.body, { result: { output } }, undefined, wording),
      output,
    );
  await render();
  assert.deepEqual(await shown(), ["−old", "+<img src=/leak>"]);
  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByText("Undone.").waitFor();
  assert.equal(await text("a"), "keep\nold\n");
  await render();
  assert.equal(await page.getByRole("button").count(), 0);
});
