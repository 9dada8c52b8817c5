// Uses a page so that its IndexedDB, Web Storage and OPFS hold one of everything.

import { join } from "node:path";
import { answered, composer, hostToken, send, startBackend, stateWhen } from "../sdk/stage.mjs";
import { dist, startSite } from "../support/browser.mjs";
import { modelFolder } from "../support/embedding-model.mjs";
import { until } from "../support/until.mjs";

export const PEOPLE = ["guest", "user"];
export const DRAFT = "Half a thought 🧵";

/** Runs in the page. */
function mount(relay, token) {
  const run = () => ({ pin: "never sent" });
  const tools = [
    ChatOverlay.defineTool("peek", { input: {}, readOnly: true, visibility: "local_only", run }),
  ];
  window.overlay = ChatOverlay.mount({ relay, tools, ...(token && { token }) });
}

export async function startChatSite(t, person) {
  const site = await startSite(t, { folder: join(dist, "cdn") });
  const backend = await startBackend(t, { origins: [site.origin] });
  const settings = JSON.stringify([backend.proxy.url, person === "user" && hostToken("u1")]);
  site.pages["/"] =
    `<!doctype html><body><script src="/chat-overlay.js"></script><script>(${mount})(...${settings})</script>`;
  site.pages["/blank"] = "<!doctype html>";
  // Ports differ from run to run, and storage is keyed by them.
  return {
    ...backend,
    site,
    hosts: { SITE_HOST: new URL(site.origin).host, RELAY_HOST: new URL(backend.proxy.url).host },
  };
}

export async function fillChatStorage(t, page, person) {
  const { site, model, proxy, hosts } = await startChatSite(t, person);
  await page.goto(site.origin);
  await page.evaluate(() => overlay.open());
  model.reply({ calls: [{ name: "peek", arguments: {} }] });
  model.reply({ text: "I had a **look**." });
  await send(page, "Have a look");
  await answered(page, "I had a **look**.");
  const storageState = () => page.context().storageState({ indexedDB: true });
  const stored = (text) => until(async () => JSON.stringify(await storageState()).includes(text));
  await stored("I had a **look**.");
  proxy.fault = "down";
  proxy.dropSockets();
  await send(page, "Sent while offline");
  await stored("Sent while offline");
  await composer(page).fill(DRAFT);
  const { sessionId, messages, toolCalls, timeline, outbox } = await stateWhen(
    page,
    (state) => state.outbox.length,
  );
  await page.goto(`${site.origin}/blank`);
  const sample = {
    storageState: await storageState(),
    sessionStorage: await page.evaluate(() => ({ ...sessionStorage })),
    state: { sessionId, messages, toolCalls, timeline, outbox: outbox.map(({ id }) => ({ id })) },
  };
  return Object.entries(hosts).reduce(
    (json, [name, host]) => json.replaceAll(host, name),
    JSON.stringify(sample),
  );
}

export const FIRST_FILES = {
  "pets.md": "Feed the cat.\r\n",
  "old/tax.md": "File the return.",
  "trip.md": "Book the train.",
};

export async function withModel(t, tab) {
  const hub = await startSite(t, { folder: await modelFolder() });
  const define = (model) => tools.splice(0, tools.length, ...local.localTools({ write: true, model })).length;
  await tab.page.evaluate(define, { url: hub.origin, quantized: true });
  return tab;
}

/** `tab` starts with `FIRST_FILES`. The model's weights are left out of the sample. */
export async function fillFileStorage(tab) {
  const changes = [
    await tab.call("opfs.edit_text", { path: "pets.md", old_text: "cat", new_text: "kitten" }),
    await tab.call("opfs.write_text", { path: "café.md", text: "Order a coffee." }),
    await tab.call("opfs.move", { from: "trip.md", to: "plans/trip.md" }, "host"),
    await tab.call("opfs.remove", { path: "old", recursive: true }),
  ];
  const { passages } = await tab.task("search", { query: "pet food" });
  const files = await tab.page.evaluate(async () => {
    const paths = (await opfs.tree()).filter((path) => !path.endsWith("/") && !path.includes("/models/"));
    const read = async (path) => {
      let folder = await navigator.storage.getDirectory();
      for (const name of path.split("/").slice(0, -1)) folder = await folder.getDirectoryHandle(name);
      const file = await (await folder.getFileHandle(path.split("/").at(-1))).getFile();
      return [path, btoa(String.fromCharCode(...new Uint8Array(await file.arrayBuffer())))];
    };
    return Object.fromEntries(await Promise.all(paths.map(read)));
  });
  return {
    files,
    undo: changes.map(({ undo }) => undo),
    found: passages.map(({ path, text }) => ({ path, text })),
  };
}
