// Gemini's generateContent wire. Its calls arrive whole, so their arguments must be JSON.

import { dataFrame, textOf, turn } from "./rules.mjs";

const model = "gemini-3-pro-preview";
const statuses = { 400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED" };
const error = (code, message) => ({ error: { code, message, status: statuses[code] ?? "UNAVAILABLE" } });
// Google's documented stand-in for calls that another model made.
const NO_SIGNATURE = "skip_thought_signature_validator";

export const gemini = {
  base: "",
  model,
  maxTools: 128,
  path: /^\/v1beta\/models\/[^/]+:streamGenerateContent$/,
  frame: (event) => dataFrame(event).replace(/\n\n$/, "\r\n\r\n"),
  key: ({ headers, url }) => headers["x-goog-api-key"] ?? url.searchParams.get("key"),
  signs: () => true,
  error,
  fault: ({ url }) => url.searchParams.get("alt") !== "sse" && "This mock only streams",
  overflow: (tokens, limit) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`,
  overloaded: error(503, "The model is overloaded. Please try again later."),

  read: ({ systemInstruction, contents, tools }) => ({
    system: textOf(systemInstruction?.parts),
    tools: (tools ?? [])
      .flatMap((tool) => tool.functionDeclarations)
      .map((tool) => ({ name: tool.name, input: tool.parametersJsonSchema ?? tool.parameters })),
    turns: contents.map(({ role, parts }) => {
      const all = (field) => parts.flatMap((part) => part[field] ?? []);
      return turn(role === "model" ? "assistant" : role, {
        text: textOf(parts.filter((part) => !part.thought)),
        calls: all("functionCall").map(({ id, name, args }) => ({ id, name, arguments: args })),
        results: all("functionResponse").map(({ id, name, response }) => {
          const content = response.result ?? response.output ?? response.error ?? response;
          return { id, name, content: typeof content === "string" ? content : JSON.stringify(content) };
        }),
        reasoning: textOf(parts.filter((part) => part.thought)),
        signatures: all("thoughtSignature").filter((signature) => signature !== NO_SIGNATURE),
      });
    }),
  }),

  *write({ reasoning, text, calls, truncated, usage, signature }) {
    const chunk = (part, finishReason) => ({
      candidates: [{ content: { role: "model", parts: [part] }, finishReason, index: 0 }],
      modelVersion: model,
      responseId: "response-1",
    });
    for (const piece of reasoning) yield { delta: true, event: chunk({ text: piece, thought: true }) };
    for (const piece of text) yield { delta: true, event: chunk({ text: piece }) };
    for (const [index, { id, name, fragments }] of calls.entries()) {
      const functionCall = { id, name, args: JSON.parse(fragments.join("") || "{}") };
      yield { delta: true, event: chunk({ functionCall, thoughtSignature: index ? undefined : signature }) };
    }
    const last = { text: "", thoughtSignature: calls.length ? undefined : signature };
    const usageMetadata = {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    };
    yield { finish: true, event: { ...chunk(last, truncated ? "MAX_TOKENS" : "STOP"), usageMetadata } };
  },
};
