// The demo's notes app, served by the demo with its scripted model, in three browsers.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { buildNotes } from "../../demo/notes/build.mjs";
import { dist, launchChromium, startSite } from "../support/browser.mjs";
import { startDemo } from "../support/demo.mjs";
import { hubFolder, modelFolder } from "../support/embedding-model.mjs";
import { firefoxProgram, launchFirefox } from "../support/firefox.mjs";
import { until } from "../support/until.mjs";
import { hasWebKit, openWebKitPage } from "../support/webkit.mjs";

let chromium;
before(async () => {
  await buildNotes({ dist });
  chromium = await launchChromium();
});
after(() => chromium.close());

/** Runs in the page, so that every driver can use it. `disk` goes around the app, straight to OPFS. */
function addProbes() {
  const find = (selector) => [
    ...(document.querySelector("chat-overlay-root")?.shadowRoot.querySelectorAll(selector) ?? []),
  ];
  const locate = async (path, create) => {
    let folder = await navigator.storage.getDirectory();
    const names = `assistant${path}`.split("/");
    for (const name of names.slice(0, -1)) folder = await folder.getDirectoryHandle(name);
    return folder.getFileHandle(names.at(-1), { create });
  };
  window.chat = {
    texts: (selector) => find(`[role=log] ${selector}`).map((node) => node.textContent.trim()),
    transcript: () => find("[role=log]")[0]?.textContent ?? "",
    press(name) {
      const button = find("button").find((it) => (it.getAttribute("aria-label") ?? it.textContent) === name);
      button?.click();
      return !!button;
    },
    send(text) {
      const [box] = find("textarea");
      if (!box) return false;
      box.value = text;
      box.dispatchEvent(new Event("input", { bubbles: true }));
      box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true, cancelable: true }));
      return box.value === "";
    },
  };
  window.disk = {
    read: (path) =>
      locate(path)
        .then(async (file) => (await file.getFile()).text())
        .catch(() => null),
    async write(path, text) {
      const stream = await (await locate(path, true)).createWritable();
      await stream.write(text);
      await stream.close();
    },
  };
}

async function visit(page, demo) {
  await page.goto(`${demo.origin}/notes/`);
  await page.evaluate(addProbes);
  const patiently = (run, argument) => until(() => page.evaluate(run, argument), 60_000);
  const app = {
    page,
    demo,
    press: (name) => patiently((name) => chat.press(name), name),
    send: (text) => patiently((text) => chat.send(text), text),
    says: (text) =>
      patiently((text) => chat.transcript().includes(text), text).catch(async () => {
        assert.fail(`"${text}" is not in: ${await page.evaluate(() => chat.transcript())}`);
      }),
    shows: (text) => patiently((text) => document.body.textContent.includes(text), text),
    read: (path) => page.evaluate((path) => disk.read(path), path),
    write: (path, text) => page.evaluate((args) => disk.write(...args), [path, text]),
  };
  return app;
}

async function openInChromium(t) {
  const context = await chromium.newContext();
  t.after(() => context.close());
  const app = await visit(await context.newPage(), await startDemo(t));
  await app.shows("Sow two rows");
  return app;
}

async function playPrompts({ page, press, send, says, shows, read, write }) {
  const renders = (selector, text) =>
    until(() => page.evaluate(([selector, text]) => chat.texts(selector).includes(text), [selector, text]));
  await shows("Sow two rows");
  await write("/notes/today.md", "# Jobs\n\n- Sharpen the café's knives.\n- Rest\n");
  await write("/notes/planted-by-test.md", "\nTODO: oil the hinge");
  await press("Open chat");

  await send("Browse OPFS /notes");
  await press("Allow");
  await renders("li", "planted-by-test.md, 20 bytes");

  await send("Search my local project for TODOs.");
  await renders("li", "/notes/planted-by-test.md:2 TODO: oil the hinge");
  await says("/project/src/watering.py:8");

  await send("Read /notes/today.md");
  await renders("blockquote li", "Sharpen the café's knives.");

  await send("Write /notes/output.md");
  await says("Index of /notes/");
  assert.equal(await read("/notes/output.md"), null);
  await press("Allow");
  await says("bytes to /notes/output.md");
  assert.match(await read("/notes/output.md"), /^- planted-by-test\.md$/m);

  await send("Save a summary of this conversation.");
  await press("Allow");
  await says("I added the summary");
  assert.match(await read("/notes/summary.md"), /- Browse OPFS \/notes\n.*- Write \/notes\/output\.md\n/s);
}

test("the five prompts work on real files in Chromium", async (t) => {
  await playPrompts(await openInChromium(t));
});

