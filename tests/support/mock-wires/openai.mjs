// OpenAI's two wires: Chat Completions and Responses.

import { dataFrame, namedFrame, textOf, turn } from "./rules.mjs";

const shared = {
  base: "/v1",
  model: "mock-model",
  maxTools: 128,
  key: ({ headers }) => /^Bearer (.*)/.exec(headers.authorization)?.[1],
  fault: ({ body }) => body.stream !== true && "This mock only streams",
  error: (status, message) => ({
    error: {
      message,
      type: status < 500 ? "invalid_request_error" : "server_error",
      param: null,
      code: null,
    },
  }),
};

/** The last turn if `belongs` accepts it, else a new one. These wires spread a turn over several items. */
function current(turns, role, belongs = () => true) {
  if (turns.at(-1)?.role !== role || !belongs(turns.at(-1))) turns.push(turn(role));
  return turns.at(-1);
}

const holdsOnlyResults = (turn) => turn.results.length && !turn.text;
const isSystem = ({ role }) => role === "system" || role === "developer";

export const chat = {
  ...shared,
  path: /^\/v1\/chat\/completions$/,
  frame: dataFrame,
  signs: () => false,
  overflow: (tokens, limit) =>
    `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`,
  overloaded: { error: { message: "The server is overloaded", type: "server_error", code: null } },

  read({ messages, tools = [] }) {
    const turns = [];
    for (const message of messages.filter((message) => !isSystem(message))) {
      const text = textOf(message.content);
      if (message.role === "assistant") {
        const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: json } }) => ({
          id,
          name,
          arguments: JSON.parse(json),
        }));
        turns.push(turn("assistant", { text, calls, reasoning: message.reasoning_content ?? "" }));
      } else if (message.role === "tool") {
        current(turns, "user", holdsOnlyResults).results.push({ id: message.tool_call_id, content: text });
      } else current(turns, "user", holdsOnlyResults).text = text;
    }
    return {
      system: textOf(messages.find(isSystem)?.content),
      tools: tools.map(({ function: { name, parameters } }) => ({ name, input: parameters })),
      turns,
    };
  },

  *write({ reasoning, text, calls, truncated, usage }) {
    const head = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model: shared.model };
    const chunk = (delta, finish_reason = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield { event: chunk({ role: "assistant", content: "" }) };
    for (const piece of reasoning) yield { delta: true, event: chunk({ reasoning_content: piece }) };
    for (const piece of text) yield { delta: true, event: chunk({ content: piece }) };
    for (const [index, { id, name, fragments }] of calls.entries()) {
      yield {
        event: chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      };
      for (const piece of fragments) {
        yield { delta: true, event: chunk({ tool_calls: [{ index, function: { arguments: piece } }] }) };
      }
    }
    yield { finish: true, event: chunk({}, truncated ? "length" : calls.length ? "tool_calls" : "stop") };
    const { input, output } = usage;
    const counts = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    yield { event: { ...head, choices: [], usage: counts } };
    yield { event: "[DONE]" };
  },
};

export const responses = {
  ...shared,
  path: /^\/v1\/responses$/,
  frame: namedFrame,
  signs: ({ reasoning }) => reasoning !== "",
  overflow: () =>
    "Your input exceeds the context window of this model. Please adjust your input and try again.",
  overloaded: { type: "error", error: { type: "server_error", code: "server_error", message: "Overloaded" } },

  read({ input, instructions, tools = [] }) {
    const turns = [];
    for (const item of input.filter((item) => !isSystem(item))) {
      if (item.type === "function_call") {
        const call = { id: item.call_id, name: item.name, arguments: JSON.parse(item.arguments) };
        current(turns, "assistant").calls.push(call);
      } else if (item.type === "function_call_output") {
        current(turns, "user").results.push({ id: item.call_id, content: textOf(item.output) });
      } else if (item.type === "reasoning") {
        const reply = current(turns, "assistant");
        reply.reasoning += textOf(item.summary);
        reply.signatures.push(item.encrypted_content);
      } else current(turns, item.role).text += textOf(item.content);
    }
    return {
      system: instructions ?? textOf(input.find(isSystem)?.content),
      tools: tools.map(({ name, parameters }) => ({ name, input: parameters })),
      turns,
    };
  },

  *write({ reasoning, text, calls, truncated, usage, signature }) {
    const output = [];
    let sequence_number = 0;
    const event = (type, fields) => ({
      type: `response.${type}`,
      sequence_number: sequence_number++,
      ...fields,
    });
    function* item(opening, deltaType, deltas, rest) {
      const output_index = output.length;
      const place = { item_id: opening.id, output_index, content_index: 0, summary_index: 0 };
      yield { event: event("output_item.added", { output_index, item: opening }) };
      for (const delta of deltas)
        yield { delta: true, event: event(`${deltaType}.delta`, { ...place, delta }) };
      output.push({ ...opening, status: "completed", ...rest });
      yield { event: event("output_item.done", { output_index, item: output.at(-1) }) };
    }
    const response = { id: "resp_1", object: "response", created_at: 1, model: shared.model, output };
    const suffix = signature.slice(0, 10);
    yield { event: event("created", { response: { ...response, status: "in_progress" } }) };
    if (reasoning.length) {
      yield* item(
        { id: `rs_${suffix}`, type: "reasoning", summary: [] },
        "reasoning_summary_text",
        reasoning,
        {
          summary: [{ type: "summary_text", text: reasoning.join("") }],
          encrypted_content: signature,
        },
      );
    }
    if (text.length) {
      yield* item(
        { id: `msg_${suffix}`, type: "message", role: "assistant", content: [] },
        "output_text",
        text,
        {
          content: [{ type: "output_text", text: text.join(""), annotations: [] }],
        },
      );
    }
    for (const { id, name, fragments } of calls) {
      const opening = { id: `fc_${id}`, type: "function_call", call_id: id, name, arguments: "" };
      yield* item(opening, "function_call_arguments", fragments, { arguments: fragments.join("") });
    }
    const status = truncated ? "incomplete" : "completed";
    Object.assign(response, {
      status,
      incomplete_details: truncated ? { reason: "max_output_tokens" } : null,
      usage: {
        input_tokens: usage.input,
        output_tokens: usage.output,
        total_tokens: usage.input + usage.output,
      },
    });
    yield { finish: true, event: event(status, { response }) };
  },
};
