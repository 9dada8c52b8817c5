import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { brotliSize } from "../../js/build/sizes.mjs";
import { startScriptedRelay } from "../packaging/consumer.mjs";
import { dist, launchChromium, openPage, say, startSite } from "../support/browser.mjs";

const pageLoadBudget = 4_000;
const firstReplyBudget = 83_500;

test("the script tag stays within its budgets, at page load and to the first reply", async (t) => {
  const browser = await launchChromium();
  const page = await openPage(t, browser);
  t.after(() => browser.close());
  const folder = join(dist, "cdn");
  const cdn = await startSite(t, { folder });
  const site = await startSite(t);
  const relay = await startScriptedRelay(t, site.origin);
  site.pages["/"] = `<!doctype html><link rel="icon" href="data:,"><body>
    <script async src="${cdn.origin}/chat-overlay.js" data-relay="${relay.url}"></script>`;
  const fetched = () => cdn.requests.map((path) => [path, brotliSize(readFileSync(join(folder, path)))]);
  const total = (files) => files.reduce((sum, [, bytes]) => sum + bytes, 0);
  const urls = [];
  page.on("request", (request) => urls.push(request.url()));
  page.on("websocket", (socket) => urls.push(socket.url()));

  await page.goto(site.origin, { waitUntil: "networkidle" });
  await page.getByRole("button", { name: "Open chat" }).waitFor();
  assert.deepEqual(urls, [`${site.origin}/`, `${cdn.origin}/chat-overlay.js`]);
  const stored = await page.evaluate(async () => [
    ...Object.keys(localStorage),
    ...Object.keys(sessionStorage),
    ...(await indexedDB.databases()),
    ...(await caches.keys()),
    ...(await Array.fromAsync((await navigator.storage.getDirectory()).keys())),
    ...(await cookieStore.getAll()),
  ]);
  assert.deepEqual(stored, []);
  const atLoad = total(fetched());
  t.diagnostic(`At page load: ${atLoad} bytes with brotli`);

  await say(page, "Any boots?");
  await page.getByRole("log").getByRole("cell", { name: "$120" }).waitFor();
  await page.getByRole("log").getByText("That is all.").waitFor();
  const files = fetched();
  for (const [path, bytes] of files) t.diagnostic(`${`${bytes}`.padStart(7)} ${path}`);
  t.diagnostic(`To the first reply: ${total(files)} bytes with brotli`);

  const counted = [site.origin, cdn.origin, relay.origin].map((origin) => new URL(origin).host);
  assert.deepEqual(
    urls.filter((url) => !counted.includes(new URL(url).host)),
    [],
  );
  assert.ok(atLoad <= pageLoadBudget, `${atLoad} bytes at page load`);
  assert.ok(total(files) <= firstReplyBudget, `${total(files)} bytes to the first reply`);
});
