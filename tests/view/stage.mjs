// The real script-tag build in a page, with the test in the relay's place through a custom transport.

import assert from "node:assert/strict";
import { join } from "node:path";
import { dist, startSite } from "../support/browser.mjs";

/** Runs in the page. */
export function installRelay() {
  let ordinal = 0;
  let connection;
  const relay = {
    commands: [],
    entities: [],
    /** Tests replace this to hold or refuse commands. */
    accept: async () => {},
    emit(name, payload) {
      connection.onEvent({ sessionId: connection.sessionId, eventOrdinal: `${++ordinal}`, name, payload });
    },
    snapshot(entities) {
      const stamped = entities.map(([kind, payload]) => {
        const at = `${++ordinal}`;
        return { kind, id: payload.id ?? kind, createdOrdinal: at, lastEventOrdinal: at, payload };
      });
      connection.onSnapshot({
        sessionId: connection.sessionId,
        snapshotOrdinal: `${ordinal}`,
        entities: stamped,
      });
    },
    transport: {
      connect(handlers) {
        connection = handlers;
        queueMicrotask(() => relay.snapshot(relay.entities));
      },
      send(command) {
        relay.commands.push(command);
        return relay.accept(command);
      },
    },
  };
  window.relay = relay;
  window.violations = [];
  document.addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective));
}

/**
 * Opens the chat on a fresh site. `configure` runs in the page with `argument` and returns more configuration;
 * `entities` are `[kind, payload]` pairs for the first snapshot; other options go to the browser context.
 */
export async function openStage(t, browser, options = {}) {
  const {
    html = "",
    headers,
    pages,
    configure = () => ({}),
    argument,
    entities = [],
    open = true,
    ...rest
  } = options;
  const index = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Shop</title>
    <body>${html}<script src="/chat-overlay.js"></script>`;
  const site = await startSite(t, { pages: { "/": index, ...pages }, folder: join(dist, "cdn"), headers });
  const context = await browser.newContext({ viewport: { width: 1000, height: 820 }, ...rest });
  const page = await context.newPage();
  const uncaught = [];
  page.on("pageerror", (error) => uncaught.push(error.stack));
  t.after(async () => {
    await context.close();
    assert.deepEqual(uncaught, []);
  });
  await page.addInitScript(installRelay);
  await page.goto(site.origin);
  await page.evaluate(
    ([config, entities]) => {
      relay.entities = JSON.parse(entities);
      window.overlay = ChatOverlay.mount({ transport: relay.transport, ...config });
    },
    [await page.evaluateHandle(configure, argument), JSON.stringify(entities)],
  );

  const emit = (name, payload) => page.evaluate((event) => relay.emit(...event), [name, payload]);
  const stage = {
    page,
    site,
    emit,
    log: page.getByRole("log"),
    input: page.getByRole("textbox", { name: "Message" }),
    button: (name) => page.getByRole("button", { name, exact: true }),
    say: (id, content, status = "complete", role = "assistant") =>
      emit("message.upsert", { id, role, content, status }),
    append: (id, textPatch) => emit("message.patch", { id, textPatch, mode: "append" }),
    /** Waits for the first command of that name. */
    async command(name) {
      const found = await page.waitForFunction(
        (name) => relay.commands.find((sent) => sent.name === name),
        name,
      );
      return found.jsonValue();
    },
    async open() {
      await stage.button("Open chat").click();
      await page.waitForFunction(() => overlay.getState().hydrated);
      await page.getByText("Online").waitFor();
    },
    frames: () =>
      page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))),
  };
  if (open) await stage.open();
  return stage;
}

export const message = (id, content, role = "assistant", status = "complete") => [
  "Message",
  { id, role, content, status },
];

export const isFocused = (locator) => locator.evaluate((element) => element.matches(":focus"));
