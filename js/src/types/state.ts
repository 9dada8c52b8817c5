/** The immutable state that an overlay hands out. Unchanged items keep their identity. */

import type { ChatOverlayError } from "../error.ts";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A 64-bit count as a decimal string: real ones exceed 2^53. */
export type Ordinal = string;

export interface Failure {
  readonly code: string;
  readonly message: string;
  readonly retryable?: boolean;
  /** When a message that met the rate limit is sent again, in milliseconds since 1970. */
  readonly retryAt?: number;
}

interface Entity {
  readonly id: string;
  readonly createdOrdinal: Ordinal;
  readonly updatedOrdinal: Ordinal;
}

export interface Message extends Entity {
  readonly role: "user" | "assistant" | "reasoning" | "operator";
  readonly content: string;
  readonly status: "streaming" | "complete" | "stopped" | "failed";
  readonly attachments: readonly Attachment[];
  /** On a user's message that has been edited: which of its wordings this is. */
  readonly edits?: Versions;
  /** On a user's message that has been answered again: which of its answers follows. */
  readonly answers?: Versions;
  readonly feedback?: { readonly rating: "up" | "down"; readonly comment: string };
}

/** `shown` counts from 1, oldest first. */
export interface Versions {
  readonly shown: number;
  readonly count: number;
}

export interface Attachment {
  readonly id: string;
  readonly name: string;
  readonly mediaType: string;
  /** In bytes. */
  readonly size: number;
}

/** A file that no message has named yet. */
export interface DraftAttachment extends Attachment {
  readonly status: "uploading" | "ready" | "failed";
  /** From 0 to 1. */
  readonly progress: number;
  readonly error?: Failure;
}

export interface Conversation {
  readonly id: string;
  readonly title: string;
  /** Milliseconds since 1970. */
  readonly updatedAt: number;
}

export type WidgetStatus = "draft" | "streaming" | "ready" | "error" | "removed";

export interface WidgetInstance<Props = unknown> extends Entity {
  readonly widget: string;
  readonly version: string;
  readonly parentMessageId: string;
  readonly status: WidgetStatus;
  readonly props: Props;
  /** Set when this page does not know the widget or its props break the schema. It must not be rendered. */
  readonly problem?: Failure;
}

export interface ToolResult {
  readonly ok: boolean;
  readonly output?: unknown;
  readonly error?: Failure;
  readonly meta?: { readonly [key: string]: Json };
}

export interface ToolProgress {
  readonly message?: string;
  readonly done?: number;
  readonly total?: number;
}

export interface ToolCall extends Entity {
  readonly tool: string;
  readonly description: string;
  readonly args: unknown;
  readonly execution: "server" | "client";
  /** Who asked: the model, a widget that needs its props, or the user through an action. */
  readonly purpose: "model" | "resolve" | "action";
  readonly clientId: string;
  /** True while the call waits for Allow or Deny. */
  readonly needsApproval: boolean;
  readonly approved: boolean;
  /** The consent that Allow also gives for the rest of the conversation, such as "files". */
  readonly consent: string;
  readonly widgetId: string;
  readonly action: string;
  /** Absent until the call has ended. */
  readonly result?: ToolResult;
  /** Known only in the tab that runs the tool. */
  readonly progress?: ToolProgress;
}

export interface TimelineItem {
  readonly kind: "message" | "widget" | "toolCall";
  readonly id: string;
}

/** A message that is not in the timeline yet. It keeps its id when it gets there. */
export interface OutboxMessage {
  readonly id: string;
  readonly text: string;
  readonly attachments?: readonly Attachment[];
  /** `waiting` and `failed` ones can be cancelled. A `queued` one is at the relay, behind the current run. */
  readonly status: "waiting" | "sending" | "queued" | "failed";
  readonly error?: Failure;
}

export type RunStatus = "idle" | "thinking" | "streaming" | "tool" | "error";
export type Connection = "idle" | "connecting" | "connected" | "reconnecting" | "signed-out" | "unavailable";

export interface OverlayState {
  readonly sessionId: string;
  /** False while the state is empty or comes from this browser's cache. */
  readonly hydrated: boolean;
  readonly snapshotOrdinal: Ordinal;
  readonly messages: Readonly<Record<string, Message>>;
  readonly widgets: Readonly<Record<string, WidgetInstance>>;
  readonly toolCalls: Readonly<Record<string, ToolCall>>;
  readonly timeline: readonly TimelineItem[];
  readonly outbox: readonly OutboxMessage[];
  /** This tab's files for the next message. */
  readonly attachments: readonly DraftAttachment[];
  /** The latest first. Absent until `listConversations` is called, and kept up to date from then on. */
  readonly conversations?: readonly Conversation[];
  readonly suggestions: readonly string[];
  /** The greeting of the relay's profile, until the conversation begins. Absent or empty if it has none. */
  readonly welcome?: string;
  readonly context: Readonly<Record<string, Json>>;
  readonly status: RunStatus;
  readonly runId: string;
  /** Why the last run failed, while `status` is `error`. */
  readonly runError?: Failure;
  /** `requested` while the model is paused for a person, and `joined` once one has replied. */
  readonly handoff: "none" | "requested" | "joined";
  readonly connection: Connection;
  readonly open: boolean;
  /** The most recent errors, oldest first. */
  readonly errors: readonly ChatOverlayError[];
}
