/** Feeds the log: the runtime's own diagnostics, and what the public state and events already tell. */

import { loadedModules } from "../assets.ts";
import type { ChatOverlay } from "../types/overlay.ts";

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

  let connection = "";
  function noteConnection(): void {
    const state = overlay.getState();
    if (state.connection === connection) return;
    connection = state.connection;
    note("connection", { name: connection, sessionId: state.sessionId || undefined });
  }

  noteConnection();
  for (const { code, message } of overlay.getState().errors) note("error", { code, message });
  const stops = [
    overlay.subscribe(noteConnection),
    overlay.on("diagnostic", ({ kind, detail, time }) => note(kind, detail, time)),
    overlay.on("error", ({ code, message }) => note("error", { code, message })),
    // No output or error text: a `local_only` tool's must not leave in an export. Any other's is in its frame.
    overlay.on("tool", ({ id, tool, args, execution, result }) =>
      note("tool", {
        name: tool,
        id,
        execution,
        args,
        ok: result?.ok,
        code: result?.error?.code,
        meta: result?.meta,
      }),
    ),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}
