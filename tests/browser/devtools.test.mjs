import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { startScriptedRelay } from "../packaging/consumer.mjs";
import { dist, launchChromium, openPage, say, startSite } from "../support/browser.mjs";

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

async function openPanel(t, options = {}) {
  const site = await startSite(t, { folder: join(dist, "cdn") });
  site.pages["/"] = '<!doctype html><body><script src="/chat-overlay.js"></script>';
  const relay = await startScriptedRelay(t, site.origin);
  const page = await openPage(t, browser);
  await page.goto(site.origin);
  await page.evaluate(
    async ([relay, options]) => {
      const input = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
      const run = ({ text }) => ({ total: text.length, place: "page" });
      ChatOverlay.defineTool("letters.count", { input, readOnly: true, run });
      ChatOverlay.defineWidget("letters.total", { schema: { type: "object" }, render() {} });
      ChatOverlay.defineTool("note", {
        run({ details }, { diagnose }) {
          for (const detail of details) diagnose("note", detail);
        },
      });
      ChatOverlay.defineTool("diary", { visibility: "local_only", run: () => "s3cret" });
      window.overlay = ChatOverlay.mount({ relay });
      window.diagnostics = (await ChatOverlay.load("devtools")).openDiagnostics(overlay, options);
    },
    [relay.url, options],
  );
  const panel = page.getByRole("region", { name: "Chat diagnostics" });
  const note = (details) => page.evaluate((details) => overlay.tools.call("note", { details }), details);
  return { page, panel, note, rows: panel.locator("summary") };
}

async function converse(page) {
  await say(page, "count mountains");
  await page.getByRole("log").locator("strong", { hasText: "counted" }).waitFor();
}

test("the panel shows frames, commands, capabilities, timed tools and modules, and filters them", async (t) => {
  const { page, panel, rows } = await openPanel(t);
  await converse(page);
  const expected = [/frame\s*snapshot/, /command\s*chat\.submit/, /session\.capabilities/, /tool\.request/];
  for (const hasText of [
    ...expected,
    /tool\.result\s*letters\.count.*\d+ ms/,
    /module\s*sdk\s*bytes: \d+.*exports.*\d+ ms/,
  ]) {
    await rows.filter({ hasText }).first().waitFor();
  }

  await panel.getByRole("button", { name: "Commands" }).click();
  assert.equal(await rows.filter({ hasText: /frame\s*snapshot/ }).count(), 0);
  await panel.getByRole("searchbox", { name: "Filter" }).fill("MOUNTAINS");
  await rows.filter({ hasText: "chat.submit" }).click();
  for (const row of await rows.allTextContents()) assert.doesNotMatch(row, /capabilities/);
  assert.match(await panel.locator("pre").textContent(), /"text": "count mountains"/);
  assert.deepEqual(page.problems, []);
});

test("arguments that break a schema are listed as a problem", async (t) => {
  const { page, panel, rows } = await openPanel(t);
  await page.evaluate(() => overlay.tools.call("letters.count", { text: 7 }).catch(() => {}));
  await panel.getByRole("button", { name: "Problems" }).click();
  await rows
    .filter({ hasText: /letters\.count.*text/ })
    .first()
    .waitFor();
});

test("the export holds the conversation's frames but no secret", async (t) => {
  const { page, panel, note } = await openPanel(t);
  await converse(page);
  const stored = await page.evaluate(() => Object.values(localStorage).join());
  const [visitorToken] = /eyJ[\w.-]+/.exec(stored);
  await note([
    { apiKey: "s3cret", url: "https://a.example/?access_token=s3cret", said: `It is ${visitorToken}` },
  ]);
  assert.equal(await page.evaluate(() => overlay.tools.call("diary", {})), "s3cret");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    panel.getByRole("button", { name: "Export JSON" }).click(),
  ]);
  const text = await readFile(await download.path(), "utf8");
  assert.ok(JSON.parse(text).entries.some(({ kind }) => kind === "frame"));
  assert.match(text, /It is \[hidden\]/);
  assert.ok(!text.includes("s3cret") && !text.includes(visitorToken));
});

test("the log is bounded in entries and in their size, and markup stays text", async (t) => {
  const { page, panel, note, rows } = await openPanel(t, { limit: 20 });
  const huge = { text: "x".repeat(1e6), list: Array(1e4).fill("item") };
  await note([...Array(500).keys(), huge, { name: "<img src=x>" }]);
  await rows.filter({ hasText: "<img src=x>" }).first().waitFor();
  const report = await page.evaluate(() => diagnostics.export());
  assert.equal(report.entries.length, 20);
  assert.ok(report.dropped > 480);
  assert.ok(JSON.stringify(report).length < 60_000);
  assert.equal(await rows.count(), 20);
  assert.equal(await panel.locator("img").count(), 0);
});

test("closing the panel stops the recording", async (t) => {
  const { page, panel, note } = await openPanel(t);
  await panel.getByRole("button", { name: "Close diagnostics" }).click();
  await note(["late"]);
  assert.equal(await panel.count(), 0);
  assert.doesNotMatch(JSON.stringify(await page.evaluate(() => diagnostics.export())), /late/);
});
