// The view on someone else's page: their styles, shortcuts, policies, scrolling and phones.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { isFocused, message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

const answer =
  "## Boots\n\n| a | b |\n|-|-:|\n| 1 | 2 |\n\n- [x] dry\n\n```js\nlet a;\n```\n\n[Returns](/returns)";
const entities = [message("u", "Hello", "user"), message("a", answer)];
const history = Array.from({ length: 30 }, (_, index) => message(`m${index}`, `Line ${index}`));
const distanceToEnd = (log) => log.evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop);

test("the page's global rules change nothing", async (t) => {
  const hostile = `<style>
    html { font-size: 40px } div:empty, :not(:defined) { display: none !important }
    body, body * { color: red !important; font: italic 30px/3 serif !important; letter-spacing: 4px !important;
      text-transform: uppercase !important; text-align: right !important; white-space: pre !important }
    body * { transform: scale(0.5) !important; opacity: 0.5 !important; margin: 30px !important }
    body *::before { content: "x" !important }</style>`;
  const looks = [];
  for (const html of ["", hostile]) {
    const { page } = await openStage(t, browser, { html, entities, reducedMotion: "reduce" });
    await page.getByText("Returns").waitFor();
    const measure = (elements) =>
      elements.map((element) => {
        const { font, color, letterSpacing, textTransform } = getComputedStyle(element);
        return [font, color, letterSpacing, textTransform, element.getBoundingClientRect().toJSON()];
      });
    looks.push(await page.locator("[part]").evaluateAll(measure));
  }
  assert.ok(looks[0].length > 20);
  assert.deepEqual(looks[1], looks[0]);
});

test("variables and parts restyle it, and a closed panel takes no clicks", async (t) => {
  const html = `<style>:root { --chat-offset-x: 50px; --chat-offset-y: 100px; --chat-z-index: 5; --chat-accent: #008000 }
    ::part(header) { background: #00f } #banner { position: fixed; z-index: 6; inset: 300px 0 auto }</style>
    <p id="banner">Cookies</p>`;
  const { page, button } = await openStage(t, browser, { html, entities });
  const background = (part) =>
    page.locator(`[part~=${part}]`).evaluate((el) => getComputedStyle(el).backgroundColor);
  const topmostAt = (x, y) => page.evaluate(([x, y]) => document.elementFromPoint(x, y).localName, [x, y]);
  assert.deepEqual(await button("Open chat").boundingBox(), { x: 894, y: 664, width: 56, height: 56 });
  assert.deepEqual(
    [await background("bubble"), await background("header")],
    ["rgb(0, 128, 0)", "rgb(0, 0, 255)"],
  );
  assert.deepEqual([await topmostAt(800, 322), await topmostAt(800, 450)], ["p", "chat-overlay-root"]);
  await button("Close chat").click();
  await until(async () => (await topmostAt(800, 450)) === "html");
});

test("unstyled keeps the markup working and drops the look", async (t) => {
  const { page, log, button } = await openStage(t, browser, {
    entities,
    configure: () => ({ theme: { unstyled: true } }),
  });
  await log.getByText("Hello").waitFor();
  assert.equal(
    await page.getByRole("dialog").evaluate((panel) => getComputedStyle(panel).position),
    "static",
  );
  await button("Close chat").click();
  await log.waitFor({ state: "hidden" });
});

test("it works inside a modal dialog, where Escape closes only the chat", async (t) => {
  const { page, log, input, open } = await openStage(t, browser, { html: "<dialog></dialog>", open: false });
  await page.evaluate(() => {
    document.querySelector("dialog").showModal();
    overlay.unmount();
    overlay.mount("dialog");
  });
  await open();
  await input.click();
  await page.keyboard.press("Escape");
  await log.waitFor({ state: "hidden" });
  assert.equal(await page.evaluate(() => document.querySelector("dialog").open), true);
});

test("a strict CSP with Trusted Types sees no violation", async (t) => {
  const policy =
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; require-trusted-types-for 'script'";
  const { page, log } = await openStage(t, browser, {
    entities,
    headers: { "content-security-policy": policy },
  });
  await log.getByText("Returns").waitFor();
  assert.equal(await page.getByRole("dialog").evaluate((panel) => getComputedStyle(panel).position), "fixed");
  assert.equal(await page.locator("[style], style").count(), 0);
  assert.deepEqual(await page.evaluate(() => violations), []);
});

test("typing does not trigger the page's shortcuts", async (t) => {
  const html = `<script>window.keys = [];
    for (const type of ["keydown", "keypress", "keyup"]) for (const capture of [true, false])
      document.addEventListener(type, (event) => event.key.length === 1 && keys.push(event.key), capture);</script>`;
  const { page, input, log } = await openStage(t, browser, { html });
  await page.keyboard.type("s/? k");
  assert.equal(await input.inputValue(), "s/? k");
  assert.deepEqual(await page.evaluate(() => keys), []);
  await page.mouse.click(10, 10);
  await page.keyboard.type("s");
  assert.ok((await page.evaluate(() => keys)).includes("s"));
  assert.ok(await log.isVisible());
});

