/** What the file operations return. Paths start with "/", and lines count from 1. */

export interface Listing {
  readonly path: string;
  readonly entries: readonly FileEntry[];
  readonly truncated: boolean;
  /** Pass it back for the next page. */
  readonly cursor?: string;
}

export interface FileEntry {
  readonly name: string;
  readonly path: string;
  readonly kind: "file" | "directory";
  readonly size?: number;
  /** An ISO 8601 time. */
  readonly modified?: string;
}

export interface TextPage {
  readonly path: string;
  readonly text: string;
  readonly truncated: boolean;
  readonly next_offset?: number;
  readonly size: number;
  readonly version: string;
}

export interface Changed {
  readonly path: string;
  readonly bytes_written?: number;
  /** The id that undoes it. Absent if the change was too large to keep. */
  readonly undo?: string;
}

export interface FileChange {
  readonly kind: "write" | "move" | "remove";
  readonly path: string;
  readonly from?: string;
}

export interface GrepArgs {
  readonly query: string;
  readonly root?: string;
  readonly regex?: boolean;
  readonly ignore_case?: boolean;
  readonly glob?: string;
  readonly context?: number;
  readonly limit?: number;
  readonly encoding?: string;
}

export interface GrepMatch {
  readonly path: string;
  readonly line: number;
  readonly text: string;
  readonly before?: readonly string[];
  readonly after?: readonly string[];
}

export interface GrepReport {
  readonly matches: readonly GrepMatch[];
  readonly truncated: boolean;
  readonly files_searched: number;
  readonly files_skipped: number;
  readonly skipped?: readonly { readonly path: string; readonly reason: string }[];
  readonly warnings?: readonly { readonly path: string; readonly reason: string }[];
}

export interface StorageStatus {
  readonly available: boolean;
  /** In bytes, for the whole origin. */
  readonly usage?: number;
  readonly quota?: number;
  /** Unless this is true, the browser may clear the files when its disk is short of space. */
  readonly persisted: boolean;
}

export interface Diff {
  readonly added: number;
  readonly removed: number;
  readonly lines: readonly { readonly kind: "kept" | "added" | "removed" | "gap"; readonly text: string }[];
  readonly truncated: boolean;
}

/** A change as a person is shown it. */
export interface ChangeSummary {
  readonly action: "create" | "change" | "move" | "remove";
  readonly path: string;
  readonly from: string | null;
  readonly diff: Diff | null;
  readonly files: number | null;
  readonly bytes: number;
  readonly undoable: boolean;
}