test("the five prompts work on real files in Firefox", {
  skip: !firefoxProgram && "no Firefox",
}, async (t) => {
  const browser = await launchFirefox(t);
  await playPrompts(await visit(await browser.newPage(), await startDemo(t)));
});

test("chat works in WebKit, which has no OPFS", { skip: !hasWebKit && "no WebKitWebDriver" }, async (t) => {
  const { press, send, says, shows } = await visit(await openWebKitPage(t), await startDemo(t));
  await shows("Notes need file storage");
  await press("Open chat");
  await send("Browse OPFS /notes");
  await says("I cannot reach any notes here");
});

test("the editor shows the assistant's write at once, and a denied one changes nothing", async (t) => {
  const { press, send, says, shows, read } = await openInChromium(t);
  const before = await read("/notes/today.md");
  await press("Open chat");
  await send("Write /notes/today.md: A day of rest");
  await press("Allow");
  await says("Sow two rows");
  await press("Deny");
  await says("Nothing was written");
  assert.equal(await read("/notes/today.md"), before);

  await send("Write /notes/today.md: A day of work");
  await press("Allow");
  await shows("A day of work");
});

test("the editor saves as the user types, keeps line ends, and never overwrites another's change unasked", async (t) => {
  const { page, read, write } = await openInChromium(t);
  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  const source = page.getByRole("textbox", { name: "Note text" });
  const holds = (path, text) => until(async () => (await read(path)) === text);
  await page.getByRole("checkbox", { name: "Sow two rows" }).check();
  // A read that the save overtakes gives null.
  await until(async () => (await read("/notes/today.md"))?.includes("- [x] Sow two rows"));

  await write("/notes/ideas.md", "one\r\n");
  await page.getByRole("treeitem", { name: "ideas.md" }).click();
  await page.getByRole("article").getByText("one", { exact: true }).waitFor();
  await click("Edit");
  await source.fill("one\ntwo\n");
  await holds("/notes/ideas.md", "one\r\ntwo\r\n");

  // Typed first and saved after, or the editor could rightly take up their text in between.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await source.fill("mine");
  await write("/notes/ideas.md", "theirs");
  await page.clock.resume();
  await page.getByText("changed elsewhere").waitFor();
  assert.equal(await read("/notes/ideas.md"), "theirs");
  await click("Keep my version");
  await holds("/notes/ideas.md", "mine");

  await click("New note");
  await until(async () => (await source.inputValue()) === "");
  await source.fill("fresh");
  await page.getByRole("textbox", { name: "File name" }).fill("plans");
  await page.keyboard.press("Enter");
  await holds("/notes/plans.md", "fresh");
  await page.getByRole("treeitem", { name: "plans.md", selected: true }).waitFor();
});

test("offline, the app reloads with its conversation, searches and saves, and sends later", async (t) => {
  const first = await openInChromium(t);
  const { page, demo } = first;
  const hub = await startSite(t, { folder: await modelFolder() });
  await page.context().route(`${hubFolder}/**`, (route) => {
    const location = route.request().url().replace(hubFolder, hub.origin);
    return route.fulfill({ status: 302, headers: { location, "access-control-allow-origin": "*" } });
  });
  await first.shows("Ready for offline use");
  await first.press("Open chat");
  await first.send("Find notes about baking bread");
  await first.press("Allow");
  await first.says("/notes/recipes/sourdough.md:");

  hub.close();
  await demo.stop();
  const { send, says, read } = await visit(page, demo);
  await says("Find notes about baking bread");
  await send("Read /notes/ideas.md");
  await page.getByRole("searchbox").fill("causeway");
  await page.getByRole("button", { name: "/notes/coast-trip.md:18" }).waitFor();
  await page.getByRole("searchbox").fill("insomnia");
  await page.getByRole("button", { name: "Meaning" }).click();
  await page.getByRole("button", { name: "/notes/ideas.md:7" }).click({ timeout: 90_000 });
  await page.getByRole("article").getByText("Sleep better").waitFor();
  await page.getByRole("button", { name: "Edit", exact: true }).click();
  await page.getByRole("textbox", { name: "Note text" }).fill("Written with no network");
  await until(async () => (await read("/notes/ideas.md")) === "Written with no network");

  await demo.restart();
  await says("Written with no network");
});

test("the page has no accessibility violations, and opens the diagnostics", async (t) => {
  const { page } = await openInChromium(t);
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => axe.run({ exclude: ["chat-overlay-root"] }));
    assert.deepEqual(
      violations.map(({ id, nodes }) => [id, nodes[0].html]),
      [],
    );
  }
  await page.getByRole("button", { name: "Diagnostics" }).click();
  await page.getByRole("button", { name: "Export JSON" }).waitFor();
});
