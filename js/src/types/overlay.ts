/** The overlay object, its configuration, and what integrators define for it. Each of them refers to the others. */

import type { ChatOverlayError } from "../error.ts";
import type { Schema } from "./schema.ts";
import type {
  Attachment,
  Conversation,
  Failure,
  Json,
  OverlayState,
  ToolCall,
  ToolProgress,
  WidgetInstance,
} from "./state.ts";
import type {
  ChatTransport,
  SessionstreamTransport,
  SnapshotEntity,
  TokenSource,
  Translation,
  UiEventFrame,
} from "./transport.ts";
import type { LanguageOptions, Wording } from "./wording.ts";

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

export type DeepPartial<T> = T extends readonly (infer Item)[]
  ? DeepPartial<Item>[]
  : T extends object
    ? { [Key in keyof T]?: DeepPartial<T[Key]> }
    : T;

interface RenderBase {
  readonly instance: WidgetInstance;
  readonly overlay: ChatOverlay;
  /** The visitor's language. */
  readonly wording: Wording;
  /** This widget's actions so far, oldest first. They are durable, so a reload shows the same outcome. */
  readonly calls: readonly ToolCall[];
  /** Sends `widget.action`. Resolves to the handler's output and rejects with its error. */
  act(action: string, data?: unknown): Promise<unknown>;
  /** The absolute URL if images may load from it, else `undefined`. */
  imageUrl(url: string | undefined): string | undefined;
  /** The absolute URL if it is safe to link to, else `undefined`. */
  linkUrl(url: string | undefined): string | undefined;
  /** Adds a style sheet to the overlay's shadow root, once. Works under a strict CSP. */
  addStyles(css: string): void;
}

export type RenderContext<Props> = RenderBase &
  (
    | { readonly status: "ready"; readonly props: Props }
    | { readonly status: "draft" | "streaming"; readonly props: DeepPartial<Props> }
  );

export interface Rendered<Props> {
  update?(context: RenderContext<Props>): void;
  destroy?(): void;
}

export interface CallContext {
  readonly signal: AbortSignal;
  readonly callId: string;
  /** `model` for calls from the conversation, `host` for `tools.call`. */
  readonly caller: "model" | "host";
  progress(progress: ToolProgress): void;
  /** Adds facts to the result's `meta`. */
  annotate(meta: Record<string, Json>): void;
  /** Adds an entry to the diagnostics log, if one is open. */
  diagnose(kind: string, detail: Json): void;
}

export interface WidgetActionDefinition {
  readonly input?: Schema;
  /** The product command that handles it. By default, the one with the action's own name. */
  readonly command?: string;
  /** Once this action has succeeded, the widget takes no other. */
  readonly settles?: boolean;
}

export interface WidgetDefinition<Props = unknown, Request = unknown> {
  readonly name: string;
  readonly version: string;
  readonly description?: string;
  readonly schema: Schema;
  /** What the model sends for a resolved widget. */
  readonly request?: Schema;
  /** Expands the request into props: a function of the page, or the name of a server tool. */
  readonly resolve?: string | Bivariant<[request: Request, context: CallContext], Props | Promise<Props>>;
  readonly actions?: Readonly<Record<string, WidgetActionDefinition>>;
  // biome-ignore lint/suspicious/noConfusingVoidType: a renderer need not return anything
  render(el: HTMLElement, context: RenderContext<Props>): Rendered<Props> | void;
  /** Shown in place of `render` until the widget is ready. It and `error` may return `{ destroy }`. */
  loading?(el: HTMLElement, context: RenderContext<Props>): void;
  error?(el: HTMLElement, context: { error: Failure; instance: WidgetInstance; overlay: ChatOverlay }): void;
}

/** A function type that is checked like a method, so typed definitions fit in one list. */
type Bivariant<Args extends unknown[], Result> = { call(...args: Args): Result }["call"];

export interface ActionDefinition<Input = unknown> {
  readonly input?: Schema;
  run(data: Input, context: CallContext): unknown;
}

export interface ToolDefinition<Args = unknown> {
  readonly name: string;
  readonly description?: string;
  readonly input?: Schema;
  /** A thrown error's string `code` becomes the result's code; any other is `TOOL_FAILED`. */
  run?(args: Args, context: CallContext): unknown;
  /** In place of `run`: a worker that calls `serveTools`, or a function that starts one. */
  readonly worker?: Worker | (() => Worker);
  /** Safe to repeat, and needs no approval. */
  readonly readOnly?: boolean;
  readonly approval?: "always" | "never";
  /** Names a consent that the user gives once per conversation before any such tool runs. */
  readonly consent?: string;
  readonly visibility?: "model_visible" | "user_visible_only" | "local_only";
  readonly timeoutMs?: number;
  /** Rejects if the tool cannot work in this browser. It is then withheld from the model, with that error. */
  check?(): Promise<void>;
  /** Fetches what the tool loads lazily, for `overlay.prefetch()`. */
  prefetch?(options: { model?: boolean }): Promise<void>;
  /** Fills the approval card with what will happen. By default the card lists the arguments. */
  preview?(el: HTMLElement, args: Args, wording: Wording): void | Promise<void>;
  /** Adds to a finished call's card: a diff, say, with Undo. */
  renderResult?(el: HTMLElement, call: ToolCall, overlay: ChatOverlay, wording: Wording): void;
}

export type SuggestionProvider = (input: {
  context: Readonly<Record<string, unknown>>;
  state: OverlayState;
}) => readonly string[] | Promise<readonly string[]>;
