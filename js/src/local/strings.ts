/** The words of the explorer and of the cards for file changes: the section "files". */

import type { Wording } from "../types/wording.ts";

/** `{message}` is the worker's own report, which is in English. */
export const english = {
  files: "Files",
  noStorage:
    "This browser gives the page no file storage. It needs HTTPS, and some private windows withhold it.",
  empty: "No files yet. Drop files or folders here.",
  showMore: "Show more",
  dismiss: "Dismiss",
  download: "Download",
  delete: "Delete",
  cancel: "Cancel",
  askDelete: "Delete {name}?",
  wholeFolder: "{path} and everything in it",
  deleted: "Deleted {name}.",
  restored: "Restored {name}.",
  undo: "Undo",
  undone: "Undone.",
  importFiles: "Import files",
  importFolder: "Import a folder",
  drop: "Drop to import into {path}",
  importProgress: "Import progress",
  importing: { one: "Importing {count} file…", other: "Importing {count} files…" },
  imported: { one: "Imported {count} file.", other: "Imported {count} files." },
  importedSome: {
    one: "Imported {count} file, skipped {skipped}.",
    other: "Imported {count} files, skipped {skipped}.",
  },
  importFailed: "{count} failed.",
  exists: { one: "{count} file already exists", other: "{count} files already exist" },
  andMore: "and {count} more",
  skip: "Skip",
  keepBoth: "Keep both",
  replace: "Replace",
  preview: "Preview",
  closePreview: "Close preview",
  content: "File content",
  selectFile: "Select a file to preview it.",
  noPreview: "No preview. {reason}",
  emptyFile: "This file is empty.",
  search: "Search",
  searchFiles: "Search files",
  searchBy: "Search by",
  byText: "Text",
  byMeaning: "Meaning",
  meaningHint: "Press Enter to search by meaning. The first search downloads a model of up to 90 MB.",
  searching: "Searching…",
  step: "{message}",
  searchProgress: "Search progress",
  stop: "Stop",
  searchResults: "Search results",
  results: { one: "{count} result", other: "{count} results" },
  firstResults: "The first {count} results",
  passages: { one: "{count} passage, closest first", other: "{count} passages, closest first" },
  unsearched: {
    one: "{summary}. {count} file could not be searched as text.",
    other: "{summary}. {count} files could not be searched as text.",
  },
  used: "{used} of {quota} used",
  stored: "Stored in this browser",
  protect: "Protect files",
  protectHint: "Ask the browser not to clear these files when it is short of space",
  protected: "Protected",
  notProtected:
    "The browser declined, so it may clear these files when short of space. Download what matters.",
  planning: "Working out what would change…",
  wouldFail: "As things stand, this would fail. {reason}",
  wholeRequest: "The whole request",
  notUndoable: "This is too large to undo.",
  theChange: "The change",
  longerChange: "The change is longer than what is shown here.",
  create: "Create {path}",
  createDone: "Created {path}",
  change: "Change {path}",
  changeDone: "Changed {path}",
  move: "Move {from} to {path}",
  moveDone: "Moved {from} to {path}",
  remove: "Remove {path}",
  removeDone: "Removed {path}",
  filesInIt: { one: "and the file in it", other: "and the {count} files in it" },
  errorNotFound: "{message}",
  errorConflict: "{message}",
  errorFull: "{message}",
  errorNotText: "{message}",
  error: "{message}",
};

type Key = keyof typeof english;

const ERRORS: Readonly<Record<string, Key>> = {
  NOT_FOUND: "errorNotFound",
  CONFLICT: "errorConflict",
  STORAGE_FULL: "errorFull",
  NOT_TEXT: "errorNotText",
};

export interface Words {
  readonly locale: string;
  say(key: Key, values?: Readonly<Record<string, string | number>>): string;
  explain(error: unknown): string;
}

export function fileWords(wording: Wording): Words {
  const strings = wording.strings("files", english);
  const say: Words["say"] = (key, values = {}) => wording.fill(strings[key], values);
  return {
    locale: wording.locale,
    say,
    explain(error) {
      const { name, code = name, message } = error as Error & { code?: string };
      return say(ERRORS[code] ?? "error", { code, message });
    },
  };
}
