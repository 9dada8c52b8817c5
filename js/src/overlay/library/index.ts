/** The overlay's methods for what the relay keeps beside the open timeline: other conversations, and files. */

import { createAttachments } from "./attachments.ts";
import { createConversations } from "./conversations.ts";
import type { LibraryHost } from "./requests.ts";

export type Library = ReturnType<typeof createLibrary>;

export function createLibrary(host: LibraryHost) {
  const lifetime = new AbortController();
  return {
    ...createConversations(host, lifetime.signal),
    ...createAttachments(host, lifetime.signal),
    close: (): void => lifetime.abort(),
  };
}
