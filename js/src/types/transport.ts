/** How frames and commands travel: over the sessionstream protocol, or through the integrator's own code. */

import type { Ordinal } from "./state.ts";

/** No token means a guest. A function is called again whenever a new token may be needed. */
export type TokenSource = string | (() => string | undefined | Promise<string | undefined>);

export interface UiEventFrame {
  readonly sessionId?: string;
  readonly eventOrdinal: Ordinal | number;
  readonly name: string;
  readonly payload?: unknown;
}

export interface SnapshotEntity {
  readonly kind: string;
  readonly id: string;
  readonly createdOrdinal?: Ordinal | number;
  readonly lastEventOrdinal?: Ordinal | number;
  readonly tombstone?: boolean;
  readonly payload?: unknown;
}

export interface Snapshot {
  readonly sessionId?: string;
  readonly snapshotOrdinal?: Ordinal | number;
  readonly entities?: readonly SnapshotEntity[];
}

/** Gives the fields that change, or a list of such to make several items of one. */
export type Translation<Item> = (item: Item) => Partial<Item> | readonly Partial<Item>[] | null | undefined;

export interface Command {
  /** A command may be sent more than once, always with the same id. */
  readonly id: string;
  readonly name: string;
  readonly sessionId: string;
  readonly app: string;
  readonly clientId: string;
  readonly payload: unknown;
}

export interface TransportHandlers {
  readonly sessionId: string;
  onSnapshot(snapshot: Snapshot): void;
  onEvent(frame: UiEventFrame): void;
  /** The connection is broken. It is closed, and `connect` is called again after a delay. */
  onError(error: unknown): void;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a transport may have nothing to close
export type Disconnect = (() => void) | { close(): void } | void;

export interface ChatTransport {
  connect(handlers: TransportHandlers): Disconnect | Promise<Disconnect>;
  /** A rejection is retried, unless the error has a 4xx `status` or `retryable: false`. */
  send(command: Command): unknown;
}

export interface SessionstreamOptions {
  /** The socket, such as `wss://chat.example/assistant/ws`. */
  readonly url: string;
  /** By default `commands`, beside `url`. */
  readonly commandUrl?: string;
  /** For HTTP requests. Browsers cannot add headers to a socket. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly token?: TokenSource;
  readonly reconnect?: boolean | { readonly minDelayMs?: number; readonly maxDelayMs?: number };
  /** How long the server may be silent before the connection is probed. 20 seconds by default. */
  readonly heartbeatMs?: number;
  /** Delivers commands in place of `commandUrl`, for a server with routes of its own. */
  readonly send?: ChatTransport["send"];
}

export interface SessionstreamTransport extends SessionstreamOptions {
  readonly type: "sessionstream";
}
