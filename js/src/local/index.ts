/** chat-overlay/local: tools for files and text that stay in the browser. */

export { type Explorer, type ExplorerOptions, mountExplorer } from "./explorer/index.ts";
export { type LocalFiles, localFiles } from "./files.ts";
export type {
  Changed,
  FileChange,
  FileEntry,
  GrepArgs,
  GrepMatch,
  GrepReport,
  Listing,
  StorageStatus,
  TextPage,
} from "./outputs.ts";
export { type LocalToolsOptions, localTools } from "./tools.ts";
