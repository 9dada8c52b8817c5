/** What integrators define: widgets, actions, tools and suggestion providers. */

import type { ChatOverlay } from "./overlay.ts";
import type { Schema } from "./schema.ts";
import type { Failure, Json, OverlayState, ToolCall, ToolProgress, WidgetInstance } from "./state.ts";
import type { Wording } from "./wording.ts";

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
