/** Makes the app load without a network. offline.js looks after the package's files, and this after the rest. */

import "chat-overlay/dist/cdn/offline.js";

declare const SITE: { version: string; files: string[] };

interface WorkerEvent extends Event {
  readonly request: Request;
  respondWith(response: Promise<Response>): void;
  waitUntil(work: Promise<unknown>): void;
}
declare const self: {
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
  skipWaiting(): Promise<void>;
  clients: { claim(): Promise<void> };
};

const cacheName = `notes-${SITE.version}`;
const ownFiles = ["./", ...SITE.files.filter((file) => !file.startsWith("./chat-overlay"))].map(
  (file) => new URL(file, location.href).pathname,
);

async function install(): Promise<void> {
  const cache = await caches.open(cacheName);
  await cache.addAll(ownFiles.map((path) => new Request(path, { cache: "no-cache" })));
  await self.skipWaiting();
}

async function activate(): Promise<void> {
  const outdated = (await caches.keys()).filter((name) => name.startsWith("notes-") && name !== cacheName);
  await Promise.all([...outdated.map((name) => caches.delete(name)), self.clients.claim()]);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (origin !== location.origin || !ownFiles.includes(pathname)) return;
  const stored = async () => (await caches.match(pathname, { cacheName })) ?? Response.error();
  event.respondWith(fetch(event.request).catch(stored));
});
