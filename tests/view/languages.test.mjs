// The shipped languages, the site's own strings, and right-to-left.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { launchChromium } from "../support/browser.mjs";
import { message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

const LANGUAGES = ["ar", "de", "es", "fr", "ja"];
const open = (t, argument, options) =>
  openStage(t, browser, { open: false, configure: (config) => config, argument, ...options });
const fetched = ({ requests }) => LANGUAGES.filter((code) => requests.some((it) => it.includes(`-${code}-`)));
const failed = (code) => ["Run", { status: "error", error: { code, message: "upstream said 429" } }];

test("every translation uses the values that its English phrase is given", async () => {
  const contents = `export { english as chat } from "./view/strings.ts";
    export { english as cards } from "./view/cards/strings.ts";
    export { defaultStrings as shop } from "./ecommerce/strings.ts";
    export { english as files } from "./local/strings.ts";
    ${LANGUAGES.map((code) => `export * as ${code} from "./locales/${code}.ts";`).join("")}`;
  const resolveDir = fileURLToPath(new URL("../../js/src", import.meta.url));
  const built = await build({ stdin: { contents, resolveDir }, bundle: true, format: "esm", write: false });
  const tables = await import(`data:text/javascript,${encodeURIComponent(built.outputFiles[0].text)}`);
  // A worker's English message gives way to a sentence by code.
  const values = (phrase) =>
    ((phrase.other ?? phrase).toLowerCase().match(/\{(?!message|code)\w+\}/g) ?? []).sort();
  for (const code of LANGUAGES) {
    for (const section of ["chat", "cards", "shop", "files"]) {
      for (const [key, phrase] of Object.entries(tables[section]))
        assert.deepEqual(values(tables[code][section][key]), values(phrase), `${code} ${section}.${key}`);
    }
  }
});

for (const [locale, launcher, composer, deny] of [
  ["de_AT", "Chat öffnen", "Nachricht", "Ablehnen"],
  ["fr-CA", "Ouvrir le chat", "Message", "Refuser"],
  ["es", "Abrir chat", "Mensaje", "Denegar"],
  ["JA", "チャットを開く", "メッセージ", "拒否"],
  ["ar-EG", "فتح الدردشة", "الرسالة", "رفض"],
]) {
  test(`${locale} is fetched alone, and only when the chat opens`, async (t) => {
    const entities = [["ToolCall", { id: "p", tool: "a.b", args: {}, needsApproval: true }]];
    const { page, site, button } = await open(t, { locale }, { entities });
    await button(launcher).waitFor();
    assert.deepEqual(fetched(site), []);
    await button(launcher).click();
    await page.getByRole("textbox", { name: composer }).waitFor();
    await button(deny).waitFor();
    assert.deepEqual(fetched(site), [locale.slice(0, 2).toLowerCase()]);
  });
}

test("the chat follows the page's lang as it changes, and keeps the draft", async (t) => {
  const { page, log, input, button } = await openStage(t, browser, { entities: [message("a", "Kept")] });
  await input.fill("Half a thought");
  await page.evaluate(() => document.documentElement.setAttribute("lang", "de"));
  assert.equal(await page.getByRole("textbox", { name: "Nachricht" }).inputValue(), "Half a thought");
  await log.getByText("Kept").waitFor();
  await button("Chat öffnen").waitFor();
  assert.equal(await page.getByRole("dialog").getAttribute("lang"), "de");
});

test("a language that is not shipped, or no language at all, gives English", async (t) => {
  for (const locale of ["it", "{{ lang }}"]) {
    const stage = await open(t, { locale });
    await stage.open();
    assert.equal(await stage.page.getByRole("dialog").getAttribute("lang"), "en");
  }
});

test("if its language cannot load, the chat works in English and the host hears of it", async (t) => {
  const { page, input, button } = await open(t, { locale: "de" });
  await page.route(/-de-/, (route) => route.abort());
  await button("Chat öffnen").click();
  await input.waitFor();
  assert.deepEqual(await page.evaluate(() => overlay.getState().errors.map(({ code }) => code)), [
    "LOAD_FAILED",
  ]);
});

test("a site's strings win over the language, in each section, and stay text", async (t) => {
  const strings = { open: "Hilfe", cards: { allow: "<b>Ja</b>" }, tools: { "a.b": "Termin buchen" } };
  const entities = [["ToolCall", { id: "p", tool: "a.b", args: {}, needsApproval: true }]];
  const { log, button } = await open(t, { locale: "de", strings }, { entities });
  await button("Hilfe").click();
  for (const shown of [button("<b>Ja</b>"), button("Ablehnen"), log.getByText("Termin buchen")])
    await shown.waitFor();
});

test("a widget brings its own translations, with plurals", async (t) => {
  const configure = () => {
    const render = (el, { wording }) => {
      const ar = { days: { two: "يومان", few: "{count} أيام", other: "{count} يوم" } };
      const { days } = wording.strings("trip", { days: "{count} days" }, { ar });
      el.textContent = [2, 3].map((count) => wording.fill(days, { count })).join("/");
    };
    ChatOverlay.defineWidget("trip", { schema: { type: "object" }, render });
    return { locale: "ar-EG" };
  };
  const entities = [["Widget", { id: "w", widget: "trip", version: "1", status: "ready", props: {} }]];
  const { log, button } = await open(t, undefined, { configure, entities });
  await button("فتح الدردشة").click();
  await log.getByText("يومان/٣ أيام").waitFor();
});

test("errors are told by code in the visitor's language, with when to try again", async (t) => {
  const { page, button } = await open(t, { locale: "de" });
  await button("Chat öffnen").click();
  await page.getByText("Online").waitFor();
  for (const [code, sentence] of [
    ["MODEL_RATE_LIMITED", /^Der Assistent ist stark ausgelastet.*in einer Minute erneut\.$/],
    ["BUDGET_SPENT", /Limit.*später erneut\.$/],
    ["MODEL_CONTEXT_FULL", /zu lang geworden/],
    ["constructor", /^Etwas ist schiefgegangen/],
  ]) {
    await page.evaluate((run) => relay.snapshot([run]), failed(code));
    await page.getByRole("alert").getByText(sentence).waitFor();
  }
});

test("Arabic mirrors the window on any page, and each message keeps its own direction", async (t) => {
  const entities = [message("u", "مرحبا", "user"), message("a", "Hello!")];
  const { page, log, button } = await open(t, { locale: "ar" }, { entities });
  await button("فتح الدردشة").click();
  const direction = (locator) => locator.evaluate((element) => getComputedStyle(element).direction);
  assert.equal(await direction(log.getByText("مرحبا")), "rtl");
  assert.equal(await direction(log.getByText("Hello!")), "ltr");
  assert.equal(await direction(page.getByRole("textbox")), "rtl");
  const [close, brand] = [button("إغلاق الدردشة"), page.getByRole("heading")];
  assert.ok((await close.boundingBox()).x < (await brand.boundingBox()).x);
});
