// A bare page with the preset on a real relay, whose model shows the widget that a message names.

import { join } from "node:path";
import { samples } from "../../demo/public/samples.js";
import { dist, openPage, startSite } from "../support/browser.mjs";
import { startRelay } from "../support/relay.mjs";

const rule = (name) => `
[[rule]]
pattern = '^${name}(?: (?<id>\\S+))?(?: (?<variant>\\S+))?(?: (?<quantity>\\S+))?$'
[[rule.step]]
[[rule.step.call]]
tool = "show_commerce.${name}"
[rule.step.call.arguments]
id = "{{ match.id or 'any' }}"
query = "{{ match.id or 'any' }}"
topic = "any"
ids = ["any"]
items = [{ id = "{{ match.id or 'any' }}", variantId = "{{ match.variant or '' }}", quantity = "{{ (match.quantity or 1) | int }}" }]
`;

/** `options(ecommerce, data)` runs in the page, on every load, and returns the preset's options. */
export async function openStorefront(t, browser, { options, data, pages, lang = "en-US", config = {} }) {
  const site = await startSite(t, { folder: join(dist, "cdn"), pages });
  const relay = await startRelay(t, {
    origins: [site.origin],
    files: { "rules.toml": `pace_ms = 0\n${Object.keys(samples).map(rule).join("")}` },
    config: '[profiles.default]\nprovider = "scripted"\nscript = "rules.toml"\n',
  });
  site.pages["/"] = `<!doctype html><html lang="${lang}"><title>Shop</title><body>
    <script src="/chat-overlay.js"></script><script type="module" src="/install.js"></script>`;
  site.pages["/install.js"] = `
    const ecommerce = await ChatOverlay.load("ecommerce");
    const preset = ecommerce.ecommercePreset((${options})(ecommerce, ${JSON.stringify(data)}));
    ChatOverlay.mount({ ...preset, ...${JSON.stringify({ ...config, relay: relay.url })} }).open();`;
  const page = await openPage(t, browser);
  await page.goto(site.origin);
  return { site, page, log: page.getByRole("log") };
}

/** Options under which each widget resolves to the props that `data` has for it. */
export const fixedProps = (_, data) => ({
  resolve: Object.fromEntries(Object.entries(data).map(([name, props]) => [name, () => props])),
});

const isSettled = (count) => {
  const state = window.ChatOverlay?.instance?.getState();
  if (!state?.hydrated || state.outbox.length > 0 || !["idle", "error"].includes(state.status)) return false;
  // The user's message arrives a frame before the status that says that it is being answered.
  if (state.messages[state.timeline.at(-1)?.id]?.role === "user") return false;
  const asked = Object.values(state.messages).filter(({ role }) => role === "user").length;
  return asked >= count && Object.values(state.toolCalls).every(({ result }) => result) && { asked };
};

/** Waits until nothing is under way. Resolves to the number of the user's messages. */
export async function settled(page, messages = 0) {
  const { asked } = await (await page.waitForFunction(isSettled, messages)).jsonValue();
  // The view paints in the next frame.
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  return asked;
}

/** Does what sends a message, and waits for the whole answer. */
export async function turn(page, send) {
  const before = await settled(page);
  await send();
  await settled(page, before + 1);
}

export const ask = (page, text) =>
  turn(page, () => page.evaluate((text) => ChatOverlay.instance.send(text), text));
