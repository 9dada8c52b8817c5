import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { contentHash } from "../../js/build/assets.mjs";
import { dist, launchChromium, openPage, startSite } from "../support/browser.mjs";
import { startScriptedRelay } from "./consumer.mjs";

const folder = join(dist, "cdn");
const fileNamed = (pattern) => readdirSync(folder).find((file) => pattern.test(file));
const wasm = fileNamed(/-sdk-.*\.wasm$/);

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

async function openSite(t, cdnPages) {
  const cdn = await startSite(t, { folder, pages: cdnPages });
  const site = await startSite(t, { folder: dist });
  const relay = await startScriptedRelay(t, site.origin);
  site.pages["/"] = `<!doctype html><body>
    <script src="${cdn.origin}/chat-overlay.js" data-relay="${relay.url}"></script>`;
  const page = await openPage(t, browser);
  await page.goto(site.origin);
  const hydrate = () => page.evaluate(() => ChatOverlay.instance.hydrate().then(() => "hydrated", String));
  return { cdn, site, relay, page, hydrate };
}

const respond = (status, type, body) => (_request, response) =>
  response.writeHead(status, { "content-type": type, "access-control-allow-origin": "*" }).end(body);

test("a module served with the wrong content type loads", async (t) => {
  const { hydrate } = await openSite(t, {
    [`/${wasm}`]: respond(200, "text/plain", readFileSync(join(folder, wasm))),
  });
  assert.equal(await hydrate(), "hydrated");
});

test("an HTML page in place of a module is an error that names the URL and the option, until it is fixed", async (t) => {
  const { cdn, hydrate } = await openSite(t, {
    [`/${wasm}`]: respond(200, "text/html", "\ufeff\n<!doctype html>"),
  });
  const error = await hydrate();
  assert.ok(error.includes(`${cdn.origin}/${wasm}`), error);
  assert.match(error, /HTML page.*"assets" option/);
  delete cdn.pages[`/${wasm}`];
  assert.equal(await hydrate(), "hydrated");
});

for (const [name, pattern] of [
  ["the runtime", /-runtime-/],
  ["a shared chunk", /-chunk-/],
]) {
  test(`${name} is fetched again after a failure`, async (t) => {
    const down = readdirSync(folder).filter((file) => pattern.test(file));
    const pages = Object.fromEntries(down.map((file) => [`/${file}`, respond(503, "text/plain", "Down")]));
    const { cdn, hydrate } = await openSite(t, pages);
    assert.notEqual(await hydrate(), "hydrated");
    cdn.pages = {};
    assert.equal(await hydrate(), "hydrated");
  });
}

test("a cached loader cannot meet another release's module, as every name follows from content", () => {
  assert.equal(wasm, `chat-overlay-sdk-${contentHash(readFileSync(join(folder, wasm)))}.wasm`);
  const unhashed = readdirSync(folder).filter((file) => !/-\w{8}\.(js|wasm)$/.test(file));
  assert.deepEqual(unhashed.sort(), ["chat-overlay.js", "chunks.json", "offline.js", "worker.js"]);
});

test("with the assets option, the npm entry takes modules and workers from real files", async (t) => {
  const headers = { "content-security-policy": "worker-src 'self'" };
  const site = await startSite(t, { folder: dist, headers, pages: { "/": "<!doctype html><body>" } });
  const page = await openPage(t, browser);
  await page.goto(site.origin);
  const written = await page.evaluate(async () => {
    const [{ createChatOverlay }, { localTools }] = await Promise.all([
      import("/index.js"),
      import("/local.js"),
    ]);
    const tools = localTools({ root: "assistant", write: true });
    const overlay = createChatOverlay({ relay: "/assistant", assets: "/cdn", tools });
    return overlay.tools.call("opfs.write_text", { path: "/a.txt", text: "four" });
  });
  assert.equal(written.bytes_written, 4);
  assert.ok(site.requests.includes(`/cdn/${wasm}`));
  assert.deepEqual(
    site.requests.filter((path) => path.includes("-wasm-")),
    [],
  );
});
