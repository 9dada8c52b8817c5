/** The page's side of a worker module: started on first use, kept warm, and started again after it is ended. */

import { loadWasm, loadWorker, startWorker } from "../assets.ts";
import { ChatOverlayError } from "../error.ts";
import type { CallContext } from "../types/overlay.ts";
import type { FromWorker, ToWorker, WorkerRequest } from "./messages.ts";

export type { WorkerRequest };

export interface RequestOptions
  extends Partial<Pick<CallContext, "signal" | "progress" | "annotate" | "diagnose">> {
  /** Counted from when the worker takes the request up. */
  readonly timeoutMs?: number;
  readonly blob?: Blob;
}

export class WorkerHost {
  readonly #name: string;
  readonly #advice: string;
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** `advice` says what to do after a timeout. */
  constructor(name: string, advice = "Narrow the task, or raise `timeout_ms`.") {
    this.#advice = advice;
    this.#name = name;
  }

  async prefetch(): Promise<void> {
    await Promise.all([loadWasm(this.#name), loadWorker(this.#name)]);
  }

  /** Requests run one at a time, in order, so ending the worker costs no other its work. */
  request<Output = unknown>(request: WorkerRequest, options: RequestOptions = {}): Promise<Output> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      const cancel = () => reject(cancelled());
      if (signal?.aborted) return cancel();
      signal?.addEventListener("abort", cancel);
      this.#queue = this.#queue
        .then(() => this.#run(request, options))
        .then((output) => resolve(output as Output), reject)
        .finally(() => signal?.removeEventListener("abort", cancel));
    });
  }

  /** Like `request`, but once begun it runs to its end: whoever asked must learn that a change was made. */
  commit<Output>(request: WorkerRequest, options: RequestOptions = {}): Promise<Output> {
    const outcome = this.#queue.then(() => this.#run(request, options, false));
    this.#queue = outcome.catch(() => {});
    return outcome as Promise<Output>;
  }

  async #run(request: WorkerRequest, options: RequestOptions, interruptible = true): Promise<unknown> {
    const { signal, blob, annotate, diagnose } = options;
    const warm = this.#worker !== undefined;
    if (!warm && !signal?.aborted) await this.#start(diagnose);
    if (signal?.aborted) throw cancelled();
    const started = performance.now();
    const { output, memoryBytes } = await this.#exchange(
      { request, blob },
      interruptible ? options : { ...options, signal: undefined },
    );
    annotate?.({ worker: this.#name, warm, workerMs: since(started), wasmMemoryBytes: memoryBytes });
    return output;
  }

  async #start(diagnose: RequestOptions["diagnose"]): Promise<void> {
    const started = performance.now();
    const [module] = await Promise.all([loadWasm(this.#name), loadWorker(this.#name)]);
    this.#worker = await startWorker(this.#name);
    await this.#exchange({ module }, {});
    diagnose?.("wasm", { name: this.#name, startMs: since(started) });
  }

  #exchange(message: ToWorker, options: RequestOptions): Promise<Extract<FromWorker, { output: unknown }>> {
    const { signal, timeoutMs, progress } = options;
    const worker = this.#worker as Worker;
    const listening = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;

    return new Promise<Extract<FromWorker, { output: unknown }>>((resolve, reject) => {
      const end = (error: ChatOverlayError) => {
        worker.terminate();
        this.#worker = undefined;
        reject(error);
      };
      const crash = (cause: string) =>
        end(new ChatOverlayError("TOOL_FAILED", `The ${this.#name} worker stopped: ${cause}`));
      const receive = ({ data }: MessageEvent<FromWorker>) => {
        if ("progress" in data) progress?.(data.progress);
        else if ("trap" in data) crash(data.trap);
        else if ("failure" in data) reject(new ChatOverlayError(data.failure.code, data.failure.message));
        else resolve(data);
      };
      const blocked = `it could not start. A Content-Security-Policy must allow "worker-src blob:".`;
      worker.addEventListener("message", receive, listening);
      worker.addEventListener("error", (event) => crash(event.message || blocked), listening);
      signal?.addEventListener("abort", () => end(cancelled()), listening);
      if (timeoutMs !== undefined) {
        const late = `The ${this.#name} worker was ended after ${timeoutMs} ms. ${this.#advice}`;
        timer = setTimeout(() => end(new ChatOverlayError("TIMEOUT", late)), timeoutMs);
      }
      worker.postMessage(message);
    }).finally(() => {
      clearTimeout(timer);
      listening.abort();
    });
  }
}

function cancelled(): ChatOverlayError {
  return new ChatOverlayError("CANCELLED", "The call was cancelled.");
}

function since(started: number): number {
  return Math.round(performance.now() - started);
}
