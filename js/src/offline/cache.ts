/** What the page and the service worker agree on: which files are ours, and how they are kept. */

const cacheName = "chat-overlay-v1";
const storedAtHeader = "x-stored-at";
/** Files of older releases are never asked for again, so they go once they have not been stored for this long. */
const keptMs = 30 * 24 * 60 * 60 * 1000;

/** Bundlers keep a chunk's name at the start of its file's name, so this holds for npm installs too. */
export function isOurs(url: string): boolean {
  return /^https?:[^?#]*\/chat-overlay([-.][\w.-]*)?\.(m?js|wasm)([?#]|$)/.test(url);
}

/** A query only tells retries or deployments apart, and any of them will do offline. */
function keyOf(url: string): string {
  return url.replace(/[?#].*/, "");
}

/** False for an error, and for the HTML page that many hosts serve in place of a missing file. */
export function isFile(response: Response): boolean {
  return response.status === 200 && !response.headers.get("content-type")?.includes("text/html");
}

export async function store(url: string, response: Response): Promise<void> {
  const headers = new Headers(response.headers);
  headers.delete("vary");
  headers.set(storedAtHeader, `${Date.now()}`);
  const body = await response.arrayBuffer();
  await (await caches.open(cacheName)).put(keyOf(url), new Response(body, { headers }));
}

/** Ours, or else a copy that the host's own service worker has stored. */
export async function stored(url: string): Promise<Response | undefined> {
  return (await caches.match(keyOf(url), { cacheName })) ?? caches.match(url, { ignoreVary: true });
}

export async function removeStale(): Promise<void> {
  const cache = await caches.open(cacheName);
  for (const request of await cache.keys()) {
    const storedAt = Number((await cache.match(request))?.headers.get(storedAtHeader));
    if (Date.now() - storedAt > keptMs) await cache.delete(request);
  }
}
