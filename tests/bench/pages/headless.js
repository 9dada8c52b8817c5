// The clients with no view. `prepare` makes one with a history; `receive` has it take a reply's deltas,
// one at a time, and gives what its one subscriber saw.

import { AbstractAgent } from "@ag-ui/client";
import { Chat } from "@ai-sdk/react";
import { createChatOverlay } from "chat-overlay";
import { from } from "rxjs";
import * as aiSdk from "./ai-sdk-transport.js";
import { replyingTransport, storedMessages } from "./transport.js";

const seen = { text: "", updates: 0 };
function see(text = "") {
  if (text.length > seen.text.length) seen.updates++;
  seen.text = text;
}

let deltas;
async function reply(onDelta) {
  for (const delta of deltas) await onDelta(delta);
}
const roleOf = (index) => (index % 2 ? "assistant" : "user");

const clients = {
  async ours(history) {
    const overlay = createChatOverlay({ transport: replyingTransport(reply, storedMessages(history)) });
    await overlay.hydrate();
    return () =>
      new Promise((resolve) => {
        overlay.subscribe(({ messages, timeline }) => {
          const { id, content, status } = messages[timeline.at(-1)?.id] ?? {};
          if (!id?.startsWith("answer")) return;
          see(content);
          if (status === "complete") resolve();
        });
        overlay.send("Go");
      });
  },

  "AI SDK"(history) {
    const messages = history.map((text, index) => ({
      id: `${index}`,
      role: roleOf(index),
      parts: [{ type: "text", text }],
    }));
    const chat = new Chat({ messages, transport: aiSdk.replyingTransport(reply) });
    chat["~registerMessagesCallback"](() => see(chat.lastMessage.parts[0]?.text));
    return () => chat.sendMessage({ text: "Go" });
  },

  "AG-UI"(history) {
    class Agent extends AbstractAgent {
      run({ threadId, runId }) {
        const messageId = "answer";
        return from([
          { type: "RUN_STARTED", threadId, runId },
          { type: "TEXT_MESSAGE_START", messageId, role: "assistant" },
          ...deltas.map((delta) => ({ type: "TEXT_MESSAGE_CONTENT", messageId, delta })),
          { type: "TEXT_MESSAGE_END", messageId },
          { type: "RUN_FINISHED", threadId, runId },
        ]);
      }
    }
    const initialMessages = history.map((content, index) => ({
      id: `${index}`,
      role: roleOf(index),
      content,
    }));
    const agent = new Agent({ initialMessages });
    agent.subscribe({ onMessagesChanged: ({ messages }) => see(messages.at(-1).content) });
    return () => agent.runAgent();
  },
};

window.prepare = async ({ name, history }) => {
  const run = await clients[name](history);
  window.receive = async (given) => {
    deltas = given;
    await run();
    return seen;
  };
};
