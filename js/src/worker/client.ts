/**
 * The page's side of `serveTools`. Calls are posted only to a worker that is known to listen: one that is
 * new, or whose last call was cancelled, must first answer a ping. A worker from a factory that stays
 * silent after a cancellation is stuck in a loop, so it is ended, and waiting calls go to a new one.
 */

import { ChatOverlayError } from "../error.ts";
import type { CallContext, ToolDefinition } from "../types/overlay.ts";
import type { Reply, Request } from "./messages.ts";

type Source = NonNullable<ToolDefinition["worker"]>;

interface Call {
  readonly request: Request;
  readonly context: CallContext;
  stage: "waiting" | "posted" | "started";
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

/** How long a worker has to notice a cancellation. */
const patienceMs = 500;

const links = new WeakMap<Source, Link>();
let lastId = 0;

class Link {
  readonly #source: Source;
  readonly #calls = new Map<number, Call>();
  #worker: Worker | undefined;
  #state: "starting" | "listening" | "doubted" = "starting";
  #deadline: ReturnType<typeof setTimeout> | undefined;

  constructor(source: Source) {
    this.#source = source;
  }

  call(tool: string, args: unknown, context: CallContext): Promise<unknown> {
    const { signal, callId, caller } = context;
    const id = ++lastId;
    const cancel = (): void => this.#cancel(id, signal.reason);
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", cancel);
      const request: Request = { chatOverlay: "call", id, tool, args, callId, caller };
      this.#calls.set(id, { request, context, stage: "waiting", resolve, reject });
      this.#advance();
    }).finally(() => {
      signal.removeEventListener("abort", cancel);
      this.#calls.delete(id);
    });
  }

  #advance(): void {
    if (this.#calls.size === 0) return;
    if (!this.#worker) this.#start();
    if (this.#state !== "listening") return;
    for (const call of this.#calls.values()) {
      if (call.stage !== "waiting") continue;
      call.stage = "posted";
      try {
        this.#post(call.request);
      } catch (error) {
        call.reject(error);
      }
    }
  }

  #start(): void {
    this.#state = "starting";
    try {
      const worker = typeof this.#source === "function" ? this.#source() : this.#source;
      worker.addEventListener("message", this.#onMessage);
      worker.addEventListener("error", this.#onError);
      this.#worker = worker;
      this.#post({ chatOverlay: "ping" });
    } catch (error) {
      this.#failToStart((error as Error).message);
    }
  }

  #post(request: Request): void {
    this.#worker?.postMessage(request);
  }

  readonly #onMessage = ({ data }: MessageEvent<Reply | null>): void => {
    if (!data?.chatOverlay) return;
    if (data.chatOverlay === "ready") {
      clearTimeout(this.#deadline);
      this.#state = "listening";
      this.#advance();
      return;
    }
    const call = this.#calls.get(data.id);
    if (!call) return;
    if (data.chatOverlay === "started") call.stage = "started";
    else if (data.chatOverlay === "progress") call.context.progress(data.progress);
    else if (data.chatOverlay === "annotate") call.context.annotate(data.meta);
    else if (data.chatOverlay === "diagnose") call.context.diagnose(data.kind, data.detail);
    else if (data.chatOverlay === "output") call.resolve(data.output);
    else call.reject(new ChatOverlayError(data.code, data.message));
  };

  // A worker that has started outlives an uncaught error, and so do its calls.
  readonly #onError = (event: ErrorEvent): void => {
    if (this.#state === "starting") this.#failToStart(event.message ?? "its script did not load");
  };

  #failToStart(reason: string): void {
    const message = `The tool's worker did not start: ${reason}. Check its URL, and the page's worker-src policy.`;
    this.#drop(message, () => true);
  }

  #cancel(id: number, reason: unknown): void {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    call?.reject(reason);
    if (!call || (call.stage === "waiting" && this.#state === "starting")) return;
    this.#post({ chatOverlay: "cancel", id });
    if (typeof this.#source !== "function") return;
    this.#state = "doubted";
    this.#post({ chatOverlay: "ping" });
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.#replaceIfStuck(), patienceMs);
  }

  #replaceIfStuck(): void {
    // Another call may be what keeps the worker busy. If it is stuck as well, its own timeout leads back here.
    if ([...this.#calls.values()].some(({ stage }) => stage === "started")) {
      this.#deadline = setTimeout(() => this.#replaceIfStuck(), patienceMs);
      return;
    }
    this.#drop(
      "The tool's worker was ended because another call never yielded.",
      ({ stage }) => stage === "posted",
    );
    this.#advance();
  }

  /** Lets go of the worker, and fails the calls that are `lost` with it. */
  #drop(message: string, lost: (call: Call) => boolean): void {
    clearTimeout(this.#deadline);
    this.#worker?.removeEventListener("message", this.#onMessage);
    this.#worker?.removeEventListener("error", this.#onError);
    if (typeof this.#source === "function") this.#worker?.terminate();
    this.#worker = undefined;
    for (const [id, call] of this.#calls) {
      if (!lost(call)) continue;
      this.#calls.delete(id);
      call.reject(new ChatOverlayError("WORKER_FAILED", message));
    }
  }
}

/** Tools that name the same worker, or the same factory, share one worker. */
export function runInWorker(tool: ToolDefinition, args: unknown, context: CallContext): Promise<unknown> {
  const source = tool.worker as Source;
  const link = links.get(source) ?? new Link(source);
  links.set(source, link);
  return link.call(tool.name, args, context);
}
