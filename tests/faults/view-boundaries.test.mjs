// The limits past which the window only shows less: at each, just over it, and far over it, in a heap of 128 MB.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { openMarkdownPage } from "../view/markdown-page.mjs";
import { message, openStage } from "../view/stage.mjs";

const browser = await launchChromium({ args: ["--js-flags=--max-old-space-size=128"] });
after(() => browser.close());
const options = { timeout: 120_000 };
const around = (limit) => [limit, limit + 1, limit * 100];
const call = (output) => ["ToolCall", { id: "c", tool: "find", result: { id: "c", ok: true, output } }];

test("markdown past a limit keeps its words", options, async (t) => {
  const page = await openMarkdownPage(t, browser);
  for (const [limit, selector, write, counts] of [
    [16, "blockquote", (size) => `${"> ".repeat(size)}end`, [16, 16, 16]],
    [32, "em", (size) => `${"*a ".repeat(size)}end${" b*".repeat(size)}`, [32, 32, 32]],
    [4094, "code", (size) => `a \`${"x".repeat(size)}\` end`, [1, 0, 0]],
    [4093, "a", (size) => `[a](${"/".padEnd(size, "x")}) end`, [1, 0, 0]],
    [4100, "a", (size) => `${"https://shop.example/".padEnd(size, "x")} end`, [1, 0, 0]],
  ]) {
    const look = ([text, selector]) => {
      const root = render([text]);
      return root.textContent.includes("end") && root.querySelectorAll(selector).length;
    };
    const found = await Promise.all(
      around(limit).map((size) => page.evaluate(look, [write(size), selector])),
    );
    assert.deepEqual(found, counts, write(30));
  }
});

test("code is coloured up to 20,000 characters, and whole beyond", options, async (t) => {
  const codes = around(20_000).map((length) => `${"const a".padEnd(length - 1, "a")}\n`);
  const entities = codes.toReversed().map((code, index) => message(`m${index}`, `\`\`\`js\n${code}\`\`\``));
  const { log } = await openStage(t, browser, { entities });
  await log.locator("[part=token-kwd]").waitFor();
  const shown = await log
    .locator("code")
    .evaluateAll((all) => all.map((code) => [code.textContent.length, !!code.querySelector("[part]")]));
  assert.deepEqual(
    shown.toReversed(),
    codes.map(({ length }) => [length, length <= 20_000]),
  );
});

test("a tool card's details are cut at 20,000 characters", options, async (t) => {
  for (const length of around(20_000)) {
    const { log } = await openStage(t, browser, { entities: [call("x".repeat(length))] });
    await log.locator("summary").click();
    const shown = await log.locator("pre", { hasText: "xxx" }).textContent();
    assert.equal(shown, "x".repeat(20_000) + (length > 20_000 ? "…" : ""));
  }
});

test("an answer cites 50 sources, with titles of 200 characters", options, async (t) => {
  for (const length of around(50)) {
    const sources = Array.from({ length }, (_, index) => ({
      title: `${index}`.padEnd(200 + (index % 50) ** 2, "x"),
    }));
    const { log } = await openStage(t, browser, { entities: [call({ sources }), message("a", "Found.")] });
    await log.getByRole("group", { name: "Sources" }).getByRole("button").click();
    const titles = await log.locator("[part=source]").allTextContents();
    assert.deepEqual(
      titles.map(({ length }) => length),
      Array(50).fill(200),
    );
  }
});

test("the diagnostics keep 1,000 entries, and 2,000 characters of a string", options, async (t) => {
  const { page } = await openStage(t, browser, { open: false });
  const record = async ([count, length]) => {
    const run = (_, { diagnose }) => {
      for (let index = 0; index < count; index++) diagnose("note", `${index}`.padStart(length, "x"));
      return diagnostics.export();
    };
    overlay.registerTool({ name: "note", run });
    const diagnostics = (await ChatOverlay.load("devtools")).openDiagnostics(overlay);
    const { entries, dropped } = await overlay.tools.call("note");
    diagnostics.close();
    return [entries.length, entries.at(-1).number - dropped, entries.at(-1).detail.split("…")[0].length];
  };
  for (const sizes of [
    [1000, 2000],
    [1001, 2001],
    [3000, 300_000],
  ])
    assert.deepEqual(await page.evaluate(record, sizes), [1000, 1000, 2000]);
});
