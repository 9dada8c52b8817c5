/**
 * The life of one overlay's WASM runtime: loading it, calling it, draining its notices, and replacing it after
 * a trap or a stay in the back/forward cache. Rust only ever queues work here, so callbacks never run beneath it.
 */

import { instantiate } from "../../generated/sdk.factory.js";
import type { Runtime } from "../../generated/sdk.js";
import { loadWasm } from "../assets.ts";
import { ChatOverlayError } from "../error.ts";
import type { Failure } from "../types/state.ts";
import { Mailbox } from "./mailbox.ts";
import type { Messages, Notice, Requests } from "./notices.ts";

type Call = [name: string, id: string, json: string];

type Frame = { uiEvent?: object; snapshot?: object };

export interface LinkOwner {
  settings(): object;
  receive(notices: Notice[]): void;
  /** A new runtime knows nothing. Calls made here go ahead of those that waited for it. */
  started(): void;
  stopped(): void;
  /** `isFinal` unless the runtime is being restarted. */
  failed(error: ChatOverlayError, isFinal: boolean): void;
}

/** A fault that comes back at once would otherwise restart the runtime without end. */
const MAX_TRAPS_PER_MINUTE = 3;

const PAGE_EVENTS = ["pagehide", "pageshow", "online", "click", "visibilitychange"];

const resolved = Promise.resolve();
const { timeOrigin } = performance;
const now = (): number => timeOrigin + performance.now();

/** `crypto.randomUUID` is missing on plain-HTTP pages. */
export const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36)).join("");

export class Link {
  readonly #owner: LinkOwner;
  readonly #pending = new Map<
    string,
    { call: Call; resolve(output: unknown): void; reject(error: unknown): void }
  >();
  #waiting: Call[] = [];
  #runtime?: Runtime;
  #exports?: WebAssembly.ModuleImports;
  /** The exports that the validator was last linked to. */
  #linked?: object;
  #validator?: WebAssembly.Module;
  #mailbox = new Mailbox();
  #resources = new Map<string, () => void>();
  #loading = false;
  #away = false;
  #destroyed = false;
  #isScheduled = false;
  /** The runtime has work to do. A delta leaves it none. */
  #isWoken = false;
  #clientId = "";
  #traps: number[] = [];

  constructor(owner: LinkOwner) {
    this.#owner = owner;
    for (const event of PAGE_EVENTS) globalThis.addEventListener?.(event, this.#onPageEvent, true);
  }

  /** For what matters only to the runtime that is there now. */
  tell<Name extends keyof Messages>(name: Name, id: string | number, argument: Messages[Name]): void {
    this.#call([name, `${id}`, JSON.stringify(argument)]);
  }

  /** For an answer that comes later. It must not reach a newer runtime, which numbers its questions anew. */
  answerer(): Link["tell"] {
    const asker = this.#runtime;
    return (name, id, argument) => {
      if (asker === this.#runtime) this.tell(name, id, argument);
    };
  }

  /** The same for the frames of one stream. */
  receiver(stream: number): (frame: Frame) => void {
    const runtime = this.#runtime;
    return (frame) => this.#receive(runtime, stream, frame, 0);
  }

  #receive(runtime: Runtime | undefined, stream: number, frame: Frame | undefined, arrival: number): void {
    if (!runtime || runtime !== this.#runtime) return;
    try {
      if (this.#mailbox.offer(runtime, stream, frame?.uiEvent, arrival)) {
        this.#schedule();
      } else {
        runtime.frame(now(), stream, frame, !arrival);
        this.#wake();
      }
    } catch (cause) {
      this.#recover(cause);
    }
  }

  /** Starts the runtime if need be. */
  ask<Name extends keyof Requests>(name: Name, argument: Requests[Name], id = randomId()): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#destroyed) throw destroyedError();
      const call: Call = [name, id, toJson(argument)];
      this.#pending.set(id, { call, resolve, reject });
      if (this.#runtime) this.#call(call);
      else this.#waiting.push(call);
      this.start();
    });
  }

