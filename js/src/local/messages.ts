/** What passes between the page and a worker module. A worker has one request at a time. */

import type { Failure, ToolProgress } from "../types/state.ts";

export interface WorkerRequest {
  readonly op: string;
  /** The OPFS folder that paths start from. */
  readonly root: string;
  readonly caller: "model" | "host";
  readonly args: unknown;
}

export type ToWorker = { module: WebAssembly.Module } | { request: WorkerRequest; blob: Blob | undefined };

export type FromWorker =
  | { progress: ToolProgress }
  | { output: unknown; memoryBytes: number }
  | { failure: Failure }
  /** The module's memory can no longer be trusted. */
  | { trap: string };
