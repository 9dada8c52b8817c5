import type { OverlayState } from "../types/state.ts";

export const emptyState = (): OverlayState => ({
  sessionId: "",
  hydrated: false,
  snapshotOrdinal: "0",
  messages: {},
  widgets: {},
  toolCalls: {},
  timeline: [],
  outbox: [],
  attachments: [],
  suggestions: [],
  context: {},
  status: "idle",
  runId: "",
  handoff: "none",
  connection: "idle",
  open: false,
  errors: [],
});
