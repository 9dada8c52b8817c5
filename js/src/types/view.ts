/** The seam between the facade and the view. The view paints; it decides nothing. */

import type { ChatOverlay, ChatOverlayConfig, ToolDefinition, WidgetDefinition } from "./overlay.ts";
import type { Message, TimelineItem, ToolCall, WidgetInstance } from "./state.ts";

/** One timeline item that is new or changed. `appended` is set when a message only grew by that text. */
export interface ItemChange extends TimelineItem {
  readonly appended?: string;
}

export interface ViewHost {
  readonly overlay: ChatOverlay;
  readonly config: ChatOverlayConfig;
  /** The open shadow root. The launcher is already in it. */
  readonly root: ShadowRoot;
  readonly launcher: HTMLButtonElement;
  /** Constant-time reads, which copy no record. */
  message(id: string): Message | undefined;
  widget(id: string): WidgetInstance | undefined;
  toolCall(id: string): ToolCall | undefined;
  widgetDefinition(instance: WidgetInstance): WidgetDefinition | undefined;
  toolDefinition(name: string): ToolDefinition | undefined;
  /**
   * Called after every change of state, with the items that changed (none if only the status, outbox,
   * connection or the like did). `replaced` means that a snapshot or a reset replaced the timeline.
   */
  onChange(listener: (items: readonly ItemChange[], replaced: boolean) => void): () => void;
  /** The composer's text, kept per tab and identity. Read it again when `replaced` is true. */
  draft(): string;
  saveDraft(text: string): void;
  /** Puts an error in `errors` and tells the host page. */
  report(code: string, message: string, cause?: unknown): void;
}

/** Builds the panel and follows the state until the returned function is called. */
export type MountView = (host: ViewHost) => () => void;
