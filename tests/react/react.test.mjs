import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, before, describe, test } from "node:test";
import { launchChromium, say } from "../support/browser.mjs";
import { startRelay } from "../support/relay.mjs";
import { isFocused } from "../view/stage.mjs";
import { bundle, bundleForBrowser, openStage } from "./stage.mjs";

const rules = ["size", "double"]
  .map(
    (tool) => `[[rule]]\npattern = "${tool}"\n[[rule.step]]\n[[rule.step.call]]\ntool = "page.${tool}"
      [[rule.step]]\ntext = "It is {{ result.value }}."\n`,
  )
  .join("");
const offer = (id, price, status = "ready") => ({
  id,
  widget: "shop.offer",
  version: "1",
  status,
  props: { price },
});
const answer = (id, content, status = "complete") => ({ id, role: "assistant", content, status });
const styleOf = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

for (const version of [18, 19]) {
  describe(`React ${version}`, () => {
    let files;
    before(async () => {
      files = await bundleForBrowser(version);
    });

    async function openChat(t, scene) {
      const stage = await openStage(t, browser, files);
      await stage.show(scene);
      await stage.button("Open chat").click();
      await stage.hydrated();
      return stage;
    }

    test("under StrictMode an inline config keeps one socket and the draft, and tools see the newest state", async (t) => {
      const { page, site, show, input, hydrated } = await openStage(t, browser, files);
      assert.match(await page.evaluate(() => reactVersion), new RegExp(`^${version}\\.`));
      const relay = await startRelay(t, {
        origins: [site.origin],
        config: '[profiles.default]\nprovider = "scripted"\nscript = "rules.toml"\n',
        files: { "rules.toml": `pace_ms = 0\n${rules}` },
      });
      const sockets = [];
      page.on("websocket", (socket) => sockets.push(socket));
      await show("Inline", { relay: relay.url });
      await page.getByRole("button", { name: "Open chat" }).click();
      await hydrated();
      await input.fill("Half a thought");
      await page.evaluate(() => setSize(42));
      await page.getByRole("heading", { name: "Size 42" }).waitFor();
      assert.equal(await input.inputValue(), "Half a thought");
      assert.ok(await isFocused(input));
      await say(page, "size");
      await page.getByRole("log").getByText("It is 42.").waitFor();
      await say(page, "double");
      await page.getByRole("log").getByText("It is 84.").waitFor();

      await input.fill("Still here");
      await page.evaluate(() => setSize(46));
      await page.getByRole("heading", { name: "Big boots" }).waitFor();
      assert.equal(await input.inputValue(), "Still here");
      assert.equal(
        await page.evaluate(() => overlay.tools.call("page.size").catch(({ code }) => code)),
        "UNKNOWN_TOOL",
      );
      assert.equal(sockets.length, 1);
      assert.deepEqual(await page.evaluate(() => counts), { "set up": 1 });

      await Promise.all([sockets[0].waitForEvent("close"), page.evaluate(() => root.unmount())]);
      assert.deepEqual(await page.evaluate(() => counts), { "set up": 1, "torn down": 1 });
      assert.equal(await page.locator("chat-overlay-root").count(), 0);
    });

    test("another app gets another overlay, with the page's tools", async (t) => {
      const { page, button } = await openChat(t, "Inline");
      await page.evaluate(() => {
        window.first = overlay;
        setApp("support");
      });
      await page.waitForFunction(() => overlay !== first && counts["torn down"] === 1);
      assert.deepEqual(await page.evaluate(() => overlay.tools.call("page.size")), { value: 40 });
      assert.equal(await button("Open chat").count(), 1);
    });

    if (version === 19) {
      test("a hidden tree gives up its overlay, and has one again when it is back", async (t) => {
        const { page, input, hydrated } = await openChat(t, "Hideable");
        await input.fill("Half a thought");
        await page.evaluate(() => setMode("hidden"));
        await page.waitForFunction(() => counts["torn down"] === 1);
        await page.evaluate(() => setMode("visible"));
        await page.waitForFunction(() => counts["set up"] === 2 && overlay.getState().open);
        await hydrated();
        await page.getByText("Online").waitFor();
        assert.equal(await input.inputValue(), "Half a thought");
        assert.deepEqual(await page.evaluate(() => overlay.tools.call("page.size")), { value: 40 });
      });
    }

    test("a widget has the host's context, styles and events, and keeps its state", async (t) => {
      const { page, emit, button } = await openChat(t, "Inline");
      await emit("widget.upsert", offer("w", 1, "streaming"));
      await page.getByText("Pricing…").waitFor();
      await emit("widget.upsert", offer("w", 120));
      const card = page.getByText("Size 40: 120 EUR");
      assert.equal(await styleOf(card, "color"), "rgb(200, 0, 80)");
      assert.ok(await card.evaluate((element) => element.parentNode.assignedSlot.closest('[role="log"]')));
      assert.equal(await page.getByText("Pricing…").count(), 0);
      await button("Likes 0").press("Enter");
      assert.equal(await page.evaluate(() => counts.key), 1);
      await emit("widget.upsert", offer("w", 99));
      await page.evaluate(() => setSize(41));
      await page.getByText("Size 41: 99 EUR").waitFor();
      assert.ok(await isFocused(button("Likes 1")));
      await button("Take").click();
      await page.waitForFunction(() => relay.commands.some(({ payload }) => payload.action === "take"));

      const cleanUps = await page.evaluate(() => counts["offer cleaned up"] ?? 0);
      await emit("widget.complete", { id: "w", status: "removed" });
      await page.waitForFunction((before) => counts["offer cleaned up"] === before + 1, cleanUps);
      assert.equal(await page.locator("[slot]").count(), 0);
    });

    test("a widget that throws falls back alone, and is reported", async (t) => {
      const { page, emit, complaints } = await openChat(t, "Inline");
      await emit("widget.upsert", offer("good", 5));
      await emit("widget.upsert", offer("bad", 6));
      await page.getByText("6 EUR").waitFor();
      await emit("widget.upsert", offer("bad", -1));
      await page.getByText("No offer: RENDER_FAILED").waitFor();
      assert.ok(await page.getByText("5 EUR").isVisible());
      assert.match(await page.evaluate(() => `${overlay.getState().errors}`), /No such price/);
      await emit("widget.upsert", offer("bad", 7));
      await page.getByText("7 EUR").waitFor();
      complaints.length = 0;
    });

    test("a panel composed of the parts keeps its focus, keys and unread mark", async (t) => {
      const { page, emit, input, button } = await openChat(t, "Composed");
      await page.getByText("Free returns").waitFor();
      await input.and(page.locator(":focus")).waitFor();
      await button("Any boots?").click();
      await page.waitForFunction(() => relay.commands.some(({ payload }) => payload.text === "Any boots?"));
      await emit("widget.upsert", offer("w", 120));
      await page.getByText("Offer: 120 CHF").waitFor();
      assert.equal(await page.getByRole("log").count(), 1);
      await input.press("Escape");
      await page.getByText("The chat is closed").waitFor();
      await button("Open chat").and(page.locator(":focus")).waitFor();
      await emit("message.upsert", answer("a", "Two pairs."));
      await page.locator('.launcher[data-unread="1"]').waitFor();
      await button("Open chat").click();
      await input.and(page.locator(":focus")).waitFor();
    });

    test("a composed panel lists conversations, and on a phone keeps Tab inside", async (t) => {
      const { page, site, show, input, button } = await openStage(t, browser, files);
      const config = '[profiles.default]\nprovider = "scripted"\nscript = "rules.toml"';
      const relay = await startRelay(t, { config, origins: [site.origin], files: { "rules.toml": rules } });
      await page.setViewportSize({ width: 360, height: 640 });
      await show("Composed", { relay: relay.url });
      await say(page, "Winter boots");
      await page.getByRole("log").getByRole("article").first().waitFor();
      const reaches = async (from, key, to) => {
        await from.press(key);
        assert.ok(await isFocused(to), key);
      };
      await page.waitForFunction(() => overlay.getState().status === "idle");
      await reaches(input, "Tab", button("Conversations"));
      await reaches(button("Conversations"), "Shift+Tab", input);

      await button("New conversation").click();
      await button("Conversations").click();
      await reaches(button("Delete Winter boots"), "Tab", button("Conversations"));
      await reaches(button("Conversations"), "Shift+Tab", button("Delete Winter boots"));
      assert.ok(await page.getByText("Free returns").isHidden());
      await page.getByRole("button", { name: /^Winter boots/ }).click();
      await page.getByRole("log").getByText("Winter boots").first().waitFor();
    });

    test("the parts work in the page's own layout and styles", async (t) => {
      const { page, show, emit, input, button, hydrated } = await openStage(t, browser, files);
      await show("InPage");
      await hydrated();
      await emit("message.upsert", answer("a", "**Two** pairs."));
      const log = page.getByRole("log");
      await log.locator("strong").waitFor();
      assert.equal((await log.boundingBox()).height, 300);
      assert.equal(await styleOf(log, "backgroundColor"), "rgb(1, 2, 3)");
      await input.fill("Thanks");
      await input.press("Enter");
      await page.waitForFunction(() => relay.commands.some(({ payload }) => payload.text === "Thanks"));
      await button("Ask us").click();
      await page.getByRole("button", { name: "Ask us", expanded: true }).waitFor();
    });

    test("in the host's own list only the streaming message renders again", async (t) => {
      const { page, show, emit, button } = await openStage(t, browser, files);
      await show("OwnList");
      await page.waitForFunction(() => window.overlay?.hydrate().then(() => true));
      await emit("message.upsert", answer("old", "Earlier."));
      await emit("widget.upsert", offer("w", 120));
      await emit("message.upsert", answer("new", "One", "streaming"));
      await page.getByText("Offer: 120 GBP").waitFor();
      await page.evaluate(() => {
        window.counts = {};
      });
      for (const textPatch of [" two", " three"]) await emit("message.patch", { id: "new", textPatch });
      await page.getByText("One two three").waitFor();
      assert.deepEqual(await page.evaluate(() => Object.keys(counts)), ["new"]);

      await emit("tool.request", { id: "c", tool: "take", purpose: "action", widgetId: "w", action: "take" });
      await button("Taken").waitFor();
      await page.evaluate(() => root.unmount());
      await page.evaluate(() => overlay.hydrate());
    });

    test("what a server renders hydrates without a warning, also when the chat was left open", async (t) => {
      const source = `import { renderToString } from "react-dom/server";
        import { Composed, Inline } from "./scenes.jsx";
        export const render = () => (renderToString(<Inline />), renderToString(<Composed />));`;
      const built = await bundle(version, source, { platform: "node", format: "cjs" });
      const module = { exports: {} };
      new Function("module", "require", built["/stdin.js"])(module, createRequire(import.meta.url));
      const warn = t.mock.method(console, "error");
      const markup = module.exports.render();
      assert.match(markup, /The chat is closed/);
      assert.equal(warn.mock.callCount(), 0);
      assert.equal(globalThis.counts, undefined, "a server sets nothing up");

      const { page, show, button, input } = await openStage(t, browser, files, markup);
      await show("Composed");
      await button("Open chat").click();
      await input.waitFor();
      await page.reload();
      await show("Composed");
      await page.getByText("The chat is open").waitFor();
      await input.waitFor();
    });
  });
}
