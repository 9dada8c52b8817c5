/** An overlay's two halves, and what each offers the other: the shell in the loader, and the engine that it loads. */

import type { ChatOverlayError } from "../error.ts";
import type {
  ChatOverlay,
  ChatOverlayConfig,
  OverlayEvents,
  ToolDefinition,
  WidgetDefinition,
} from "../types/overlay.ts";
import type { OverlayState } from "../types/state.ts";
import type { MountView } from "../types/view.ts";
import type { Launcher } from "../view/launcher.ts";

/** The overlay's methods that the shell only passes on. */
export const delegated = [
  "send",
  "command",
  "stop",
  "retry",
  "cancel",
  "approve",
  "act",
  "hydrate",
  "prefetch",
  "reset",
  "edit",
  "regenerate",
  "showVersion",
  "rate",
  "attach",
  "detach",
  "readAttachment",
  "listConversations",
  "openConversation",
  "renameConversation",
  "deleteConversation",
  "eraseConversations",
] as const;

/** The lazily loaded rest of the overlay. */
export interface Engine extends Pick<ChatOverlay, (typeof delegated)[number] | "setContext" | "destroy"> {
  call: ChatOverlay["tools"]["call"];
  connect(): void;
  /** The definitions, or who listens for diagnostics, have changed. */
  redefine(): void;
  showView(mountView: MountView, parts: Launcher): () => void;
}

export interface Shell {
  readonly overlay: ChatOverlay;
  config: ChatOverlayConfig;
  state: OverlayState;
  readonly widgets: Set<WidgetDefinition>;
  readonly tools: Set<ToolDefinition>;
  /** Patches from `setContext` that wait for the runtime. */
  readonly patches: object[];
  readonly listeners: Record<string, Set<(detail: never) => void> | undefined>;
  /** Stems of storage keys: one for the relay, and one for this overlay. */
  readonly keys: readonly [relay: string, overlay: string];
  parts?: Launcher;
  engine?: Engine;
  destroyed?: boolean;
  /** Until this is called, making the shell has had no effect. */
  start(): void;
  /** Waits for a chunk of the view and for the runtime, and reports a failure of either. */
  load<Chunk>(chunk: Promise<Chunk>): Promise<[Chunk, Engine]>;
  update(changes: Partial<OverlayState>): void;
  emit<Name extends keyof OverlayEvents>(event: Name, detail: OverlayEvents[Name]): void;
  report(error: ChatOverlayError): void;
}
