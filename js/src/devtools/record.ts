/** Feeds the log: the runtime's own diagnostics, its errors, and each WASM module that loads. */

import { loadedModules } from "../assets.ts";
import type { ChatOverlay, OverlayEvents } from "../types/overlay.ts";
import type { Failure, ToolCall, ToolResult } from "../types/state.ts";

type Add = (kind: string, detail: unknown, time?: number) => void;

/** Records until the returned function is called. */
export function record(overlay: ChatOverlay, add: Add): () => void {
  let modulesSeen = 0;
  function noteModules(): void {
    for (const { name, module, bytes, loadMs } of loadedModules.slice(modulesSeen)) {
      const exports = WebAssembly.Module.exports(module).map((entry) => entry.name);
      add("module", { name, bytes, loadMs: Math.round(loadMs), exports });
    }
    modulesSeen = loadedModules.length;
  }
  const note: Add = (...entry) => {
    noteModules();
    add(...entry);
  };

  const runningTools = new Map<string, string>();
  function noteDiagnostic({ kind, detail, time }: OverlayEvents["diagnostic"]): void {
    if (kind === "tool.request") {
      const { id, tool, args, purpose } = detail as ToolCall;
      runningTools.set(id, tool);
      note(kind, { name: tool, id, args, purpose }, time);
    } else if (kind === "tool.result") {
      // A `local_only` tool's output and error text must not leave in an export. Any other's are in its command.
      const { id, ok, error, meta } = detail as ToolResult & { id: string };
      const name = runningTools.get(id);
      runningTools.delete(id);
      // A call that never started was refused by the runtime, in words of its own.
      const message = name ? undefined : error?.message;
      note(kind, { name, id, ok: !!ok, code: error?.code, message, meta }, time);
    } else {
      note(kind, detail, time);
    }
  }
  const noteError = ({ code, message }: Failure): void => note("error", { name: code, message });

  const { connection, errors } = overlay.getState();
  note("connection", connection);
  errors.forEach(noteError);
  const stops = [overlay.on("diagnostic", noteDiagnostic), overlay.on("error", noteError)];
  return () => {
    for (const stop of stops) stop();
  };
}
