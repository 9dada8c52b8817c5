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
  assert.equal(await button("Open chat").getAttribute("aria-description"), "New messages: 1");
  await button("Open chat").click();
  await until(async () => (await button("Open chat").getAttribute("aria-description")) === null);
});

const sources = [
  { title: "Returns", url: "https://shop.example/" },
  { path: "/a.md", line: 2 },
];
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
  cited: [
    ["ToolCall", { id: "t", tool: "a.b", args: {}, result: { id: "t", ok: true, output: { sources } } }],
    message("a", '```js\n// why\nconst a = new Map([[1, "b"]]).get(true);\n```'),
    message("o", "Hello, [here](/a) it is", "operator"),
    ["Run", { status: "idle", handoff: "joined" }],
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

/** What shows last in each scene. */
const settled = { empty: "suggestion", answer: "token-kwd", cited: "token-str", trouble: "approval" };

async function findings(page, context) {
  await page.evaluate(axe.source);
  const rules = { "target-size": { enabled: true } };
  const { violations } = await page.evaluate((args) => axe.run(...args), [context, { rules }]);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

for (const [colorScheme, layout, locale] of [
  ["light", "floating", "en"],
  ["dark", "floating", "en"],
  ["light", "side", "ar"],
  ["dark", "inline", "ja"],
]) {
  test(`axe finds nothing in the ${colorScheme} ${layout} panel, in ${locale}`, async (t) => {
    const { page } = await openStage(t, browser, {
      open: false,
      colorScheme,
      reducedMotion: "reduce",
      configure: (config) => config,
      argument: { locale, theme: { layout } },
    });
    await page.evaluate(() => overlay.open());
    await page.waitForFunction(() => overlay.getState().hydrated);
    for (const [name, entities] of Object.entries(scenes)) {
      await page.evaluate((entities) => relay.snapshot(entities), entities);
      await page.locator(`[part~=${settled[name]}]`).first().waitFor();
      assert.deepEqual(await findings(page, "chat-overlay-root"), [], name);
    }
  });
}

test("axe finds nothing in the diagnostics, light or dark", async (t) => {
  const { page, say } = await openStage(t, browser, { reducedMotion: "reduce" });
  await page.evaluate(async () => {
    (await ChatOverlay.load("devtools")).openDiagnostics(overlay);
    overlay.close();
  });
  await say("a", "Hello");
  await page.evaluate(() => overlay.tools.call("missing").catch(() => {}));
  const panel = page.getByRole("region", { name: "Chat diagnostics" });
  await panel.locator("summary").first().click();
  const host = await panel.evaluate((element) => element.getRootNode().host.localName);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    assert.deepEqual(await findings(page, host), [], colorScheme);
  }
});

for (const [zoom, width, height] of [
  [200, 640, 512],
  [400, 320, 256],
]) {
  test(`zoomed to ${zoom}%, nothing scrolls sideways and Tab reaches every control in view`, async (t) => {
    const { page, log, button, frames } = await openStage(t, browser, {
      viewport: { width, height },
      reducedMotion: "reduce",
      entities: [message("u", "long".repeat(60), "user"), ...scenes.trouble],
    });
    await button("Allow").waitFor();
    assert.ok(await log.evaluate((it) => it.scrollWidth === it.clientWidth && it.clientHeight > 100));
    await button("Close chat").focus();
    const reached = [];
    while (reached.at(-1) !== "Message" && reached.length < 30) {
      await page.keyboard.press("Tab");
      // Tab scrolls, and Jump to latest comes or goes with the next frame.
      await frames();
      const [name, inView] = await page.locator("[part=panel] :focus").evaluate((element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        const onTop = element.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
        return [element.ariaLabel ?? element.textContent, element.contains(onTop)];
      });
      assert.ok(inView, `${name} has the focus, but is hidden`);
      reached.push(name);
    }
    for (const name of ["Deny", "Allow", "Copy", "Retry", "Message"]) assert.ok(reached.includes(name), name);
  });
}
