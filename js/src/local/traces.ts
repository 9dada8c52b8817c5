/**
 * Deletes what the local tools keep about a person's files, for every root: the undo history, which holds
 * removed and overwritten text, and the search index. It needs no worker, so any page can do it at sign-out.
 */

import { ChatOverlayError } from "../error.ts";

export async function clearTraces(): Promise<void> {
  let folder: FileSystemDirectoryHandle;
  try {
    folder = await navigator.storage.getDirectory();
    for (const name of [".chat-overlay", "v1"]) folder = await folder.getDirectoryHandle(name);
  } catch {
    return;
  }
  // The workers write under these locks.
  const remove = (name: string, lock: string) =>
    navigator.locks.request(`chat-overlay:${lock}`, () =>
      folder.removeEntry(name, { recursive: true }).catch((error) => {
        if (error.name === "NotFoundError") return;
        throw new ChatOverlayError("STORAGE_FAILED", `The undo history was not cleared: ${error}`, {
          cause: error,
        });
      }),
    );
  await Promise.all([remove("undo", "files"), remove("index", "index")]);
}
