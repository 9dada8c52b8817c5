/** Pinocchio's frontend tool calls in our words. They are shown as the server's, so this page never runs one. */

import type { SnapshotEntity } from "../types/transport.ts";
import type { Mapped } from "./messages.ts";

interface Payload {
  readonly toolCallId?: string;
  readonly toolName?: string;
  readonly input?: object;
  readonly result?: object;
  readonly status?: string;
  readonly error?: string;
}

const ERROR_CODES: Readonly<Record<string, string>> = {
  denied: "DENIED",
  cancelled: "CANCELLED",
  timeout: "TIMEOUT",
};

const callOf = ({ toolCallId: id, toolName: tool, input: args = {} }: Payload) => ({ id, tool, args });

function resultOf({ toolCallId: id, result: output, status = "success", error }: Payload): object {
  if (status === "success") return { id, ok: true, output };
  return { id, ok: false, error: { code: ERROR_CODES[status] ?? "TOOL_FAILED", message: error ?? status } };
}

export function mapToolEvent(name: string, payload: Payload): Mapped | undefined {
  if (name === "ChatFrontendToolCallRequested") return [{ name: "tool.request", payload: callOf(payload) }];
  if (name === "ChatFrontendToolResultReceived") return [{ name: "tool.result", payload: resultOf(payload) }];
}

export function mapToolEntity(entity: SnapshotEntity): Partial<SnapshotEntity> {
  const payload: Payload = Object(entity.payload);
  const hasEnded = !!payload.status && payload.status !== "requested";
  return {
    kind: "ToolCall",
    payload: { ...callOf(payload), ...(hasEnded && { result: resultOf(payload) }) },
  };
}
