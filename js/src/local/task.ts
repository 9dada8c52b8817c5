/** The tasks of `wasm.run_task`. */

import { type RequestOptions, WorkerHost, type WorkerRequest } from "./host.ts";

export interface Task {
  /** One line for the model: its arguments and output. */
  readonly usage: string;
  /** Applies when a call names no `timeout_ms`. */
  readonly timeoutMs: number;
  run(request: WorkerRequest, options: RequestOptions): Promise<unknown>;
  prefetch(options: { model?: boolean }): Promise<void>;
}

/** Not the files worker, so that ending a runaway task never interrupts a write. */
const host = /* @__PURE__ */ new WorkerHost("tasks");

function textTask(usage: string): Task {
  return {
    usage,
    timeoutMs: 60_000,
    run: (request, options) => host.request(request, options),
    prefetch: () => host.prefetch(),
  };
}

export function textTasks(): Record<"grep" | "tokenize" | "transcode", Task> {
  return {
    grep: textTask(
      "{ query, root? (folder or file) or documents? ([{ path, text }]), regex?, ignore_case?, glob?, context? (lines), limit?, encoding? }: the matching lines",
    ),
    tokenize: textTask("{ text or path, limit?, encoding? }: words, and word, character and line counts"),
    transcode: textTask(
      '{ text or path, from?, to }: converts between "base64", "hex", "lf", "crlf" and encodings such as "utf-8" or "windows-1252"',
    ),
  };
}
