/** The bridge to the integrator's own transport and mapping functions. */

import type {
  Command,
  Disconnect,
  Snapshot,
  SnapshotEntity,
  Translation,
  UiEventFrame,
} from "../types/transport.ts";
import { codeOf, messageOf } from "./failure.ts";
import type { Shell } from "./halves.ts";
import type { Link } from "./link.ts";
import type { Messages } from "./notices.ts";
import { transportOf } from "./transport.ts";
import { unwrap } from "./unwrap.ts";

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
      alias !== sessionId && item.sessionId === alias ? { ...item, sessionId } : item;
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
          if (this.#shell.config.mapEvent) this.#mapEvent(event, receive);
          else receive({ uiEvent: event });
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
    const receive = this.#link.receiver(stream);
    if (kind === "snapshot") receive({ snapshot: this.#mapSnapshot(body) });
    else this.#mapEvent(body as UiEventFrame, receive);
  }

  #mapEvent(event: UiEventFrame, receive: ReturnType<Link["receiver"]>): void {
    for (const uiEvent of this.#translate(event, this.#shell.config.mapEvent)) receive({ uiEvent });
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
