/** The transport options as the runtime reads them, and the bridge to the integrator's token, transport and mapping functions. */

import type { ChatOverlayConfig } from "../types/overlay.ts";
import type {
  ChatTransport,
  Command,
  Disconnect,
  SessionstreamOptions,
  Snapshot,
  SnapshotEntity,
  Translation,
  UiEventFrame,
} from "../types/transport.ts";
import { codeOf, messageOf } from "./failure.ts";
import type { Link } from "./link.ts";
import type { Messages } from "./notices.ts";
import type { Shell } from "./shell.ts";
import { unwrap } from "./unwrap.ts";

type AnyTransport = Partial<SessionstreamOptions & ChatTransport>;

const transportOf = (config: ChatOverlayConfig): AnyTransport => config.transport ?? {};
const tokenOf = (config: ChatOverlayConfig) => config.token ?? transportOf(config).token;
const absolute = (url: string, base: string | undefined = globalThis.document?.baseURI): string =>
  new URL(url, base).href;

export function settingsOf({ config, keys }: Shell) {
  const { url, commandUrl, headers = {}, reconnect, heartbeatMs, connect, send } = transportOf(config);
  const socket = url ?? (config.relay && `${config.relay.replace(/\/+$/, "")}/ws`);
  const http = socket && absolute(socket).replace(/^ws/, "http");
  const commands = http && (commandUrl ? absolute(commandUrl) : absolute("commands", http));
  const baseUrl = http && absolute(".", http).slice(0, -1);
  return {
    ...(typeof reconnect === "object" && reconnect),
    connectOnce: reconnect === false,
    heartbeatMs,
    relay: connect ? "the transport" : baseUrl,
    app: config.app ?? "default",
    sessionId: config.session?.id,
    userId: config.session?.userId,
    hostTokens: !!tokenOf(config),
    relayRoutes: !send && commands === `${baseUrl}/commands`,
    customStream: !!connect,
    customSend: !!send,
    mapped: !!(config.mapEvent ?? config.mapEntity),
    socketUrl: http?.replace(/^http/, "ws"),
    commandUrl: commands,
    baseUrl,
    // In lower case, so that ours replace the integrator's and are not joined to them.
    headers: Object.fromEntries(new Headers(headers)),
    identityKey: keys[0],
    tabKey: `${keys[1]}page`,
    busyKey: `${keys[1]}busy`,
  };
}

export async function askForToken(config: ChatOverlayConfig): Promise<Messages["token"]> {
  try {
    const source = tokenOf(config);
    const token = typeof source === "function" ? await source() : source;
    if (token && typeof token !== "string") throw new Error("it must give a string");
    return { token, subject: token && subjectOf(token) };
  } catch (error) {
    return { error: messageOf(error), offline: globalThis.navigator?.onLine === false };
  }
}

/** Only tells one user's local data from another's. The relay verifies the token. */
function subjectOf(jwt: string): string {
  try {
    return `${JSON.parse(atob((jwt.split(".")[1] ?? "").replace(/-/g, "+").replace(/_/g, "/"))).sub}`;
  } catch {
    return "";
  }
}

export class TransportBridge {
  readonly #shell: Shell;
  readonly #link: Link;
  readonly #report: (code: string, message: string, cause: unknown) => void;
  #connection?: Promise<Disconnect>;

  constructor(shell: Shell, link: Link, report: (code: string, message: string, cause: unknown) => void) {
    this.#shell = shell;
    this.#link = link;
    this.#report = report;
  }

  connect(stream: number, sessionId: string): void {
    const tell = this.#link.answerer();
    const receive = this.#link.receiver(stream);
    const onError = (error: unknown): void => tell("closed", stream, refusal(error));
    // Unless the page named the session, our id is made up, and the transport's first snapshot may give its own.
    let alias = this.#shell.config.session?.id;
    const own = <Item extends Snapshot>(item: Item): Item =>
      item.sessionId === alias ? { ...item, sessionId } : item;
    const connect = async (): Promise<Disconnect> =>
      transportOf(this.#shell.config).connect?.({
        sessionId,
        onSnapshot: (frame) => {
          const snapshot = unwrap(frame, "snapshot");
          alias ??= snapshot.sessionId;
          receive({ snapshot: this.#mapSnapshot(own(snapshot)) });
        },
        onEvent: (frame) => {
          const event = own(unwrap(frame, "uiEvent"));
          for (const uiEvent of this.#translate(event, this.#shell.config.mapEvent)) receive({ uiEvent });
        },
        onError,
      });
    this.#connection = connect().catch(onError);
  }

  disconnect(): void {
    this.#connection
      ?.then((handle) => (typeof handle === "function" ? handle() : handle?.close?.()))
      .catch(console.error);
    this.#connection = undefined;
  }

  async send(request: number, command: Command): Promise<void> {
    const tell = this.#link.answerer();
    try {
      await transportOf(this.#shell.config).send?.(command);
      tell("sent", request, { status: 202 });
    } catch (error) {
      tell("sent", request, refusal(error));
    }
  }

  map(stream: number, kind: string, body: object): void {
    const frames =
      kind === "snapshot"
        ? [{ snapshot: this.#mapSnapshot(body) }]
        : this.#translate(body as UiEventFrame, this.#shell.config.mapEvent).map((uiEvent) => ({ uiEvent }));
    for (const frame of frames) this.#link.receiver(stream)(frame);
  }

  #mapSnapshot(snapshot: { entities?: readonly SnapshotEntity[] }): object {
    const entities = snapshot.entities?.flatMap((entity) =>
      this.#translate(entity, this.#shell.config.mapEntity),
    );
    return { ...snapshot, entities };
  }

  #translate<Item>(item: Item, translation: Translation<Item> | undefined): Item[] {
    if (!translation) return [item];
    try {
      const changes = translation(item);
      return changes === null
        ? []
        : [changes].flat().map((change) => ({ ...item, ...(change as Partial<Item>) }));
    } catch (cause) {
      this.#report("MAP_FAILED", `mapEvent or mapEntity threw: ${messageOf(cause)}`, cause);
      return [];
    }
  }
}

/** An error of the integrator's transport, as the HTTP answer that would mean the same. */
function refusal(error: unknown): Messages["sent"] {
  const { status, retryable } = Object(error);
  return {
    status: typeof status === "number" && status >= 400 ? status : retryable === false ? 400 : 503,
    code: codeOf(error, "TRANSPORT_FAILED"),
    message: messageOf(error),
  };
}