  abort(id: string): void {
    this.#waiting = this.#waiting.filter((call) => call[1] !== id);
    if (this.#runtime) this.tell("abort", id, null);
    else this.settle(id, { code: "CANCELLED", message: "The call was aborted." }, undefined);
  }

  settle(id: string, failure: Failure | null, output: unknown, cause?: unknown): void {
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    if (failure) request?.reject(new ChatOverlayError(failure.code, failure.message, { cause }));
    else request?.resolve(output ?? undefined);
  }

  async start(): Promise<void> {
    if (this.#runtime || this.#loading || this.#away || this.#destroyed) return;
    this.#loading = true;
    try {
      const { Runtime, exports } = await instantiate(await loadWasm("sdk"));
      this.#exports = exports;
      if (this.#validator) await this.#linkValidator();
      if (this.#away || this.#destroyed) return;
      const restarts = this.#clientId;
      this.#clientId = randomId();
      this.#mailbox = new Mailbox();
      const runtime = new Runtime(
        JSON.stringify({ ...this.#owner.settings(), clientId: this.#clientId, restarts }),
        this.#mailbox,
      );
      this.#resources = new Map();
      const receive = (stream: number, source: string | MessageEvent): void =>
        this.#receive(runtime, stream, parse(typeof source === "string" ? source : source.data), now());
      runtime.start(this.#wake, receive, this.#resources);
      this.#runtime = runtime;
      this.#owner.started();
      for (const call of this.#waiting.splice(0)) this.#call(call);
    } catch (cause) {
      this.#giveUp(
        cause instanceof ChatOverlayError
          ? cause
          : new ChatOverlayError("LOAD_FAILED", `The runtime did not start: ${cause}`, { cause }),
      );
    } finally {
      this.#loading = false;
    }
  }

  /** Must have resolved before any definition is registered. It holds for later runtimes too. */
  async loadValidator(): Promise<void> {
    this.#validator = await loadWasm("validator");
    await this.#linkValidator();
  }

  /** The validator works in the runtime's memory, and enters itself in its table of functions. */
  async #linkValidator(): Promise<void> {
    const exports = this.#exports;
    if (!exports || exports === this.#linked) return;
    await WebAssembly.instantiate(this.#validator as WebAssembly.Module, { r: exports });
    this.#linked = exports;
  }

  destroy(): void {
    this.#leave();
    this.#destroyed = true;
    for (const event of PAGE_EVENTS) globalThis.removeEventListener?.(event, this.#onPageEvent, true);
    this.#rejectAll(destroyedError());
  }

  #call(call: Call): void {
    try {
      this.#runtime?.call(now(), ...call);
      this.#wake();
    } catch (cause) {
      this.#recover(cause);
    }
  }

  readonly #wake = (): void => {
    this.#isWoken = true;
    this.#schedule();
  };

  #schedule(): void {
    // Not an animation frame: hidden tabs must still run tools and acknowledge.
    if (!this.#isScheduled) resolved.then(this.#drain);
    this.#isScheduled = true;
  }

  readonly #drain = (): void => {
    this.#isScheduled = false;
    if (this.#isWoken) {
      this.#isWoken = false;
      try {
        this.#runtime?.drain(now());
      } catch (cause) {
        this.#recover(cause);
      }
    }
    const notices = this.#mailbox.take();
    if (notices && this.#runtime) this.#owner.receive(notices);
  };

  readonly #onPageEvent = ({ type }: Event): void => {
    if (type === "online") {
      this.tell("online", "", null);
    } else if (type === "pagehide") {
      // A page that holds a socket or a lock is kept out of the back/forward cache.
      this.#away = true;
      this.#leave();
    } else if (type !== "pageshow") {
      this.tell("look", "", null);
    } else if (this.#away) {
      this.#away = false;
      this.#handOver(false);
    }
  };

  #leave(): void {
    try {
      this.#runtime?.call(now(), "leave", "", "null");
      this.#runtime?.drain(now());
    } finally {
      this.#stop();
    }
  }

  #stop(): void {
    if (!this.#runtime) return;
    this.#runtime = this.#exports = undefined;
    for (const release of this.#resources.values()) release();
    this.#resources.set("stopped", () => {});
    this.#owner.stopped();
  }

  #recover(cause: unknown): void {
    this.#stop();
    this.#traps = [...this.#traps.filter((time) => time > now() - 60_000), now()];
    const error = new ChatOverlayError("RUNTIME_FAILED", `The runtime crashed: ${cause}`, { cause });
    if (this.#traps.length > MAX_TRAPS_PER_MINUTE) {
      this.#giveUp(error);
    } else {
      this.#owner.failed(error, false);
      queueMicrotask(() => this.#handOver(true));
    }
  }

  /** Gives a new runtime the unsettled requests. A message may be repeated, as its id makes it count once. */
  #handOver(isSameVisit: boolean): void {
    const unsent = this.#waiting.splice(0);
    for (const [id, { call }] of this.#pending) {
      const [name, , json] = call;
      if (
        unsent.includes(call) ||
        name === "hydrate" ||
        (isSameVisit && json.startsWith('{"name":"chat.submit"'))
      )
        this.#waiting.push(call);
      else if (name === "command") this.#waiting.push(["inherit", id, "null"]);
      else
        this.settle(
          id,
          { code: "INTERRUPTED", message: "The runtime was restarted during the call." },
          undefined,
        );
    }
    if (this.#clientId || this.#waiting.length) this.start();
  }

  #giveUp(error: ChatOverlayError): void {
    this.#owner.failed(error, true);
    this.#rejectAll(error);
  }

  #rejectAll(error: ChatOverlayError): void {
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
    this.#waiting = [];
  }
}

const destroyedError = (): ChatOverlayError =>
  new ChatOverlayError("DESTROYED", "The overlay has been destroyed.");

/** The runtime reports what is not JSON. */
function parse(json: string): Frame | undefined {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function toJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (cause) {
    throw new ChatOverlayError("INVALID_ARGS", `The value cannot be sent as JSON: ${cause}`, { cause });
  }
}
