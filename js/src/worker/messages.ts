/** What a page and a `serveTools` worker say to each other. Other messages on the worker are left alone. */

import type { CallContext } from "../types/overlay.ts";
import type { Json, ToolProgress } from "../types/state.ts";

export type Request =
  | { chatOverlay: "ping" }
  | {
      chatOverlay: "call";
      id: number;
      tool: string;
      args: unknown;
      callId: string;
      caller: CallContext["caller"];
    }
  | { chatOverlay: "cancel"; id: number };

export type Reply =
  | { chatOverlay: "ready" }
  | { chatOverlay: "started"; id: number }
  | { chatOverlay: "progress"; id: number; progress: ToolProgress }
  | { chatOverlay: "annotate"; id: number; meta: Record<string, Json> }
  | { chatOverlay: "diagnose"; id: number; kind: string; detail: Json }
  | { chatOverlay: "output"; id: number; output: unknown }
  | { chatOverlay: "error"; id: number; code: string; message: string };
