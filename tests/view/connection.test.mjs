// What the user sees when the real relay is away or says no, and when the runtime cannot load.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

async function openWithRelay(t, limits = "") {
  const stage = await openStage(t, browser, { open: false });
  const config = `[limits]\n${limits}\n[profiles.default]\nprovider = "scripted"\n`;
  const relay = await startRelay(t, { config, origins: [stage.site.origin] });
  await stage.page.evaluate((relay) => {
    overlay.destroy();
    window.overlay = ChatOverlay.mount({ relay });
  }, relay.url);
  await stage.open();
  return { ...stage, relay };
}

test("while the relay is away, messages wait in view and can be cancelled", async (t) => {
  const { page, log, relay } = await openWithRelay(t);
  await relay.kill();
  await page.getByText("Reconnecting…").waitFor();
  await page.keyboard.type("Keep this\nDrop this\n");
  const dropped = log.locator("[part~=pending]", { hasText: "Drop this" });
  await dropped.getByText("Waiting to send").waitFor();
  await dropped.getByRole("button", { name: "Cancel" }).click();
  await dropped.waitFor({ state: "detached" });

  await relay.start();
  await log.getByRole("article", { name: "Assistant" }).waitFor();
  assert.deepEqual(await log.locator("[part~=bubble]").allTextContents(), ["Keep this"]);
  assert.equal(await page.getByText("Reconnecting…").count(), 0);
});

test("a message over the rate limit says when it will be sent", async (t) => {
  const { page, log } = await openWithRelay(t, "messages_per_minute = 1");
  await page.keyboard.type("One\nTwo\n");
  await log.getByText(/This one will be sent at \d+:\d\d/).waitFor();
});

test("signed out, it says so and keeps the draft", async (t) => {
  const { page, input, button } = await openStage(t, browser, {
    open: false,
    configure: () => ({
      transport: undefined,
      relay: `${location.origin}/assistant`,
      token: () => Promise.reject(new Error("No session")),
    }),
  });
  await button("Open chat").click();
  await page.getByText("You are signed out").waitFor();
  await input.fill("My question");
  await input.press("Enter");
  assert.equal(await input.inputValue(), "My question");
  assert.ok(await button("Send").isDisabled());
});

test("if the runtime cannot load, it offers the contact link, returns the message and can try again", async (t) => {
  const { page, input, button } = await openStage(t, browser, {
    open: false,
    configure: () => ({ theme: { contactUrl: "mailto:help@shop.example" } }),
  });
  let fail;
  const failing = new Promise((resolve) => {
    fail = resolve;
  });
  await page.route("**/*.wasm*", (route) => failing.then(() => route.abort()));
  await button("Open chat").click();
  await input.fill("Anyone there?");
  await input.press("Enter");
  fail();
  const contact = page.getByRole("link", { name: "Contact us" });
  assert.equal(await contact.getAttribute("href"), "mailto:help@shop.example");
  await until(async () => (await input.inputValue()) === "Anyone there?");

  await page.unrouteAll();
  await button("Try again").click();
  await page.getByText("Online").waitFor();
});

test("a message that cannot enter the outbox goes back into the box", async (t) => {
  const configure = () => ({ context: { page: JSON.parse("[".repeat(200) + "]".repeat(200)) } });
  const { page, input } = await openStage(t, browser, { configure });
  await input.fill("A long question");
  await input.press("Enter");
  await page.getByText("Not sent").waitFor();
  assert.equal(await input.inputValue(), "A long question");
});
