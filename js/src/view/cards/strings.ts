/** The words of tool calls and sources: the sections "cards" and "tools". */

import type { ViewContext } from "../context.ts";

export const english = {
  toolRunning: "Running",
  toolDone: "Done",
  toolFailed: "Failed",
  toolDenied: "Not allowed",
  toolCancelled: "Cancelled",
  toolUnknown: "Outcome unknown",
  toolInput: "Input",
  toolOutput: "Result",
  toolError: "Error",
  approval: "The assistant asks for your permission",
  allow: "Allow",
  deny: "Deny",
  consentFiles:
    "File content will be sent to the assistant. If you allow this, it can read your files for the rest of this conversation.",
  consentOther: "This also allows “{name}” for the rest of this conversation.",
  sources: "Sources",
  moreSources: "{count} more",
  line: "line {line}",
  noExplorer: "This page cannot open {path}.",
};

/** A tool or task that is not listed shows its own name, in words. */
export const toolNames = {
  "opfs.list_dir": "List files",
  "opfs.read_text": "Read file",
  "opfs.write_text": "Write file",
  "opfs.edit_text": "Edit file",
  "opfs.move": "Move file",
  "opfs.remove": "Delete file",
  "wasm.run_task grep": "Search files",
  "wasm.run_task search": "Search by meaning",
  "wasm.run_task tokenize": "Count words",
  "wasm.run_task transcode": "Convert text",
  "wasm.run_task embed": "Analyse text",
  "conversation.summarize": "Summarise the conversation",
  "catalog.search": "Search the catalogue",
  "cart.add": "Add to cart",
  "handoff.request": "Ask for a person",
};

export type CardStrings = typeof english;

export const cardStrings = ({ wording }: ViewContext): CardStrings => wording.strings("cards", english);
