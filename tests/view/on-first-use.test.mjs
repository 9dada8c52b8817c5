// What loads when a conversation first needs it: cards, sources and highlighting.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

const lazy = ({ requests }) => requests.flatMap((path) => /-(cards|highlight)-/.exec(path)?.[1] ?? []).sort();
const call = (id, tool, output, ok = true) => [
  "ToolCall",
  { id, tool, args: {}, result: { id, ok, output } },
];
const approval = ["ToolCall", { id: "p", tool: "a.b", args: {}, needsApproval: true }];

test("a plain conversation fetches neither cards nor highlighting, and prefetch fetches both", async (t) => {
  const { page, site, log } = await openStage(t, browser, { entities: [message("a", "```\nplain\n```")] });
  await log.getByText("plain").waitFor();
  assert.deepEqual(lazy(site), []);
  // Keeping files for offline use fetches every chunk, which would hide a missing import.
  await page.evaluate(() => Object.defineProperty(window, "caches", { value: undefined }));
  await page.evaluate(() => overlay.prefetch());
  assert.deepEqual(lazy(site), ["cards", "highlight"]);
});

test("text waits for the cards, so that both appear together", async (t) => {
  const { page, log, button, frames } = await openStage(t, browser);
  const requested = new Promise((resolve) => page.route(/-cards-/, resolve));
  // The wait has a limit, which a slow machine must not reach.
  await page.evaluate(() => {
    const schedule = setTimeout;
    window.setTimeout = (run, delay) => schedule(run, delay === 1000 ? 1e6 : delay);
  });
  await page.evaluate((entities) => relay.snapshot(entities), [approval, message("a", "After")]);
  const route = await requested;
  await frames();
  assert.equal(await log.textContent(), "");
  await route.continue();
  await log.getByText("After").waitFor();
  assert.ok(await button("Allow").isVisible());
});

test("if the cards cannot load, the text goes on and they can be tried again", async (t) => {
  const stage = await openStage(t, browser, { open: false, entities: [approval, message("a", "After")] });
  await stage.page.route(/-cards-/, (route) => route.abort(), { times: 1 });
  await stage.open();
  await stage.log.getByText("After").waitFor();
  await stage.button("Try again").click();
  await stage.button("Allow").waitFor({ timeout: 8000 });
});

test("a code block is coloured once it is whole, and its text stays text", async (t) => {
  const headers = { "content-security-policy": "require-trusted-types-for 'script'" };
  const { page, log, say, append } = await openStage(t, browser, { headers });
  const code = 'const tag = "<img src=x>"; // & more\n';
  await say("a", `\`\`\`TypeScript\n${code}`, "streaming");
  await append("a", "```\n```constructor\nconst b\n```\n");
  await log.locator("[part=token-str]", { hasText: "<img src=x>" }).waitFor();
  assert.deepEqual(await log.locator("code").allTextContents(), [code, "const b\n"]);
  assert.deepEqual(await log.locator("[part=token-kwd]").allTextContents(), ["const"]);
  assert.deepEqual(await page.evaluate(() => violations), []);
});

test("an answer cites what its tools found, once each, and links only to what is safe", async (t) => {
  const returns = { title: "Returns", url: "https://shop.example/returns" };
  const sources = [returns, returns, { title: "Script", url: "javascript:void 0" }, null, { title: 7 }];
  const { log } = await openStage(t, browser, {
    entities: [
      call("t", "help.search", { sources }),
      call("f", "help.search", { sources: [{ title: "Failed" }] }, false),
      message("r", "Hmm", "reasoning"),
      message("a", "Thirty days."),
      message("b", "Anything else?"),
    ],
  });
  const cited = log.getByRole("article").first().getByRole("group", { name: "Sources" });
  assert.equal(await cited.getByRole("link").getAttribute("href"), returns.url);
  assert.deepEqual(await log.locator("[part=source]").allTextContents(), ["Returnsshop.example", "Script"]);
});

test("a cited local file opens in the explorer, at its line", async (t) => {
  const matches = [..."abcdef"].map((name) => ({ path: `/notes/${name}.md`, line: 2, text: "TODO" }));
  const { page, button } = await openStage(t, browser, {
    html: '<div id="files" style="width:500px;height:500px"></div>',
    entities: [call("t", "wasm.run_task", { matches }), message("a", "Six.")],
  });
  await button("2 more").click();
  await page.keyboard.press("Enter");
  await page.getByText("This page cannot open /notes/e.md.").waitFor();
  await page.evaluate(async () => {
    const local = await ChatOverlay.load("local");
    await local.localFiles().write("/notes/e.md", "Title\nTODO: oil the hinge\n");
    await local.mountExplorer("#files", { locale: "de" });
  });
  await page.keyboard.press("Enter");
  const preview = page.getByRole("region", { name: "Vorschau" });
  await until(async () => (await preview.locator("mark").textContent()) === "TODO: oil the hinge\n");
});
