/** The `embed` and `search` tasks of `wasm.run_task`. */

import { WorkerHost, type WorkerRequest } from "../host.ts";
import type { Task } from "../task.ts";

export interface EmbedOptions {
  readonly model?: {
    /** A folder with `vocab.txt` and `onnx/`, laid out like Xenova/all-MiniLM-L6-v2 on Hugging Face, the default. */
    readonly url?: string;
    /** Downloads 23 MB in place of 90 MB, for vectors that are less exact. */
    readonly quantized?: boolean;
  };
}

export interface ModelSource {
  readonly name: string;
  readonly weights: string;
  readonly vocabulary: string;
}

export interface EmbedRequest extends WorkerRequest {
  readonly model: ModelSource;
  /** `keep` stores the model; `prepare` checks the arguments and loads it; `run` also does the task. */
  readonly step: "keep" | "prepare" | "run";
}

const hub = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main";

const host = /* @__PURE__ */ new WorkerHost("embed");

function sourceOf({ url = hub, quantized = false }: EmbedOptions["model"] = {}): ModelSource {
  // Resolved here, since a worker that starts from a blob has no base URL.
  const folder = new URL(url.replace(/\/?$/, "/"), document.baseURI);
  const variant = quantized ? "_quantized" : "";
  return {
    name: `all-MiniLM-L6-v2${variant}`,
    weights: new URL(`onnx/model${variant}.onnx`, folder).href,
    vocabulary: new URL("vocab.txt", folder).href,
  };
}

export function embedTasks(options: EmbedOptions): Record<"embed" | "search", Task> {
  const at = (step: EmbedRequest["step"], request: WorkerRequest): EmbedRequest => ({
    ...request,
    step,
    model: sourceOf(options.model),
  });
  const task = (usage: string): Task => ({
    usage,
    timeoutMs: 600_000,
    async run(request, call) {
      // A task's timeout is for its work: the first download may take much longer.
      await host.request(at("prepare", request), { ...call, timeoutMs: undefined });
      return host.request(at("run", request), call);
    },
    async prefetch({ model }) {
      await host.prefetch();
      if (model) await host.request(at("keep", { op: "", root: "", caller: "host", args: {} }));
    },
  });
  return {
    embed: task("{ text or texts }: a vector of 384 numbers for each text, which stands for its meaning"),
    search: task(
      "{ query, root? (folder or file), limit? }: the passages closest in meaning to the query, with path and line. For exact words use grep",
    ),
  };
}
