/** The package's main entry. Importing it does no work, and touches no DOM. */

import { createShell } from "./overlay/shell.ts";
import { shells } from "./overlay/shells.ts";
import type { OverlayStore } from "./overlay/store.ts";
import type { ChatOverlay, ChatOverlayConfig } from "./types/overlay.ts";
import type { SessionstreamOptions, SessionstreamTransport } from "./types/transport.ts";

export { createWidgetCatalog, type WidgetCatalog } from "./catalog/index.ts";
export { defineAction, defineSuggestionProvider, defineTool, defineWidget } from "./define.ts";
export { ChatOverlayError } from "./error.ts";
export type { OverlayStore } from "./overlay/store.ts";
export type * from "./types/overlay.ts";
export type * from "./types/overlay.ts";
export type { Infer, InferInput, Schema } from "./types/schema.ts";
export type * from "./types/state.ts";
export type * from "./types/transport.ts";
export type { UiEventFrame as OverlayEvent } from "./types/transport.ts";
export type * from "./types/wording.ts";

/** Returns at once. The runtime loads when it is first needed, and calls made before then wait for it. */
export function createChatOverlay(config: ChatOverlayConfig = {}): ChatOverlay {
  const shell = createShell(config);
  shells.set(shell.overlay, shell);
  shell.start();
  return shell.overlay;
}

export function sessionstreamTransport(options: SessionstreamOptions): SessionstreamTransport {
  return { ...options, type: "sessionstream" };
}

/** The bare reducer, for frames that the caller gets by itself. */
export async function createOverlayStore(options: { assets?: string } = {}): Promise<OverlayStore> {
  return (await import("./overlay/store.ts")).createStore(options.assets);
}
