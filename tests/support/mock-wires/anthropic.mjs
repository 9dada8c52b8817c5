// Anthropic's Messages wire.

import { namedFrame, textOf, turn } from "./rules.mjs";

const model = "claude-sonnet-4-6";
const errorTypes = { 400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error" };
const blocksOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

export const anthropic = {
  base: "",
  model,
  path: /^\/v1\/messages$/,
  frame: namedFrame,
  key: ({ headers }) => headers["x-api-key"],
  signs: ({ reasoning }) => reasoning !== "",
  error: (status, message) => ({
    type: "error",
    error: { type: errorTypes[status] ?? "api_error", message },
  }),
  overflow: (tokens, limit) => `prompt is too long: ${tokens} tokens > ${limit} maximum`,
  overloaded: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },

  fault({ headers, body }) {
    if (!headers["anthropic-version"]) return "anthropic-version: header is required";
    if (!body.max_tokens) return "max_tokens: Field required";
    if (body.stream !== true) return "This mock only streams";
    for (const block of body.messages.flatMap(blocksOf)) {
      if (block.type === "text" && !block.text.trim()) return "text content blocks must be non-empty";
      if (block.type === "tool_use" && !/^[\w-]+$/.test(block.id))
        return "tool_use.id has invalid characters";
    }
  },

  read: ({ system, messages, tools = [] }) => ({
    system: textOf(system),
    tools: tools.map(({ name, input_schema }) => ({ name, input: input_schema })),
    turns: messages.map((message) => {
      const all = (type, read) =>
        blocksOf(message)
          .filter((block) => block.type === type)
          .map(read);
      return turn(message.role, {
        text: textOf(message.content),
        calls: all("tool_use", ({ id, name, input }) => ({ id, name, arguments: input })),
        results: all("tool_result", (block) => ({ id: block.tool_use_id, content: textOf(block.content) })),
        reasoning: all("thinking", (block) => block.thinking).join(""),
        signatures: all("thinking", (block) => block.signature),
      });
    }),
  }),

  *write({ reasoning, text, calls, truncated, usage, signature }) {
    let index = 0;
    function* block(content_block, type, field, pieces) {
      const change = (delta) => ({ type: "content_block_delta", index, delta });
      yield { event: { type: "content_block_start", index, content_block } };
      for (const piece of pieces) yield { delta: true, event: change({ type, [field]: piece }) };
      if (field === "thinking") yield { event: change({ type: "signature_delta", signature }) };
      yield { event: { type: "content_block_stop", index: index++ } };
    }
    const opening = { input_tokens: usage.input, output_tokens: 1 };
    const message = { id: "msg_1", type: "message", role: "assistant", model, content: [], usage: opening };
    yield { event: { type: "message_start", message } };
    yield { event: { type: "ping" } };
    if (reasoning.length) {
      yield* block(
        { type: "thinking", thinking: "", signature: "" },
        "thinking_delta",
        "thinking",
        reasoning,
      );
    }
    if (text.length) yield* block({ type: "text", text: "" }, "text_delta", "text", text);
    for (const { id, name, fragments } of calls) {
      yield* block({ type: "tool_use", id, name, input: {} }, "input_json_delta", "partial_json", fragments);
    }
    const delta = { stop_reason: truncated ? "max_tokens" : calls.length ? "tool_use" : "end_turn" };
    yield { finish: true, event: { type: "message_delta", delta, usage: { output_tokens: usage.output } } };
    yield { event: { type: "message_stop" } };
  },
};
