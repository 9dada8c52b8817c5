/** Calls to the files worker, and the change events that they cause in every tab. */

import { ChatOverlayError } from "../error.ts";
import { type RequestOptions, WorkerHost, type WorkerRequest } from "./host.ts";
import type { Changed, FileChange } from "./outputs.ts";
import { type Place, rootOf } from "./place.ts";

const CHANNEL = "chat-overlay:files";

export const filesHost = /* @__PURE__ */ new WorkerHost("files", "Look at the files before you try again.");

/** The longest that a file operation may take before its worker counts as dead. */
export const FILE_TIMEOUT_MS = 300_000;

export function look<Output>(request: WorkerRequest, options?: RequestOptions): Promise<Output> {
  return filesHost.request(request, { ...options, timeoutMs: FILE_TIMEOUT_MS });
}

export async function change(request: WorkerRequest, options?: RequestOptions): Promise<Changed> {
  const { output, event } = await filesHost.commit<{ output: Changed; event: FileChange }>(request, {
    ...options,
    timeoutMs: FILE_TIMEOUT_MS,
  });
  const channel = new BroadcastChannel(CHANNEL);
  channel.postMessage({ root: request.root, event });
  channel.close();
  return output;
}

export function onChange(place: Place, listener: (change: FileChange) => void): () => void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.onmessage = ({ data }) => data.root === rootOf(place) && listener(data.event);
  return () => channel.close();
}

/** Loads no module and creates nothing. */
export async function checkOpfs(): Promise<void> {
  try {
    await navigator.storage.getDirectory();
  } catch (cause) {
    const reason = isSecureContext
      ? "this browser gives the page no private file system (OPFS), as in some private windows"
      : "the page is plain HTTP, and browsers offer OPFS only over HTTPS or on localhost";
    throw new ChatOverlayError("OPFS_UNAVAILABLE", `File tools are off: ${reason}.`, { cause });
  }
}
