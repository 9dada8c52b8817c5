/** Pinocchio's messages and runs in our words. Like its own timeline, ours gets a segment with its first text. */

import type { Message } from "../types/state.ts";
import type { SnapshotEntity, UiEventFrame } from "../types/transport.ts";

interface Payload {
  readonly messageId?: string;
  readonly role?: string;
  readonly text?: string;
  readonly content?: string;
  readonly status?: string;
  readonly streaming?: boolean;
  readonly offset?: string;
  readonly mode?: string;
  readonly error?: string;
}

type Written = Pick<Message, "id" | "role" | "content" | "status">;
export type Mapped = Partial<UiEventFrame>[];

const upsert = (message: Written) => ({ name: "message.upsert", payload: message });
const setStatus = (run: object) => ({ name: "status.set", payload: run });
const failedRun = (message = "The run failed.") => ({
  status: "error",
  error: { code: "RUN_FAILED", message, retryable: true },
});

const endStatus = (status?: string): Message["status"] =>
  status === "stopped" || status === "failed" ? status : "complete";

const roleOf = (role?: string): Message["role"] =>
  role === "user" ? role : role === "thinking" || role === "reasoning" ? "reasoning" : "assistant";

export class Messages {
  /** What Retry sends again. */
  lastPrompt = "";
  /** Our `message.upsert` carries the whole text, and the event that ends a segment may not. */
  readonly #streaming = new Map<string, Written>();

  mapEvent(name: string, payload: Payload): Mapped | undefined {
    const { messageId: id = "", content, text = "", status } = payload;
    const role = name.startsWith("ChatReasoning") ? "reasoning" : roleOf(payload.role);
    switch (name) {
      case "ChatUserMessageAccepted":
        this.lastPrompt = content || text;
        return [upsert({ id, role: "user", content: this.lastPrompt, status: "complete" })];
      case "ChatRunStarted":
        return [setStatus({ status: "thinking", runId: id })];
      case "ChatRunFinished":
        return [...this.#endAll("complete"), setStatus({ status: "idle" })];
      case "ChatRunStopped":
        return [...this.#endAll("stopped"), setStatus({ status: "idle" })];
      case "ChatRunFailed":
        return [...this.#endAll("failed"), setStatus(failedRun(payload.error))];
      case "ChatTextSegmentStarted":
      case "ChatReasoningSegmentStarted":
        return [];
      case "ChatTextPatch":
      case "ChatReasoningPatch":
        return this.#patch(id, role, payload);
      case "ChatTextSegmentFinished":
      case "ChatReasoningSegmentFinished": {
        const whole = content || text || this.#streaming.get(id)?.content;
        this.#streaming.delete(id);
        return whole ? [upsert({ id, role, content: whole, status: endStatus(status) })] : [];
      }
    }
  }

  /** A snapshot has no run, so each message says what the run would be if it were the last to change. */
  mapEntity({ id, payload, lastEventOrdinal }: SnapshotEntity): Partial<SnapshotEntity>[] {
    const { role, content, text = "", status, streaming }: Payload = Object(payload);
    const run = (payload: object) => ({ kind: "Run", id: "run", createdOrdinal: lastEventOrdinal, payload });
    if (role === "error") return [run(failedRun(content || text))];
    const message: Written = {
      id,
      role: roleOf(role),
      content: content || text,
      status: streaming ? "streaming" : endStatus(status),
    };
    if (role === "user") {
      // Each turn starts afresh, which also forgets the segments of a conversation that was left.
      this.#streaming.clear();
      this.lastPrompt = message.content;
    }
    if (streaming) this.#streaming.set(id, message);
    else this.#streaming.delete(id);
    return [{ kind: "Message", payload: message }, run({ status: streaming ? "streaming" : "idle" })];
  }

  #patch(id: string, role: Message["role"], { text = "", mode = "", offset = "0" }: Payload): Mapped {
    const replaces = /_(SNAPSHOT|REPLACE)$/.test(mode);
    const patch = {
      name: "message.patch",
      payload: { id, textPatch: text, mode: replaces ? "replace" : "append" },
    };
    const before = this.#streaming.get(id);
    // The start of this segment was seen by another preset, so an upsert would lose it.
    if (!before && Number(offset) > 0) return [patch];
    if (!before && !text) return [];
    const content = before && !replaces ? before.content + text : text;
    const message: Written = { id, role, content, status: "streaming" };
    this.#streaming.set(id, message);
    if (before) return [patch];
    return [upsert(message), setStatus({ status: role === "reasoning" ? "thinking" : "streaming" })];
  }

  #endAll(status: Message["status"]): Mapped {
    const ended = [...this.#streaming.values()].map((message) => upsert({ ...message, status }));
    this.#streaming.clear();
    return ended;
  }
}
