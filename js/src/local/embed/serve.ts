/** The embedding worker. It finds the model in memory, else in OPFS, else on the network. */

import type * as Generated from "../../../generated/embed.js";
import { ChatOverlayError } from "../../error.ts";
import type { Failure, ToolProgress } from "../../types/state.ts";
import { type Glue, serve } from "../serve.ts";
import { download } from "./download.ts";
import type { EmbedRequest, ModelSource } from "./tasks.ts";

type Module = Pick<typeof Generated, "Job" | "Model"> & Pick<Glue, "default">;
type Report = (progress: ToolProgress) => void;

interface Loaded {
  readonly model: Generated.Model;
  /** The files, if storage refused them. The model then works for as long as this worker lives. */
  unkept?: readonly [Blob, Blob];
}

const loaded = new Map<string, Loaded>();

async function obtain({ Model }: Module, source: ModelSource, progress: Report): Promise<Loaded> {
  progress({ message: "Loading the embedding model" });
  const kept = await Model.restore(source.name);
  if (kept) return { model: kept };

  const vocabulary = await download(source.vocabulary);
  const weights = await download(source.weights, (done, total) =>
    progress({ message: "Downloading the embedding model", done, total }),
  );
  const model = await Model.load(source.name, weights, vocabulary).catch((error: Failure) => {
    if (!error.code) throw error;
    throw new ChatOverlayError(
      "LOAD_FAILED",
      `${error.message}. Check ${source.weights} and ${source.vocabulary}.`,
    );
  });
  return model.keep(weights, vocabulary).then(
    () => ({ model }),
    () => ({ model, unkept: [weights, vocabulary] }),
  );
}

/** A second tab waits for the first one's download, then finds it in OPFS. */
function exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
  return navigator.locks ? navigator.locks.request(`chat-overlay:model:${name}`, work) : work();
}

export function serveEmbeddings(module: Module): void {
  const { Job } = module;
  serve({
    default: module.default,
    async handle(message, _blob, progress) {
      const { model: source, step, ...request } = message as EmbedRequest;
      if (step === "prepare") new Job(request).free();
      const ready =
        loaded.get(source.name) ?? (await exclusively(source.name, () => obtain(module, source, progress)));
      loaded.set(source.name, ready);
      if (step === "run") return ready.model.run(new Job(request), progress);
      const { unkept } = ready;
      if (step === "keep" && unkept) {
        await exclusively(source.name, () => ready.model.keep(...unkept));
        ready.unkept = undefined;
      }
      return undefined;
    },
  });
}
