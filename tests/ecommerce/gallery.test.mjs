import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, before, test } from "node:test";
import { launchChromium, openPage } from "../support/browser.mjs";
import { startDemo } from "../support/demo.mjs";
import { until } from "../support/until.mjs";

const axe = createRequire(import.meta.url)("axe-core");

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

async function violations(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"] }),
  );
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

for (const colorScheme of ["light", "dark"]) {
  test(`the gallery has all twelve widgets in four states, accessible in ${colorScheme} on a small phone`, async (t) => {
    const demo = await startDemo(t);
    const viewport = { width: 340, height: 700 };
    const page = await openPage(t, browser, { colorScheme, viewport, reducedMotion: "reduce" });
    await page.goto(`${demo.origin}/gallery`);
    const count = (selector) => page.locator(selector).count();
    await until(async () => (await count(".shop")) === 12, 60_000);
    // Its stream moves the page, and axe needs it still.
    await page.locator("#packing-list [data-status=streaming]").getByText("Lantern").waitFor();
    assert.equal(await count(".shop-loading"), 12);
    assert.equal(await page.getByText("INVALID_WIDGET").count(), 13);
    assert.equal(await page.getByText("UNKNOWN_WIDGET").count(), 13);
    const overflowing = await page
      .locator(".shop.chat-card")
      .evaluateAll((cards) =>
        cards.filter((card) => card.scrollWidth > card.clientWidth).map((card) => card.textContent),
      );
    assert.deepEqual(overflowing, []);
    const clipped = await page
      .locator("[part~=panel]")
      .evaluateAll((panels) =>
        panels.filter((panel) => panel.offsetHeight < panel.querySelector("[part~=page]").offsetHeight),
      );
    assert.equal(clipped.length, 0);
    assert.deepEqual(await violations(page), []);
    assert.deepEqual(page.problems, []);
  });
}

test("a size is picked and added with the keyboard alone", async (t) => {
  const demo = await startDemo(t);
  const page = await openPage(t, browser);
  await page.goto(`${demo.origin}/gallery`);
  await until(async () => (await page.locator(".shop").count()) === 12, 60_000);
  const picker = page.locator("#variant-picker");
  await picker.getByRole("radio", { name: "Clay" }).focus();
  for (const key of ["ArrowRight", "Tab", "ArrowRight", "Tab", "Enter"]) await page.keyboard.press(key);
  await picker.getByText("Sent to the shop.").waitFor();
  assert.deepEqual(await picker.locator("legend").allTextContents(), ["Colour Fjord", "Size S"]);
  assert.equal(await picker.locator("button:focus").textContent(), "Sent");
});

test("the gallery's direct widget fills in a word at a time", async (t) => {
  const demo = await startDemo(t);
  const page = await openPage(t, browser);
  await page.goto(`${demo.origin}/gallery`);
  const streaming = page.locator("#packing-list [data-status=streaming]");
  await streaming.getByText("Lantern").waitFor({ timeout: 60_000 });
  await streaming.evaluate((card) => {
    window.seen = new Set();
    new MutationObserver(() => seen.add(card.textContent)).observe(card, { childList: true, subtree: true });
  });
  await page.getByRole("button", { name: "Stream it again" }).click();
  await page.waitForFunction(() => seen.size > 3 && [...seen].at(-1).endsWith("Lantern"));
  const steps = await page.evaluate(() => [...seen]);
  for (const step of steps) assert.ok(steps.at(-1).startsWith(step), step);
  assert.deepEqual(page.problems, []);
});
