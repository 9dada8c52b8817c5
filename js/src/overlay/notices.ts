/** The two directions between the facade and the Rust runtime. */

import type {
  Connection,
  Failure,
  Json,
  Ordinal,
  OutboxMessage,
  ToolCall,
  ToolResult,
} from "../types/state.ts";
import type { Command } from "../types/transport.ts";

export type EntityKind = "Message" | "Widget" | "ToolCall" | "Run" | "Suggestions" | "Context";
/** Set (0), append (1) or remove (2), at a path that is known to lead somewhere. */
export type PatchOperation = [op: 0 | 1 | 2, path: string[], value: Json];

export type TextNotice = [name: "text", index: number, ordinal: Ordinal, appended: string];

/** What changes the state. An index counts the entities since the last `timeline`. */
export type StateNotice =
  | [name: "timeline", snapshotOrdinal: Ordinal, hydrated: boolean]
  | [name: "entity", index: number, kind: EntityKind, fields: Record<string, unknown>]
  | TextNotice
  | [name: "patch", index: number, ordinal: Ordinal, operations: PatchOperation[]]
  | [name: "problem", index: number, problem: Failure | null]
  | [name: "result", index: number, keptInTheBrowser: ToolResult]
  | [name: "outbox", messages: OutboxMessage[]]
  | [name: "connection", connection: Connection]
  | [name: "session", id: string]
  | [name: "error", failure: Failure];

/** What the facade must do, once the state is published. */
export type TaskNotice =
  | [name: "settle", id: string, failure: Failure | null, output?: unknown]
  | [name: "token", question: number]
  | [name: "run", call: ToolCall, byHost: boolean]
  | [name: "abort", id: string, reason: Failure]
  | [name: "ended", index: number]
  | [name: "acted", action: { widgetId: string; action: string; data: unknown }]
  | [name: "connect", stream: number, sessionId: string]
  | [name: "disconnect"]
  | [name: "send", request: number, command: Command]
  | [name: "map", stream: number, kind: string, body: Record<string, unknown>]
  | [name: "diagnostic", kind: string, detail: unknown];

/** Whose data is shown. `forget` says that the last person has left this page, and `departed` this browser. */
export type IdentityNotice = [name: "partition", id: string] | [name: "forget" | "departed"];

export type Notice = StateNotice | TaskNotice | IdentityNotice;

/** A token, and whose it is. */
export interface Ticket {
  token: string;
  person: string;
}

/** Calls that end in a `settle` notice, and their arguments. */
export interface Requests {
  /** For the open conversation, unless `session` names one. */
  command: { name: string; payload?: unknown; session?: string };
  call: { name: string; args: unknown };
  /** The patches that waited while the relay was not needed. */
  context: object[];
  hydrate: null;
  /** Gives a `Ticket` for a request of the facade's own. */
  authorize: null;
  /** That request's answer, with the status 0 if none came. Gives a new ticket if it is to be made again. */
  answered: Ticket & Partial<Failure> & { status: number };
  /** Rejects if a message cannot take `count` files of `total` bytes, the last of them of `size`. */
  fit: { size: number; count: number; total: number };
  choose: { session: string };
  /** Empty for every conversation. */
  deleted: { session: string };
  reset: null;
}

/** Calls that have no outcome. Their id, if any, says what they are about. */
export interface Messages {
  connect: null;
  online: null;
  /** The user may have just signed out. */
  look: null;
  register: object;
  diagnostics: { on: boolean };
  cancel: null;
  abort: null;
  finish: { output?: unknown; error?: Failure; meta?: object };
  token: { token?: string; subject?: string; error?: string; offline?: boolean };
  sent: Partial<Failure> & { status: number };
  closed: Partial<Failure> & { status: number };
  /** A request that the runtime before this one left unsettled. */
  inherit: null;
  leave: null;
}
