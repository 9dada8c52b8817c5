// The clients with no view. `prepare` makes one with a history; `receive` has it take a reply's deltas,
// one at a time, and gives what its one subscriber saw. The reply is ready before the clock starts,
// as the text of the client's own wire.

import { HttpAgent } from "@ag-ui/client";
import { Chat } from "@ai-sdk/react";
import { createChatOverlay } from "chat-overlay";
import { storedMessages } from "./transport.js";

const seen = { text: "", updates: 0 };
function see(text = "") {
  if (text.length > seen.text.length) seen.updates++;
  seen.text = text;
}

const roleOf = (index) => (index % 2 ? "assistant" : "user");

/** In one chunk, which costs a peer the least. */
function serve(events) {
  const body = new TextEncoder().encode(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  window.fetch = async () => new Response(body, { headers: { "content-type": "text/event-stream" } });
}

const clients = {
  async ours({ history, deltas }) {
    const frames = [
      ["message.upsert", "Message", { role: "assistant", content: "", status: "streaming" }],
      ...deltas.map((textPatch) => ["message.patch", "MessagePatch", { textPatch, mode: "append" }]),
    ].map(([name, type, fields], index) => {
      const payload = { "@type": `type.googleapis.com/chatoverlay.v1.${type}`, id: "answer", ...fields };
      const uiEvent = { sessionId: "s", eventOrdinal: `${history.length + index + 1}`, name, payload };
      return JSON.stringify({ uiEvent });
    });
    let stream;
    const connect = (handlers) => {
      stream = handlers;
      const entities = storedMessages(history);
      stream.onSnapshot({ sessionId: "s", snapshotOrdinal: `${history.length}`, entities });
    };
    const overlay = createChatOverlay({ session: { id: "s" }, transport: { connect, send() {} } });
    await overlay.hydrate();
    overlay.subscribe(({ messages }) => see(messages.answer?.content));
    return async () => {
      for (const frame of frames) await stream.onEvent(JSON.parse(frame).uiEvent);
    };
  },

  "AI SDK"({ history, deltas }) {
    serve([
      { type: "start" },
      { type: "text-start", id: "t" },
      ...deltas.map((delta) => ({ type: "text-delta", id: "t", delta })),
      { type: "text-end", id: "t" },
      { type: "finish" },
    ]);
    const messages = history.map((text, index) => ({
      id: `${index}`,
      role: roleOf(index),
      parts: [{ type: "text", text }],
    }));
    const chat = new Chat({ messages });
    chat["~registerMessagesCallback"](() => see(chat.lastMessage.parts[0]?.text));
    return () => chat.sendMessage({ text: "Go" });
  },

  "AG-UI"({ history, deltas }) {
    const [run, messageId] = [{ threadId: "t", runId: "r" }, "answer"];
    serve([
      { type: "RUN_STARTED", ...run },
      { type: "TEXT_MESSAGE_START", messageId, role: "assistant" },
      ...deltas.map((delta) => ({ type: "TEXT_MESSAGE_CONTENT", messageId, delta })),
      { type: "TEXT_MESSAGE_END", messageId },
      { type: "RUN_FINISHED", ...run },
    ]);
    const initialMessages = history.map((content, index) => ({
      id: `${index}`,
      role: roleOf(index),
      content,
    }));
    const agent = new HttpAgent({ url: "/agent", threadId: "t", initialMessages });
    agent.subscribe({ onMessagesChanged: ({ messages }) => see(messages.at(-1).content) });
    return () => agent.runAgent({ runId: "r" });
  },
};

window.prepare = async ({ name, ...workload }) => {
  const run = await clients[name](workload);
  window.receive = () => run().then(() => seen);
};
