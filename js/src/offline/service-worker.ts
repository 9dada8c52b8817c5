/**
 * dist/cdn/offline.js, which the host's service worker imports. It answers requests for our files, from
 * the network if it can and else from the cache, and leaves every other request to the host.
 */

import { isFile, isOurs, store, stored } from "./cache.ts";

interface FetchEvent extends Event {
  readonly request: Request;
  respondWith(response: Promise<Response>): void;
  waitUntil(work: Promise<unknown>): void;
}

/** A network that is up but answers nothing must not hold back a stored copy for long. */
const patienceMs = 2000;

async function answer(event: FetchEvent): Promise<Response> {
  const { request } = event;
  // The script tag's own request would give an opaque response, in which an error looks like a file.
  const network =
    request.mode === "no-cors"
      ? fetch(request, { mode: "cors", credentials: "same-origin" }).catch(() => fetch(request))
      : fetch(request);
  const file = network.then(
    (response) => (isFile(response) ? response : undefined),
    () => undefined,
  );
  event.waitUntil(file.then((response) => response && store(request.url, response.clone())));

  const copy = await stored(request.url).catch(() => undefined);
  if (!copy) return network;
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, patienceMs));
  return (await Promise.race([file, late])) ?? copy;
}

addEventListener("fetch", (event) => {
  const fetchEvent = event as FetchEvent;
  const { method, url, destination, referrer } = fetchEvent.request;
  const importedByOurs = destination === "script" && isOurs(referrer);
  if (method === "GET" && (isOurs(url) || importedByOurs)) fetchEvent.respondWith(answer(fetchEvent));
});
