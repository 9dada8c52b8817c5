/** The host's and the user's own access to the files that the tools work on. It may always write. */

import type { RequestOptions, WorkerRequest } from "./host.ts";
import { change, checkOpfs, look, onChange } from "./operations.ts";
import type {
  Changed,
  FileChange,
  GrepArgs,
  GrepReport,
  Listing,
  StorageStatus,
  TextPage,
} from "./outputs.ts";
import { type Place, rootOf } from "./place.ts";
import { textTasks } from "./task.ts";

export interface LocalFiles {
  list(path?: string, options?: { limit?: number; cursor?: string; recursive?: boolean }): Promise<Listing>;
  readText(
    path: string,
    options?: { offset?: number; max_bytes?: number; encoding?: string },
  ): Promise<TextPage>;
  /** A snapshot, which can be read until the file changes. */
  read(path: string): Promise<File>;
  /** Makes the folders above it too. Without `overwrite`, a file that exists is a `CONFLICT`. */
  write(path: string, content: BlobPart, options?: { overwrite?: boolean }): Promise<Changed>;
  move(from: string, to: string): Promise<Changed>;
  /** Removes a file, or a folder with all in it. */
  remove(path: string): Promise<Changed>;
  undo(id: string): Promise<Changed>;
  /** Deletes the copies that are kept for Undo. */
  clearHistory(): Promise<void>;
  grep(args: GrepArgs, options?: Pick<RequestOptions, "signal" | "progress">): Promise<GrepReport>;
  /** Hears of changes by the tools and by this API, in every tab. Returns a function that stops it. */
  onChange(listener: (change: FileChange) => void): () => void;
  status(): Promise<StorageStatus>;
  /** Asks the browser not to clear the files. Some ask the user. */
  persist(): Promise<boolean>;
}

export function localFiles(place: Place = {}): LocalFiles {
  const request = (op: string, args: object): WorkerRequest => ({
    op,
    root: rootOf(place),
    caller: "host",
    args,
  });
  return {
    list: async (path, options) => look(request("list_dir", { path, ...options })),
    readText: async (path, options) => look(request("read_text", { path, ...options })),
    read: async (path) => look(request("read", { path })),
    write: async (path, content, options) =>
      change(request("write", { path, ...options }), { blob: new Blob([content]) }),
    move: async (from, to) => change(request("move", { from, to })),
    remove: async (path) => change(request("remove", { path, recursive: true })),
    undo: async (id) => change(request("undo", { id })),
    async clearHistory() {
      await look(request("clear_history", {}));
    },
    async grep(args, options) {
      const { run, timeoutMs } = textTasks().grep;
      return run(request("grep", args), { ...options, timeoutMs }) as Promise<GrepReport>;
    },
    onChange: (listener) => onChange(place, listener),
    async status() {
      try {
        await checkOpfs();
      } catch {
        return { available: false, persisted: false };
      }
      const { usage, quota } = await navigator.storage.estimate();
      return { available: true, usage, quota, persisted: await navigator.storage.persisted() };
    },
    persist: async () => (await navigator.storage?.persist()) ?? false,
  };
}
