// The floating, side-panel and inline layouts, on a desktop and on a phone.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { isFocused, message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

const configure = (config) => config;
const phone = { viewport: { width: 360, height: 640 }, reducedMotion: "reduce" };
const box = (page, selector = "[part=panel]") => page.locator(selector).boundingBox();

test("a side panel docks, has the page make room, and gives room and focus back", async (t) => {
  const argument = { theme: { layout: "side" } };
  const { page, button } = await openStage(t, browser, { configure, argument });
  assert.deepEqual(await box(page), { x: 592, y: 0, width: 408, height: 820 });
  assert.equal((await box(page, "html")).width, 592);
  await page.keyboard.press("Escape");
  await until(() => isFocused(button("Open chat")));
  assert.equal((await box(page, "html")).width, 1000);
  await page.keyboard.press("Enter");
  await button("Close chat").waitFor();
  await page.evaluate(() => overlay.destroy());
  assert.equal((await box(page, "html")).width, 1000);
});

test("on a phone a side panel fills the screen, and makes way for a link to the site", async (t) => {
  const { page, log } = await openStage(t, browser, {
    ...phone,
    configure,
    argument: { theme: { layout: "side", position: "bottom-left" } },
    entities: [message("a", "[Boots](/#boots)")],
  });
  assert.deepEqual(await box(page), { x: 0, y: 0, width: 360, height: 640 });
  await log.getByRole("link").click();
  await log.waitFor({ state: "hidden" });
});

test("an inline chat fills its element at once, stays open and leaves the focus alone", async (t) => {
  const { page, log, input, command } = await openStage(t, browser, {
    ...phone,
    open: false,
    html: '<div id="help" style="width:300px;height:450px"></div>',
    configure,
    argument: { el: "#help", theme: { layout: "inline" } },
    entities: [message("a", "Earlier")],
  });
  await log.getByText("Earlier").waitFor();
  assert.deepEqual(await box(page), await box(page, "#help"));
  assert.equal(await page.getByRole("button", { name: /(Open|Close) chat/ }).count(), 0);
  assert.equal(await isFocused(input), false);
  await input.press("Escape");
  await input.fill("Hello");
  await input.press("Enter");
  assert.equal((await command("chat.submit")).payload.text, "Hello");
});

test("an inline chat is usable in an element that has no height", async (t) => {
  const argument = { theme: { layout: "inline" } };
  const { page, log } = await openStage(t, browser, { open: false, configure, argument });
  await log.waitFor();
  assert.ok((await box(page, "[role=log]")).height > 350);
});

test("the launcher counts the answers that end while the chat is closed", async (t) => {
  const { log, button, say } = await openStage(t, browser);
  await button("Close chat").click();
  await log.waitFor({ state: "hidden" });
  await say("a", "One");
  await say("b", "Two", "complete", "operator");
  await say("c", "Three", "streaming");
  const badge = () => button("Open chat").evaluate((it) => getComputedStyle(it, "::after").content);
  await until(async () => (await badge()) === '"2"');
  await button("Open chat").click();
  await until(async () => (await badge()) === "none");
});

test("a handoff says where it stands, and a person's messages are labelled", async (t) => {
  const { page, log, emit, say } = await openStage(t, browser, {
    entities: [["Run", { status: "idle", handoff: "requested" }]],
  });
  await page.getByText("A person has been asked to join.").waitFor();
  await emit("status.set", { status: "idle", handoff: "joined" });
  await say("o", "Hello", "complete", "operator");
  await page.getByText("A person has joined").waitFor();
  await log.locator("[part~=operator]", { hasText: "Support teamHello" }).waitFor();
  await emit("status.set", { status: "idle", handoff: "none" });
  await page.locator("[part=handoff]").waitFor({ state: "detached" });
});

test("the relay's welcome shows unless the page has its own", async (t) => {
  const entities = [["Suggestions", { suggestions: [], welcome: "From the relay" }]];
  for (const welcome of [undefined, "From the page"]) {
    const { page } = await openStage(t, browser, { entities, configure, argument: { theme: { welcome } } });
    await page.getByText(welcome ?? "From the relay").waitFor();
  }
});
