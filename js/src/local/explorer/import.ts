/** Copies picked or dropped files and folders in. A file that is already there is replaced only if the user says so. */

import type { LocalFiles } from "../files.ts";
import { element } from "./dom.ts";
import type { Prompts } from "./prompts.ts";

export interface Incoming {
  /** Relative to the folder that it goes to. */
  readonly path: string;
  read(): Promise<File>;
}

export function pickedFiles(list: FileList): Incoming[] {
  return [...list].map((file) => ({ path: file.webkitRelativePath || file.name, read: async () => file }));
}

/** Call it within the drop event: the browser empties `transfer` afterwards. */
export async function droppedFiles(transfer: DataTransfer): Promise<Incoming[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  // A file dragged from a web page, not from the disk, has no entry.
  return entries.length ? (await Promise.all(entries.map(walk))).flat() : pickedFiles(transfer.files);
}

async function walk(entry: FileSystemEntry): Promise<Incoming[]> {
  if (entry.isFile) {
    const read = () =>
      new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), read }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Incoming[][] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (!batch.length) return found.flat();
    found.push(...(await Promise.all(batch.map(walk))));
  }
}

/** Resolves to the paths written. */
export async function importFiles(
  files: LocalFiles,
  prompts: Prompts,
  folder: string,
  incoming: readonly Incoming[],
): Promise<string[]> {
  const { say, explain } = prompts.words;
  const written: string[] = [];
  const failures: string[] = [];
  const pathOf = (item: Incoming): string => `${folder.replace(/\/$/, "")}/${item.path}`;

  /** Resolves to the items whose path is taken. */
  async function copy(
    items: readonly Incoming[],
    write: (path: string, file: File) => Promise<{ path: string }>,
  ) {
    const taken: Incoming[] = [];
    const progress = element("progress", {
      max: items.length,
      value: 0,
      "aria-label": say("importProgress"),
    });
    prompts.tell(say("importing", { count: items.length }), progress);
    for (const item of items) {
      try {
        written.push((await write(pathOf(item), await item.read())).path);
      } catch (error) {
        if (isConflict(error) && items === incoming) taken.push(item);
        else failures.push(`${item.path}: ${explain(error)}`);
      }
      progress.value++;
    }
    return taken;
  }

  const taken = await copy(incoming, (path, file) => files.write(path, file));
  let skipped = 0;
  if (taken.length) {
    const names = taken.slice(0, 5).map(pathOf).join("\n");
    const choice = await prompts.ask(
      say("exists", { count: taken.length }),
      taken.length > 5 ? `${names}\n${say("andMore", { count: taken.length - 5 })}` : names,
      ["skip", "keepBoth", "replace"],
    );
    if (choice === "skip") skipped = taken.length;
    else if (choice === "replace")
      await copy(taken, (path, file) => files.write(path, file, { overwrite: true }));
    else await copy(taken, (path, file) => writeBeside(files, path, file));
  }

  const summary = say(skipped ? "importedSome" : "imported", { count: written.length, skipped });
  if (failures.length)
    prompts.warn(`${summary} ${say("importFailed", { count: failures.length })} ${failures[0]}`);
  else prompts.tell(summary);
  return written;
}

/** Writes "a.md" as "a (2).md", or under the next number that is free. */
async function writeBeside(files: LocalFiles, path: string, file: File): Promise<{ path: string }> {
  for (let number = 2; ; number++) {
    try {
      return await files.write(path.replace(/(?<=[^/])(\.[^./]+)?$/, ` (${number})$1`), file);
    } catch (error) {
      if (!isConflict(error) || number === 100) throw error;
    }
  }
}

function isConflict(error: unknown): boolean {
  return (error as { code?: string }).code === "CONFLICT";
}
