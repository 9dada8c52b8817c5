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

/** A module of one function, `(v128) -> v128`, whose body is a `i32x4.relaxed_dot_i8x16_i7x16_add_s`. */
const relaxedProbe =
  "\0asm\x01\0\0\0\x01\x06\x01\x60\x01\x7b\x01\x7b\x03\x02\x01\0\x0a\x0d\x01\x0b\0\x20\0\x20\0\x20\0\xfd\x93\x02\x0b";

let chosenHost: WorkerHost | undefined;

/** The two modules give the same vectors. */
function host(): WorkerHost {
  if (!chosenHost) {
    const probe = Uint8Array.from(relaxedProbe, (byte) => byte.charCodeAt(0));
    chosenHost = new WorkerHost(globalThis.WebAssembly?.validate(probe) ? "embed-relaxed" : "embed");
  }
  return chosenHost;
}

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
      await host().request(at("prepare", request), { ...call, timeoutMs: undefined });
      return host().request(at("run", request), call);
    },
    async prefetch({ model }) {
      await host().prefetch();
      if (model) await host().request(at("keep", { op: "", root: "", caller: "host", args: {} }));
    },
  });
  return {
    embed: task("{ text or texts }: a vector of 384 numbers for each text, which stands for its meaning"),
    search: task(
      "{ query, root? (folder or file), limit? }: the passages closest in meaning to the query, with path and line. For exact words use grep",
    ),
  };
}
