// all-MiniLM-L6-v2 for tests: downloaded from Hugging Face once, then served to the browser from loopback.

import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";

export const hubFolder = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main";

const folder =
  process.env.MODEL_DIR ??
  fileURLToPath(new URL("../../node_modules/.cache/all-MiniLM-L6-v2", import.meta.url));

/** Resolves to a folder that holds the model's files, and any `extra` ones of its repository. */
export async function modelFolder(extra = []) {
  for (const name of ["vocab.txt", "onnx/model.onnx", "onnx/model_quantized.onnx", ...extra]) {
    const path = join(folder, name);
    if (existsSync(path)) continue;
    const response = await fetch(`${hubFolder}/${name}`).catch((error) => ({ status: error.cause ?? error }));
    if (!response.ok) {
      throw new Error(
        `Could not download ${hubFolder}/${name} (${response.status}). Set MODEL_DIR to a copy.`,
      );
    }
    await mkdir(dirname(path), { recursive: true });
    await pipeline(response.body, createWriteStream(`${path}.${process.pid}`));
    await rename(`${path}.${process.pid}`, path);
  }
  return folder;
}

/** Runs in the page, which then finds no relaxed SIMD. */
export function withoutRelaxedSimd() {
  WebAssembly.validate = () => false;
}
