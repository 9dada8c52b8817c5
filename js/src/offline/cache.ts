/** What the page and the service worker agree on: which files are ours, and where they are kept. */

export const cacheName = "chat-overlay-v1";

/** Bundlers keep a chunk's name at the start of its file's name, so this holds for npm installs too. */
export function isOurs(url: string): boolean {
  return /^https?:[^?]*\/chat-overlay([-.][\w.-]*)?\.(m?js|wasm)(\?|$)/.test(url);
}
