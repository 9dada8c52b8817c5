/** The worker's side of a module: starts it, and passes it the page's requests. */

import type { Failure, ToolProgress } from "../types/state.ts";
import type { FromWorker, ToWorker, WorkerRequest } from "./messages.ts";

/** What wasm-bindgen generates for a worker module. */
export interface Glue {
  default(options: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;
  handle(
    request: WorkerRequest,
    blob: Blob | undefined,
    progress: (progress: ToolProgress) => void,
  ): Promise<unknown>;
}

export function serve(glue: Glue): void {
  const post: (message: FromWorker) => void = (message) => postMessage(message);
  let memory: WebAssembly.Memory;

  addEventListener("message", async ({ data }: MessageEvent<ToWorker>) => {
    try {
      let output: unknown;
      if ("module" in data) ({ memory } = await glue.default({ module_or_path: data.module }));
      else output = await glue.handle(data.request, data.blob, (progress) => post({ progress }));
      post({ output, memoryBytes: memory.buffer.byteLength });
    } catch (thrown) {
      const { code, message } = thrown as Failure;
      post(typeof code === "string" ? { failure: { code, message } } : { trap: `${thrown}` });
    }
  });
  // A trap inside a Rust future rejects no promise that we hold.
  addEventListener("unhandledrejection", ({ reason }) => post({ trap: `${reason}` }));
}
