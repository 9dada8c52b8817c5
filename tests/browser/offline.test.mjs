import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { buildWithEsbuild, buildWithVite, buildWithWebpack } from "../packaging/bundlers.mjs";
import { installPackage, startScriptedRelay } from "../packaging/consumer.mjs";
import { launchChromium, openPage, say, startSite } from "../support/browser.mjs";
import { modelFolder } from "../support/embedding-model.mjs";

let browser;
let app;
before(async () => {
  [browser, app] = await Promise.all([launchChromium(), installPackage()]);
});
after(() => Promise.all([browser.close(), app.remove()]));

// No HTTP cache may stand in for ours.
const headers = { "cache-control": "no-store" };

/** The host keeps its page and the scripts that it loads at once, and knows nothing of our lazy files. */
const serviceWorker = (offlineScript, shell) => `
  importScripts("${offlineScript}");
  addEventListener("install", (event) => {
    event.waitUntil(caches.open("site").then((cache) => cache.addAll(${JSON.stringify(shell)})));
  });
  addEventListener("fetch", (event) => {
    const kept = () => caches.match(event.request, { cacheName: "site", ignoreSearch: true });
    if (event.request.url.startsWith(origin)) event.respondWith(fetch(event.request).catch(kept));
  });`;

async function scriptTagSite(t) {
  const cdn = await startSite(t, { folder: app.cdn, headers });
  const pages = {
    "/shop/index.html": `<!doctype html><body><script src="${cdn.origin}/chat-overlay.js"></script>
      <script type="module">
        const { localTools, mountExplorer } = await ChatOverlay.load("local");
        const query = new URLSearchParams(location.search);
        const tools = localTools({ write: true, model: { url: query.get("model"), quantized: true } });
        window.overlay = ChatOverlay.mount({ relay: query.get("relay"), tools });
        window.mountExplorer = mountExplorer;
      </script>`,
    "/sw.js": serviceWorker(`${cdn.origin}/offline.js`, ["/shop/index.html"]),
  };
  return [await startSite(t, { pages, headers }), cdn];
}

const bundledSite = (build) => async (t) => {
  const folder = await build(app.folder);
  const html = await readFile(join(folder, "shop/index.html"), "utf8");
  const scripts = [...html.matchAll(/"([^"]+\.js)"/g)].map(([, path]) => path.replace(/^\./, "/shop"));
  for (const script of scripts) {
    const imports = (await readFile(join(folder, script), "utf8")).matchAll(/(?:from|import)"\.(\/[^"]+)"/g);
    scripts.push(
      ...Array.from(imports, ([, path]) => `/shop${path}`).filter((path) => !scripts.includes(path)),
    );
  }
  const pages = {
    "/offline.js": await readFile(join(app.cdn, "offline.js")),
    "/sw.js": serviceWorker("/offline.js", ["/shop/index.html", ...scripts]),
  };
  return [await startSite(t, { folder, pages, headers })];
};

const installs = {
  "the script tag": scriptTagSite,
  "npm with Vite": bundledSite(buildWithVite),
  "npm with esbuild": bundledSite(buildWithEsbuild),
  "npm with webpack": bundledSite(buildWithWebpack),
};

for (const [name, start] of Object.entries(installs)) {
  test(`by ${name}, a page reloads offline, queues messages and runs tools and the explorer that it never ran online`, async (t) => {
    const servers = await start(t);
    const [site] = servers;
    const relay = await startScriptedRelay(t, site.origin);
    const hub = await startSite(t, { folder: await modelFolder(), headers });
    const page = await openPage(t, browser);
    const log = page.getByRole("log");

    // A first visit: the service worker does not control the page yet.
    await page.goto(`${site.origin}/shop/index.html?relay=${relay.url}&model=${hub.origin}`);
    await say(page, "Any boots?");
    await log.getByText("That is all.").waitFor();
    await page.waitForFunction(() => overlay.getState().status === "idle");
    await page.evaluate(async () => {
      await navigator.serviceWorker.register("/sw.js");
      await Promise.all([navigator.serviceWorker.ready, overlay.prefetch({ model: true })]);
    });

    await relay.kill();
    for (const server of [...servers, hub]) server.close();
    await page.reload();
    await log.getByText("That is all.").waitFor();
    await say(page, "And sandals?");
    await page.getByText("And sandals?").waitFor();

    const outputs = await page.evaluate(async () => {
      const { call } = overlay.tools;
      await call("opfs.write_text", { path: "/list.md", text: "boots\nTODO socks\n" });
      return {
        text: (await call("opfs.read_text", { path: "/list.md" })).text,
        names: (await call("opfs.list_dir", { path: "/" })).entries.map(({ name }) => name),
        line: (await call("wasm.run_task", { task: "grep", args: { query: "TODO", root: "/" } })).matches[0]
          .line,
        closest: (await call("wasm.run_task", { task: "search", args: { query: "footwear" } })).passages[0]
          .path,
      };
    });
    assert.deepEqual(outputs, {
      text: "boots\nTODO socks\n",
      names: ["list.md"],
      line: 2,
      closest: "/list.md",
    });
    await page.evaluate(async () => {
      const box = document.body.appendChild(document.createElement("div"));
      box.style = "width: 700px; height: 400px";
      await mountExplorer(box);
    });
    await page.getByRole("treeitem", { name: "list.md" }).click();
    await page.getByText("TODO socks").waitFor();
    // Pages call it on every load, so it must not fail for want of a network.
    await page.evaluate(() => overlay.prefetch());

    await relay.start();
    await page.reload();
    await log.getByText("That is all.").nth(1).waitFor();
    assert.equal(await log.getByText("And sandals?").count(), 1);
    assert.deepEqual(page.problems, []);
  });
}
