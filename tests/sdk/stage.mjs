// A page, the script and the relay on three origins, with a model that each test directs.

import { createHmac } from "node:crypto";
import { join } from "node:path";
import { after, before } from "node:test";
import { dist, launchChromium, openPage, startSite } from "../support/browser.mjs";
import { startMockProvider } from "../support/mock-provider.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { startProxy } from "./proxy.mjs";

const secret = "a test secret of more than thirty-two bytes";

export function hostToken(subject, seconds = 3600) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode({ sub: subject, exp: Math.floor(Date.now() / 1000) + seconds })}`;
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

export async function startBackend(t, { origins = [], limits = "", profile = "" } = {}) {
  const model = await startMockProvider(t);
  const config = `[auth]\nsecret_env = "SECRET"\nanonymous = true\n[limits]\n${limits}\n[profiles.default]\n${model.profile()}\n${profile}`;
  const relay = await startRelay(t, { config, origins, env: { ...model.env, SECRET: secret } });
  return { model, relay, proxy: await startProxy(t, relay) };
}

/** Shares one Chromium among a file's tests, and returns the function that sets each one's stage. */
export function shareBrowser(launchOptions) {
  let browser;
  before(async () => {
    browser = await launchChromium(launchOptions);
  });
  after(() => browser.close());

  /** `configure` runs in the page, takes the relay's URL, and gives the rest of the configuration. */
  return async (t, { configure = () => ({}), hostName = "127.0.0.1", beforeLoad, ...backend } = {}) => {
    const page = await openPage(t, browser);
    const cdn = await startSite(t, { folder: join(dist, "cdn") });
    const site = await startSite(t);
    const origin = site.origin.replace("127.0.0.1", hostName);
    const { model, relay, proxy } = await startBackend(t, { origins: [origin], ...backend });
    const html = `<!doctype html><link rel="icon" href="data:,"><body><a href="/other">Other page</a>
      <script src="${cdn.origin}/chat-overlay.js"></script>
      <script>overlay = ChatOverlay.mount({ relay: "${proxy.url}", ...(${configure})("${proxy.url}") })</script>`;
    Object.assign(site.pages, { "/": html, "/other": html });
    if (beforeLoad) await page.context().addInitScript(beforeLoad);
    await page.goto(origin);
    const newTab = async (path = "/") => {
      const tab = await page.context().newPage();
      await tab.goto(origin + path);
      return tab;
    };
    return { page, newTab, model, relay, proxy, site, cdn };
  };
}

export const stateOf = (page) =>
  page.evaluate(() => {
    const state = overlay.getState();
    return { ...state, errors: state.errors.map(({ code, message }) => ({ code, message })) };
  });

export const textsOf = (state) => state.timeline.flatMap(({ id }) => state.messages[id]?.content ?? []);

/** Resolves to the first state that `accepts`, and shows the last one if none does. */
export async function stateWhen(page, accepts) {
  let state;
  await until(async () => {
    // A page that is navigating has no state.
    state = await stateOf(page).catch(() => undefined);
    return state && accepts(state);
  }).catch(() => {
    throw new Error(`Never true: ${accepts}\n${JSON.stringify(state)?.slice(0, 3000)}`);
  });
  return state;
}

export const shows = (page, text) => stateWhen(page, (state) => textsOf(state).includes(text));
export const answered = (page, text) =>
  stateWhen(page, (state) => state.hydrated && state.status === "idle" && textsOf(state).at(-1) === text);
export const send = (page, text) => page.evaluate((text) => void overlay.send(text), text);
export const composer = (page) => page.getByRole("textbox", { name: "Message" });
