// Keyboard, screen readers and contrast.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { launchChromium } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { isFocused, message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

test("focus moves into the chat and back to whatever opened it", async (t) => {
  const html = '<button onclick="overlay.open()">Help</button>';
  const { page, input, button } = await openStage(t, browser, { html, open: false });
  for (const opener of [button("Open chat"), button("Help")]) {
    await opener.press("Enter");
    await until(() => isFocused(input));
    assert.equal(await button("Open chat").getAttribute("aria-expanded"), "true");
    await page.keyboard.press("Escape");
    await until(() => isFocused(opener));
  }
});

test("a finished answer is announced once; history and tokens are not", async (t) => {
  const html =
    "<script>window.heard = []; Element.prototype.ariaNotify = (text) => heard.push(text)</script>";
  const { page, log, say, append, frames } = await openStage(t, browser, {
    html,
    entities: [message("old", "Old")],
  });
  await say("a", "**Two** boots", "streaming");
  await append("a", " fit");
  await log.getByText("boots fit").waitFor();
  assert.equal(await log.getAttribute("aria-live"), "off");
  assert.deepEqual(await page.evaluate(() => heard), []);
  for (let repeat = 0; repeat < 2; repeat++) {
    await say("a", "**Two** boots fit");
    await frames();
  }
  assert.deepEqual(await page.evaluate(() => heard), ["Two boots fit"]);
});

test("an answer that ends while the chat is closed marks the launcher and reaches a live region", async (t) => {
  const html = "<script>delete Element.prototype.ariaNotify</script>";
  const { page, log, button, say } = await openStage(t, browser, { html });
  await button("Close chat").click();
  await log.waitFor({ state: "hidden" });
  await say("a", "Found it");
  await page.locator("[aria-live=polite]").getByText("Found it").waitFor({ state: "attached" });
  assert.equal(await button("Open chat").getAttribute("aria-description"), "New message");
  await button("Open chat").click();
  await until(async () => (await button("Open chat").getAttribute("aria-description")) === null);
});

const scenes = {
  empty: [["Suggestions", { suggestions: ["Find boots"] }]],
  answer: [
    message("u", "Hello", "user"),
    message("r", "Hmm", "reasoning"),
    message(
      "a",
      "## Boots\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n- [x] dry\n\n> `a` [link](/a)\n\n```js\nlet a;\n```",
    ),
  ],
  trouble: [
    [
      "ToolCall",
      { id: "t", tool: "a.b", args: {}, result: { id: "t", ok: false, error: { code: "TIMEOUT" } } },
    ],
    ["ToolCall", { id: "p", tool: "a.b", args: { path: "/a" }, needsApproval: true, consent: "files" }],
    ["Widget", { id: "w", widget: "unknown", version: "1", status: "ready", props: {} }],
    message("a", "Half", "assistant", "failed"),
    ["Run", { status: "error", error: { code: "PROVIDER_ERROR", message: "down" } }],
  ],
};

for (const colorScheme of ["light", "dark"]) {
  test(`axe finds nothing in the ${colorScheme} panel`, async (t) => {
    for (const [name, entities] of Object.entries(scenes)) {
      const { page, frames } = await openStage(t, browser, {
        colorScheme,
        entities,
        reducedMotion: "reduce",
      });
      await frames();
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => axe.run("chat-overlay-root"));
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}: ${id}: ${html}`));
      assert.deepEqual(found, []);
    }
  });
}
