/** The page's half of offline use. */

import { cacheName, isOurs } from "./cache.ts";

/** Stores every file of ours that this page has loaded. The last step of `prefetch()`. */
export async function keepLoadedFiles(): Promise<void> {
  if (!globalThis.caches) return;
  const urls = performance.getEntriesByType("resource").map(({ name }) => name);
  await (await caches.open(cacheName)).addAll([...new Set(urls.filter(isOurs))]);
}
