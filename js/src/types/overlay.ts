/** The overlay object and its configuration. */

import type { ChatOverlayError } from "../error.ts";
import type {
  ActionDefinition,
  SuggestionProvider,
  ToolDefinition,
  WidgetDefinition,
} from "./definitions.ts";
import type { Attachment, Conversation, OverlayState, ToolCall, ToolProgress } from "./state.ts";
import type {
  ChatTransport,
  SessionstreamTransport,
  SnapshotEntity,
  TokenSource,
  Translation,
  UiEventFrame,
} from "./transport.ts";
import type { LanguageOptions } from "./wording.ts";

export interface Theme {
  readonly brand?: string;
  /** The line that an empty conversation shows. */
  readonly welcome?: string;
  /** `side` docks to the window's edge. `inline` fills the element that it is mounted in, and is always open. */
  readonly layout?: "floating" | "side" | "inline";
  readonly position?: "bottom-right" | "bottom-left";
  readonly colorScheme?: "auto" | "light" | "dark";
  readonly unstyled?: boolean;
  /** Offered when the chat cannot run in this browser. */
  readonly contactUrl?: string;
}

export type Feature = "conversations" | "editing" | "feedback" | "attachments";

export interface ChatOverlayConfig extends LanguageOptions {
  /** The relay's URL, such as `https://chat.example/assistant`. Short for a `sessionstreamTransport`. */
  readonly relay?: string;
  readonly transport?: SessionstreamTransport | ChatTransport;
  /** Translates a product's own events. Return nothing to keep the event, and `null` to drop it. */
  readonly mapEvent?: Translation<UiEventFrame>;
  /** The same for the entities of a snapshot. */
  readonly mapEntity?: Translation<SnapshotEntity>;
  /** The URL of a copy of `dist/cdn`, to load the WASM modules from. */
  readonly assets?: string;
  readonly app?: string;
  readonly session?: { readonly id?: string; readonly userId?: string };
  readonly token?: TokenSource;
  /** An object, a function that gives one, or an object with such functions in it. Read for each message. */
  readonly context?: object;
  readonly suggestions?: readonly string[] | SuggestionProvider;
  readonly widgets?: readonly WidgetDefinition[];
  readonly tools?: readonly ToolDefinition[];
  readonly actions?: Readonly<Record<string, ActionDefinition>>;
  /** Origins that images may load from, beside the page's own. */
  readonly imageOrigins?: readonly string[];
  /** Shows diagnostic cards in place of safe fallbacks. */
  readonly debug?: boolean;
  readonly theme?: Theme;
  /** Which controls the window shows. With a relay, all of them by default. */
  readonly features?: { readonly [Name in Feature]?: boolean };
  /** Runs once when the overlay is created; what it returns runs on `destroy`. For presets. */
  // biome-ignore lint/suspicious/noConfusingVoidType: clean-up is optional
  setup?(overlay: ChatOverlay): (() => void) | void;
}

export interface OverlayEvents {
  open: undefined;
  close: undefined;
  send: { text: string };
  action: { widgetId: string; action: string; data: unknown };
  tool: ToolCall;
  error: ChatOverlayError;
  /** Produced only while someone listens. */
  diagnostic: { time: number; kind: string; detail: unknown };
}

export interface ChatOverlay {
  mount(target?: Element | string): void;
  unmount(): void;
  open(): void;
  close(): void;
  toggle(): void;
  destroy(): void;
  /** Resolves when the relay has accepted the message. Offline, it waits in the outbox. */
  send(text: string, options?: { context?: object; attachments?: readonly Attachment[] }): Promise<void>;
  /** Sends `text` in place of an earlier message of the user's. The old branch stays reachable. */
  edit(messageId: string, text: string): Promise<void>;
  /** Answers again, and keeps the old answer. Takes the question or its answer; by default the last. */
  regenerate(messageId?: string): Promise<void>;
  /** Takes a user's message, and a number within its `edits` or its `answers`. */
  showVersion(messageId: string, version: { edit: number } | { answer: number }): Promise<void>;
  /** `none` takes the feedback back. */
  rate(messageId: string, rating: "up" | "down" | "none", comment?: string): Promise<void>;
  /** Uploads a file for `send`. Its progress is in the state's `attachments`. */
  attach(file: File): Promise<Attachment>;
  /** Takes back a file that has not been sent. */
  detach(id: string): Promise<void>;
  readAttachment(id: string): Promise<Blob>;
  listConversations(): Promise<readonly Conversation[]>;
  /** In every tab. Without an id, a new one. */
  openConversation(id?: string): Promise<void>;
  renameConversation(id: string, title: string): Promise<void>;
  /** From the relay and from this browser. If it is open, a new one takes its place. */
  deleteConversation(id: string): Promise<void>;
  /** The same for all of this person's conversations, in every app of the relay. */
  eraseConversations(): Promise<void>;
  command(name: string, payload?: unknown): Promise<void>;
  stop(): Promise<void>;
  /** Answers again after a run that failed or was stopped. */
  retry(): Promise<void>;
  /** Takes a waiting or failed message out of the outbox. */
  cancel(id: string): void;
  approve(callId: string, approved: boolean): Promise<void>;
  /** Sends `widget.action` and resolves to its handler's output. A double click counts once. */
  act(widgetId: string, action: string, data?: unknown): Promise<unknown>;
  setContext(patch: object): void;
  registerWidget(widget: WidgetDefinition): () => void;
  registerTool(tool: ToolDefinition): () => void;
  hydrate(): Promise<void>;
  getState(): OverlayState;
  subscribe(listener: (state: OverlayState) => void): () => void;
  on<Name extends keyof OverlayEvents>(
    event: Name,
    listener: (detail: OverlayEvents[Name]) => void,
  ): () => void;
  readonly tools: {
    call(
      name: string,
      args?: unknown,
      options?: { signal?: AbortSignal; onProgress?(progress: ToolProgress): void },
    ): Promise<unknown>;
  };
  prefetch(options?: { model?: boolean }): Promise<void>;
  reset(): Promise<void>;
}
