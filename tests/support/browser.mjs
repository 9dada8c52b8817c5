// Chromium, and static sites on loopback ports, each an origin of its own.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const dist = process.env.DIST ?? fileURLToPath(new URL("../../dist", import.meta.url));

export function findProgram(...names) {
  const folders = process.env.PATH.split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** `CHROMIUM`, else one on the PATH, else where Playwright keeps its own. */
export function findChromium() {
  const installed = findProgram("chromium", "chromium-browser", "google-chrome");
  return process.env.CHROMIUM ?? installed ?? chromium.executablePath();
}

export function launchChromium(options = {}) {
  return chromium.launch({ executablePath: findChromium(), env: { PATH: process.env.PATH }, ...options });
}

const contentTypes = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Serves `site.pages` (path → text, or a request handler), then files of `folder`, until the test `t` ends.
 * `site.requests` lists the paths asked for.
 */
export async function startSite(t, { pages = {}, folder, headers = {} } = {}) {
  const site = { pages, requests: [] };
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://site").pathname;
    site.requests.push(path);
    const page = site.pages[path];
    if (typeof page === "function") return page(request, response);
    const body = page ?? (folder && (await readFile(join(folder, path)).catch(() => undefined)));
    response.writeHead(body === undefined ? 404 : 200, {
      "content-type": contentTypes[extname(path) || ".html"] ?? "application/octet-stream",
      "access-control-allow-origin": "*",
      ...headers,
    });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.origin = `http://127.0.0.1:${server.address().port}`;
  site.close = () => {
    server.close();
    server.closeAllConnections();
  };
  t.after(site.close);
  return site;
}

/** A page in a profile of its own, closed with the test `t`. `page.problems` lists its uncaught errors. */
export async function openPage(t, browser, options = {}) {
  const context = await browser.newContext(options);
  t.after(() => context.close());
  const page = await context.newPage();
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.message));
  return page;
}

/** Sends a message through the view, as a visitor would. */
export async function say(page, text) {
  const composer = page.getByRole("textbox", { name: "Message" });
  if (!(await composer.isVisible())) await page.getByRole("button", { name: "Open chat" }).click();
  await composer.fill(text);
  await composer.press("Enter");
}
