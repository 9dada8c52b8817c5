// Pages to measure in: a bundled contender, or our script tag with a relay behind it.

import { readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { dist, openPage, startSite } from "../../support/browser.mjs";
import { startModel } from "./model.mjs";
import { startBenchRelay } from "./relay.mjs";

const HEAD =
  '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">';

/** `files` come from `bundle`. A peer's chat gets a box of the size of our panel. */
export async function openApp(scope, browser, files, site) {
  site ??= await startSite(scope);
  const styles = "/app.css" in files ? '<link rel="stylesheet" href="/app.css">' : "";
  Object.assign(site.pages, files, {
    "/": `${HEAD}${styles}<div id="root" style="width: 400px; height: 640px; overflow: auto"></div>
      <script type="module" src="/app.js"></script>`,
  });
  const page = await openPage(scope, browser);
  page.setDefaultTimeout(0);
  await page.goto(site.origin);
  if (page.problems.length) throw new Error(page.problems[0]);
  return { page, site };
}

/** Serves `dist/cdn` compressed, as a CDN would. */
export function startCdn(scope) {
  const folder = join(dist, "cdn");
  const serve = (name) => {
    const type = extname(name) === ".wasm" ? "application/wasm" : "text/javascript";
    let body;
    return (_, response) => {
      const params = { [constants.BROTLI_PARAM_QUALITY]: 11 };
      body ??= brotliCompressSync(readFileSync(join(folder, name)), { params });
      const headers = { "content-type": type, "content-encoding": "br", "access-control-allow-origin": "*" };
      response.writeHead(200, headers).end(body);
    };
  };
  const pages = Object.fromEntries(readdirSync(folder).map((name) => [`/${name}`, serve(name)]));
  return startSite(scope, { pages });
}

/** A site whose page has the script tag and has mounted nothing. `relayUrl` is a global there. */
export async function startShop(scope, browser, rules) {
  const [model, cdn, site] = await Promise.all([startModel(scope), startCdn(scope), startSite(scope)]);
  const relay = await startBenchRelay(scope, model, { origins: [site.origin], rules });
  site.pages["/"] = `${HEAD}<body><script src="${cdn.origin}/chat-overlay.js"></script>
    <script>relayUrl = "${relay.url}"; ${whenShown}</script>`;
  const visit = async (visitScope) => {
    const page = await openPage(visitScope, browser);
    await page.goto(site.origin);
    return page;
  };
  return { model, cdn, site, relay, visit };
}

/** Runs in the page. Resolves to the time at which a frame with such an element has been painted. */
async function whenShown(selector, accepts = () => true) {
  const find = (root) => [...root.querySelectorAll(selector)].some(accepts);
  const roots = () => [...document.body.children].flatMap((element) => element.shadowRoot ?? []);
  do await new Promise(requestAnimationFrame);
  while (!roots().some(find));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now();
}

/** Gives a function that reads the CPU time, in ms, that the page's main thread has spent in tasks. */
export async function mainThreadClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
  };
}

/** Calls the page's global function `name` in a task of its own, and gives its result and the CPU time. */
export async function callTimed(page, name, input) {
  const handle = await page.evaluateHandle((json) => JSON.parse(json), JSON.stringify(input));
  const clock = await mainThreadClock(page);
  const before = await clock();
  const result = await page.evaluate(
    async ([name, input]) => {
      await new Promise((resolve) => setTimeout(resolve));
      return window[name](input);
    },
    [name, handle],
  );
  return { result, ms: (await clock()) - before };
}
