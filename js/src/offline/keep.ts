/**
 * The page's half of offline use. The page fills the cache itself, because on a first visit its requests
 * do not pass through the service worker yet.
 */

import { home } from "virtual:assets";
import { fetchedUrls } from "../assets.ts";
import { ChatOverlayError } from "../error.ts";
import { isFile, isOurs, removeStale, store, stored } from "./cache.ts";

/** Script tag: every chunk of this release, so that `load(entry)` also works for the first time offline. */
async function chunksBesideLoader(): Promise<string[]> {
  if (!home) return [];
  try {
    const response = await fetch(new URL("chunks.json", home), { cache: "no-cache" });
    return ["chat-overlay.js", ...(await response.json())].map((file) => new URL(file, home).href);
  } catch {
    // Offline already. What the page has loaded is still checked.
    return [];
  }
}

/** Resolves to whether the copy is fresh. */
async function keep(url: string): Promise<boolean> {
  try {
    const response = await fetch(url);
    if (!isFile(response)) throw new Error(response.ok ? "it is an HTML page" : `HTTP ${response.status}`);
    await store(url, response);
    return true;
  } catch (cause) {
    if (await stored(url)) return false;
    const message = `Could not keep ${url} for offline use: ${(cause as Error).message}.`;
    throw new ChatOverlayError("LOAD_FAILED", message, { cause });
  }
}

/** A bundler may move code that our chunks share into a file of its own naming, which they then import. */
async function importsOf(url: string): Promise<string[]> {
  const source = await (await stored(url))?.text();
  const imports = source?.matchAll(/\b(?:from|import) ?"(\.\/[\w.-]+\.m?js)"/g) ?? [];
  return Array.from(imports, ([, path]) => new URL(path as string, url).href);
}

/** Stores every file of ours that this page has loaded. The last step of `prefetch()`. */
export async function keepLoadedFiles(): Promise<void> {
  // Node and insecure origins have no service workers either.
  if (!globalThis.caches) return;
  const chunks = await chunksBesideLoader();
  // Only the browser knows what a bundler has named the chunks.
  const loaded = (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
    .filter(({ name, responseStatus }) => isOurs(name) && !(responseStatus >= 400))
    .map(({ name }) => name);
  const urls = new Set([...chunks, ...loaded, ...fetchedUrls]);
  const fresh = await Promise.all([...urls].map(keep));
  const shared = new Set(home ? [] : (await Promise.all(loaded.map(importsOf))).flat());
  fresh.push(...(await Promise.all([...shared].filter((url) => !urls.has(url)).map(keep))));
  if (fresh.every(Boolean)) await removeStale();
}
