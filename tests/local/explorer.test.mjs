import assert from "node:assert/strict";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { startSite } from "../support/browser.mjs";
import { modelFolder } from "../support/embedding-model.mjs";
import { localPages } from "./page.mjs";

// Without a UTF-8 locale, Chromium cannot open a file on disk whose name has an accent.
const openPage = localPages({ env: { PATH: process.env.PATH, LANG: "C.UTF-8" } });
const sample = {
  "notes/today.md": "# Today\n\nTODO: mend the bicycle tyre\n",
  "notes/old/10.md": "ten",
  "notes/old/9.md": "nine",
  "readme.txt": "<img src=/leak onerror=alert(1)> Pay the invoice",
  "blob.bin": "\0\x01\x02",
};

/** Adds a policy under which an inline style, an image or an HTML string is a violation. */
function mountUnderStrictPolicy(options) {
  window.violations = [];
  document.addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective));
  const content = "style-src 'none'; img-src 'none'; require-trusted-types-for 'script'";
  document.head.append(
    Object.assign(document.createElement("meta"), { httpEquiv: "Content-Security-Policy", content }),
  );
  document.body.style.height = "600px";
  return local.mountExplorer("body", options).then((explorer) => {
    window.explorer = explorer;
  });
}

async function open(t, { explorer = {}, files = sample, ...options } = {}) {
  const tab = await openPage(t, { files, ...options });
  const { page } = tab;
  const loadedBefore = tab.cdn.requests.length;
  await page.evaluate(mountUnderStrictPolicy, explorer);
  return {
    ...tab,
    loadedByMount: tab.cdn.requests.slice(loadedBefore),
    item: (name) => page.getByRole("treeitem").filter({ has: page.getByText(name, { exact: true }) }),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    names: () => page.getByRole("treeitem").locator("bdi").allTextContents(),
    shows: (text) => page.getByText(text).waitFor(),
  };
}

async function folderOnDisk(t, files) {
  const folder = await mkdtemp(join(tmpdir(), "import-"));
  t.after(() => rm(folder, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  return folder;
}

test("it loads on demand, and the keyboard alone walks the tree and opens a file", async (t) => {
  const { page, item, names, shows, loadedByMount } = await open(t);
  assert.ok(loadedByMount.some((path) => /explorer/.test(path)));
  assert.deepEqual(await names(), ["notes", "blob.bin", "readme.txt"]);
  await page.getByRole("button", { name: "Meaning" }).press("Tab");
  const keys = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await keys("ArrowRight");
  await item("old").waitFor();
  await keys("ArrowRight", "Enter");
  await item("9.md").waitFor();
  assert.deepEqual(await names(), ["notes", "old", "9.md", "10.md", "today.md", "blob.bin", "readme.txt"]);
  await keys("t", "Enter");
  await shows("mend the bicycle");
  await keys("ArrowLeft", "ArrowLeft");
  assert.deepEqual(await names(), ["notes", "blob.bin", "readme.txt"]);
});

test("markup stays text, pictures are drawn and binaries say why not, under a strict policy", async (t) => {
  const { page, item, shows } = await open(t);
  await item("readme.txt").click();
  await shows("<img src=/leak");
  await item("blob.bin").click();
  await shows(/No preview.*binary/i);
  await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(3, 2);
    canvas.getContext("2d");
    await files.write("<b>.png", await canvas.convertToBlob());
  });
  await item("<b>.png").click();
  assert.equal(await page.getByRole("img", { name: "<b>.png" }).getAttribute("width"), "3");
  assert.deepEqual(await page.evaluate(() => violations), []);
});

test("the tree and the preview follow changes from another tab", async (t) => {
  const { item, shows, newTab } = await open(t);
  const other = await newTab();
  await item("readme.txt").click();
  await other.call("opfs.write_text", { path: "readme.txt", text: " and the rent", append: true });
  await shows("and the rent");
  await other.call("opfs.move", { from: "readme.txt", to: "bills.txt" });
  await item("bills.txt").waitFor();
  await shows("Select a file");
  assert.equal(await item("readme.txt").count(), 0);
});

test("a long folder and a long file are shown a part at a time", async (t) => {
  const { page, item, names, press, shows } = await open(t, {
    files: { "a.txt": `${"line\n".repeat(20_000)}the end` },
  });
  await item("a.txt").click();
  await press("Show more");
  await shows("the end");
  await page.evaluate(async () => {
    await Promise.all(Array.from({ length: 205 }, (_, n) => opfs.put(`n${100 + n}`, "")));
    await files.write("z", "");
  });
  await item("Show more").click();
  await item("z").waitFor();
  assert.equal((await names()).length, 207);
});

