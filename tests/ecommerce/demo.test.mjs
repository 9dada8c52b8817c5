import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launchChromium, openPage, say } from "../support/browser.mjs";
import { startDemo } from "../support/demo.mjs";
import { until } from "../support/until.mjs";
import { ask, settled, turn } from "./storefront.mjs";

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

async function openShop(t, path = "/") {
  const demo = await startDemo(t);
  const page = await openPage(t, browser);
  await page.goto(demo.origin + path);
  await page.getByRole("button", { name: "Open chat" }).click();
  await page.getByRole("textbox", { name: "Message" }).waitFor();
  const badge = (count) => page.locator("#cart-count").getByText(`${count}`, { exact: true }).waitFor();
  return { demo, page, badge, log: page.getByRole("log") };
}

const timeline = (page) =>
  page.evaluate(() => {
    const { timeline, messages, widgets, toolCalls, suggestions } = ChatOverlay.instance.getState();
    return { timeline, messages, widgets, toolCalls, suggestions };
  });

async function assertReloadChangesNothing(page) {
  await settled(page);
  const state = await timeline(page);
  const cards = () => page.locator(".shop").allTextContents();
  await until(async () => (await cards()).length === Object.keys(state.widgets).length);
  const shown = await cards();
  await page.reload();
  await settled(page);
  assert.deepEqual(await timeline(page), state);
  await until(async () => (await cards()).length === shown.length);
  assert.deepEqual(await cards(), shown);
}

test("a shopper goes from a question to the checkout, and a reload at any step changes nothing", async (t) => {
  const { page, log, badge } = await openShop(t);
  const chip = (name) =>
    turn(page, () => page.locator("chat-overlay-root").getByRole("button", { name }).click());

  await turn(page, () => say(page, "I need waterproof hiking boots"));
  assert.equal(await log.getByRole("region", { name: "3 matches" }).getByRole("listitem").count(), 3);
  await assertReloadChangesNothing(page);

  await chip("Compare them");
  await log.getByRole("row", { name: "Weight 620 g 480 g 810 g" }).waitFor();
  await assertReloadChangesNothing(page);

  await chip("Choose: Moraine Boot");
  await log.getByRole("radio", { name: "Clay" }).check();
  await log.getByRole("radio", { name: "42" }).check();
  await log.getByText("Only 3 left").waitFor();
  await page.waitForFunction(() => ChatOverlay.instance.getState().context.selection?.variantId);
  await assertReloadChangesNothing(page);

  await chip("Build a kit around it");
  await log.getByText("+$201.00").waitFor();
  await assertReloadChangesNothing(page);
  await badge(0);

  await log.getByRole("button", { name: "Accept" }).click();
  await badge(3);
  await log.getByText("Accepted. Your cart is updated.", { exact: true }).waitFor();
  await assertReloadChangesNothing(page);
  await badge(3);

  await chip("Do you have a coupon?");
  await log.getByRole("button", { name: "Apply" }).click();
  await log.getByText("You save $20.10.").waitFor();
  await assertReloadChangesNothing(page);

  await chip("Check out");
  await assertReloadChangesNothing(page);
  await log.getByRole("button", { name: "Continue to checkout" }).click();
  await page.waitForURL("**/checkout");
  assert.equal(await page.locator("#total").textContent(), "$180.90");
  await page.locator("main").getByText("Clay / 42").waitFor();
  await page.getByRole("button", { name: "Open chat" }).click();
  await log.getByText("Checkout opened.").waitFor();
  await assertReloadChangesNothing(page);

  await page.getByRole("button", { name: "Place demo order" }).press("Enter");
  await page.waitForURL("**/order");
  await badge(0);
  await ask(page, "Where is my order?");
  await log.getByRole("heading", { name: /^Order NF-\d{5}$/ }).waitFor();
});

test("a double click on yesterday's card adds once, at today's price and stock", async (t) => {
  const { demo, page, log, badge } = await openShop(t);
  await ask(page, "Tell me about the Wisp");
  const catalog = await readFile(new URL("../../demo/data/catalog.toml", import.meta.url), "utf8");
  const today = join(demo.folder, "today.toml");
  await writeFile(today, catalog.replace(/(id = "wisp-14".*?price =) 4900(.*?stock =) 4/s, "$1 5250$2 1"));
  await demo.restart(["--catalog", today]);
  await page.reload();

  await log.getByRole("button", { name: "Add to cart" }).dblclick();
  await log.getByText("Wisp 14 now costs $52.50, not $49.00.").waitFor();
  await badge(1);
  await assertReloadChangesNothing(page);
  const { toolCalls } = await timeline(page);
  assert.equal(Object.values(toolCalls).filter(({ purpose }) => purpose === "action").length, 1);

  await log.getByRole("button", { name: "Add another" }).click();
  await log.getByText("No more of this is in stock.").waitFor();
  await badge(1);
});

test("the scripted guide answers everyday questions with the fitting widget", async (t) => {
  const { page, log } = await openShop(t, "/products/squall-shell");
  const questions = [
    ["Tell me about this", "product-card", "Three layers"],
    ["How does this fit?", "size-fit-guide", "Chest, cm"],
    ["Add this to my cart", "variant-picker", "Choose size"],
    ["Can I return boots?", "policy-card", "60 days"],
    ["a warm jacket under $200", "product-carousel", "Thicket Puffer"],
    ["What do you recommend?", "product-carousel", "Rambler 22"],
    ["Compare the tents", "compare-table", "Freestanding"],
    ["Ridgeline vs Mesa", "compare-table", "Dry trails"],
    ["Do you have the code SUMMIT20?", "coupon-card", "$500"],
    ["Show my cart", "cart-preview", "Your cart is empty."],
    ["I want to talk to a person", "human-handoff", "Ask for a person"],
  ];
  for (const [question, widget, words] of questions) {
    await ask(page, question);
    const { timeline: order, widgets } = await timeline(page);
    assert.equal(
      widgets[order.findLast(({ kind }) => kind === "widget").id].widget,
      `commerce.${widget}`,
      question,
    );
    await log.locator(".shop").last().getByText(words).waitFor();
  }
  await log.getByRole("button", { name: "Ask for a person" }).click();
  await log.getByText("This demo has no staff.").waitFor();
  await ask(page, "Do you sell pianos?");
  await log.getByText("here is what I do well").waitFor();
});

test("the shop's own forms fill the cart, and its page follows the assistant's changes", async (t) => {
  const { page, log, badge } = await openShop(t, "/products/spring-bottle");
  await page.locator("main").getByRole("button", { name: "Add to cart" }).press("Enter");
  await page.waitForURL("**/cart");
  assert.equal(await page.locator("#total").textContent(), "$35.95");
  await ask(page, "Remove the bottle");
  await log.getByRole("button", { name: "Accept" }).click();
  await page.getByRole("heading", { name: "Your cart is empty" }).waitFor();
  await badge(0);
});
