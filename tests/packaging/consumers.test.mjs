import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launchChromium, openPage, startSite } from "../support/browser.mjs";
import { buildWithVite, buildWithWebpack } from "./bundlers.mjs";
import { holdConversation, inRepository, installPackage, startScriptedRelay } from "./consumer.mjs";

let browser;
let app;
before(async () => {
  [browser, app] = await Promise.all([launchChromium(), installPackage()]);
});
after(() => Promise.all([browser.close(), app.remove()]));

test("the Vite dev server holds a conversation", async (t) => {
  const { createServer } = await import("vite");
  const server = await createServer({
    root: app.folder,
    logLevel: "error",
    server: { host: "127.0.0.1", port: 0 },
  });
  await server.listen();
  t.after(() => server.close());
  const origin = `http://127.0.0.1:${server.httpServer.address().port}`;
  const relay = await startScriptedRelay(t, origin);
  const page = await openPage(t, browser);
  await page.goto(`${origin}/?relay=${relay.url}`);
  await holdConversation(page);
});

for (const [name, build] of Object.entries({ Vite: buildWithVite, webpack: buildWithWebpack })) {
  test(`a ${name} build under a sub-path loads lazily and holds a conversation`, async (t) => {
    const site = await startSite(t, { folder: await build(app.folder) });
    const relay = await startScriptedRelay(t, site.origin);
    const page = await openPage(t, browser);
    await page.goto(`${site.origin}/shop/index.html?relay=${relay.url}`, { waitUntil: "networkidle" });
    const modules = () => site.requests.filter((path) => path.includes("-wasm-"));
    assert.deepEqual(modules(), []);
    await holdConversation(page);
    assert.match(`${modules()}`, /sdk-wasm/);
    assert.doesNotMatch(`${modules()}`, /embed/);
  });
}

/** The script tag from another origin, under the policy that docs/install.md publishes, changed by `edit`. */
async function openPlainPage(t, edit) {
  const cdn = await startSite(t, { folder: app.cdn });
  const headers = {};
  const tools = await readFile(inRepository("tests/packaging/app/tools.js"), "utf8");
  const site = await startSite(t, {
    headers,
    folder: inRepository("tests/packaging/plain"),
    pages: {
      "/": `<!doctype html><title>Plain</title><body><script src="${cdn.origin}/chat-overlay.js"></script>
        <script type="module" src="/main.js"></script>`,
      "/tools.js": tools.replace("chat-overlay/worker", "/worker.js"),
      "/worker.js": await readFile(join(app.cdn, "worker.js")),
    },
  });
  const relay = await startScriptedRelay(t, site.origin);
  const docs = await readFile(inRepository("docs/install.md"), "utf8");
  const published = /```\nContent-Security-Policy:([^`]+)```/.exec(docs)[1].replace(/\s+/g, " ");
  headers["content-security-policy"] = edit(published)
    .replaceAll("https://cdn.example", cdn.origin)
    .replaceAll("https://chat.example", relay.origin)
    .replaceAll("wss://chat.example", relay.origin.replace("http", "ws"))
    // The page's own worker needs these two.
    .replace("worker-src", "worker-src 'self'")
    .replace(" trusted-types", " trusted-types site");
  const page = await openPage(t, browser);
  await page.addInitScript(() => {
    window.violations = [];
    addEventListener("securitypolicyviolation", (event) =>
      violations.push(`${event.violatedDirective} ${event.blockedURI}`),
    );
  });
  await page.goto(`${site.origin}/?relay=${relay.url}`);
  return page;
}

test("a plain page holds a conversation under the published policy, with no violation", async (t) => {
  const page = await openPlainPage(t, (policy) => policy);
  await holdConversation(page);
  assert.deepEqual(await page.evaluate(() => violations), []);
});

test("a policy that forbids WebAssembly leaves a plain message, and an error that names the fix", async (t) => {
  const page = await openPlainPage(t, (policy) => policy.replace("'wasm-unsafe-eval'", ""));
  await page.getByRole("button", { name: "Open chat" }).click();
  await page
    .getByText(/unavailable|not available|can.t|couldn.t/i)
    .first()
    .waitFor();
  assert.match(await page.evaluate(() => `${overlay.getState().errors}`), /'wasm-unsafe-eval'/);
  assert.deepEqual(page.problems, []);
});