test("search finds text as it is typed and meaning on Enter, and opens the line", async (t) => {
  const hub = await startSite(t, { folder: await modelFolder() });
  const { page, press, item } = await open(t, { explorer: { model: { url: hub.origin, quantized: true } } });
  const box = page.getByRole("searchbox");
  await box.fill("todo");
  await page.getByRole("button", { name: "/notes/today.md:3" }).click();
  assert.match(
    await page.getByRole("region", { name: "Preview" }).locator("mark").innerText(),
    /^TODO: mend/,
  );
  await box.press("Escape");
  assert.equal(await item("today.md").getAttribute("aria-selected"), "true");

  await press("Meaning");
  await box.fill("repair a flat wheel");
  assert.deepEqual(hub.requests, []);
  await box.press("Enter");
  assert.match(
    await page.getByRole("listitem").first().innerText({ timeout: 90_000 }),
    /^\/notes\/today\.md:1/,
  );
});

test("importing over a file asks first: skip, keep both or replace", async (t) => {
  const { page, press, shows, text, item } = await open(t);
  const pick = async (...names) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Import files")]);
    await chooser.setFiles(
      names.map((name) => ({ name, mimeType: "text/plain", buffer: Buffer.from("new") })),
    );
  };
  await pick("readme.txt", "fresh.txt");
  await shows("1 file already exists");
  await page.keyboard.press("Escape");
  await shows("Imported 1 file, skipped 1.");
  await pick("readme.txt");
  await press("Keep both");
  await item("readme (2).txt").waitFor();
  assert.deepEqual([await text("readme.txt"), await text("readme (2).txt")], [sample["readme.txt"], "new"]);
  await pick("readme.txt");
  await press("Replace");
  await shows("Imported 1 file.");
  assert.equal(await text("readme.txt"), "new");
});

test("a folder is imported whole, by the picker or by a drop on a folder", async (t) => {
  const { page, press, shows, text, item } = await open(t);
  const disk = await folderOnDisk(t, { "trip/a.md": "a", "trip/day 1/é.md": "b", "loose.txt": "c" });
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Import a folder")]);
  await chooser.setFiles(join(disk, "trip"));
  await shows("Imported 2 files.");
  assert.equal(await text("trip/day 1/é.md"), "b");

  const { x, y } = await item("notes").boundingBox();
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: [join(disk, "trip"), join(disk, "loose.txt")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", { type, x: x + 50, y: y + 10, data });
  }
  await shows("Imported 3 files.");
  assert.deepEqual([await text("notes/trip/day 1/é.md"), await text("notes/loose.txt")], ["b", "c"]);
});

test("download gives the exact bytes; delete asks, keeps the focus in the tree and can be undone", async (t) => {
  const { page, item, press, tree, text } = await open(t);
  await item("blob.bin").click();
  const [download] = await Promise.all([page.waitForEvent("download"), press("Download")]);
  assert.deepEqual(
    [download.suggestedFilename(), await readFile(await download.path(), "latin1")],
    ["blob.bin", sample["blob.bin"]],
  );

  await item("notes").press("Delete");
  await press("Cancel");
  assert.ok((await tree()).includes("notes/today.md"));
  await item("notes").press("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await item("notes").waitFor({ state: "detached" });
  assert.deepEqual(await tree(), ["blob.bin", "readme.txt"]);
  assert.ok(await item("blob.bin").evaluate((row) => row.matches(":focus")));
  await press("Undo");
  await item("notes").waitFor();
  assert.equal(await text("notes/old/9.md"), "nine");
});

test("it has no accessibility violations, in light or dark", async (t) => {
  const { page, item, shows } = await open(t);
  await page.evaluate(() => explorer.reveal("notes/today.md"));
  await item("today.md").click();
  await shows("mend the bicycle");
  await page.evaluate(axe.source);
  for (const [colorScheme, query] of [
    ["light", ""],
    ["dark", ""],
    ["dark", "todo"],
    ["light", "todo"],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.getByRole("searchbox").fill(query);
    if (query) await shows("1 result");
    const { violations } = await page.evaluate(() =>
      axe.run("chat-overlay-files", { rules: { region: { enabled: false } } }),
    );
    assert.deepEqual(
      violations.map(({ id, nodes }) => [id, nodes[0].html]),
      [],
    );
  }
});

test("without OPFS it says so", async (t) => {
  const { page } = await open(t, { files: {}, inPage: () => delete StorageManager.prototype.getDirectory });
  assert.match(await page.getByRole("status").innerText(), /no file storage/);
});