test("Enter and Escape belong to an input method while it composes", async (t) => {
  const { page, input, frames } = await openStage(t, browser);
  await input.fill("とうきょう");
  for (const key of ["Enter", "Escape"]) {
    await input.dispatchEvent("keydown", { key, isComposing: true });
    await input.dispatchEvent("keydown", { key, keyCode: 229 });
  }
  await frames();
  assert.equal(await input.inputValue(), "とうきょう");
  assert.equal(await page.evaluate(() => overlay.getState().open), true);
  await input.dispatchEvent("keydown", { key: "Enter" });
  assert.equal(await input.inputValue(), "");
});

test("it follows a stream until the reader scrolls up, then stays still, and never scrolls the page", async (t) => {
  const { page, log, button, say, append } = await openStage(t, browser, {
    html: "<style>body { height: 5000px }</style>",
    entities: history,
  });
  await say("a", "Start", "streaming");
  await append("a", "\n\nMore".repeat(20));
  await log.getByText("More").last().waitFor();
  await until(async () => (await distanceToEnd(log)) < 2);

  await log.hover();
  await page.mouse.wheel(0, -900);
  await button("Jump to latest").waitFor();
  await until(async () => (await distanceToEnd(log)) > 895);
  const position = async () => Math.round((await log.getByText("Line 20").boundingBox()).y);
  const before = await position();
  await append("a", `${"\n\nMore".repeat(20)}\n\nLast`);
  await say("m0", "Grown\n\n".repeat(10));
  await log.getByText("Last").waitFor();
  await log.getByText("Grown").last().waitFor();
  assert.ok(Math.abs((await position()) - before) <= 1);

  await button("Jump to latest").click();
  await until(async () => (await distanceToEnd(log)) < 2);
  await page.mouse.wheel(0, 500);
  await append("a", "\n\nAfter");
  await log.getByText("After").waitFor();
  await until(async () => (await distanceToEnd(log)) < 2);
  assert.equal(await page.evaluate(() => scrollY), 0);
});

test("Jump to latest hands the focus to the conversation when scrolling makes it go", async (t) => {
  const { page, log, button } = await openStage(t, browser, { entities: history });
  await log.getByText("Line 20").waitFor();
  await until(async () => (await distanceToEnd(log)) < 2);
  await log.hover();
  await page.mouse.wheel(0, -300);
  await button("Jump to latest").focus();
  await page.mouse.wheel(0, 1000);
  await button("Jump to latest").waitFor({ state: "hidden" });
  assert.ok(await isFocused(log));
});

test("when the page replaces its body and mounts again, the draft and the place at the end are kept", async (t) => {
  const { page, log, input, button } = await openStage(t, browser, {
    entities: history,
    reducedMotion: "reduce",
  });
  await input.fill("Half a thought");
  await page.evaluate(() => {
    document.body = document.createElement("body");
    ChatOverlay.mount({ transport: relay.transport });
  });
  assert.equal(await button("Open chat").count(), 1);
  assert.equal(await input.inputValue(), "Half a thought");
  await until(async () => (await distanceToEnd(log)) < 2);
});

test("a long history opens at its end, with every message in the page", async (t) => {
  const entities = Array.from({ length: 2000 }, (_, index) => message(`m${index}`, `Line ${index}`));
  const { log } = await openStage(t, browser, { entities });
  await until(async () => (await log.locator("p").count()) === 2000);
  await until(async () => (await distanceToEnd(log)) < 2);
});

test("on a phone it fills the visual viewport, keeps Tab inside and does not zoom on focus", async (t) => {
  const viewport = { width: 360, height: 740 };
  const { page, input, button } = await openStage(t, browser, {
    viewport,
    isMobile: true,
    hasTouch: true,
    reducedMotion: "reduce",
  });
  const panel = page.getByRole("dialog");
  assert.deepEqual(await panel.boundingBox(), { x: 0, y: 0, ...viewport });
  assert.equal(await isFocused(input), false, "opening does not raise the keyboard");
  assert.equal(await input.evaluate((element) => getComputedStyle(element).fontSize), "16px");

  // No emulator raises a keyboard, so the page reports what a phone would.
  await page.evaluate(() => {
    Object.defineProperties(visualViewport, { height: { value: 400 }, offsetTop: { value: 120 } });
    visualViewport.dispatchEvent(new Event("resize"));
  });
  assert.deepEqual(await panel.boundingBox(), { x: 0, y: 120, width: 360, height: 400 });
  await input.press("Tab");
  assert.ok(await isFocused(button("Close chat")));
});
