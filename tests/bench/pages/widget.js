// The clients with no view, each with its server. `ask` gives the last props, and how often they changed.

import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport } from "ai";
import { createChatOverlay, defineWidget } from "chat-overlay";

let seen;
function see(props) {
  if (props && props !== seen.props) seen = { props, updates: seen.updates + 1 };
}

const clients = {
  async ours(relay, schema) {
    const widgets = [defineWidget("list", { version: "1", description: "A list", schema, render() {} })];
    const overlay = createChatOverlay({ relay, widgets, session: { id: crypto.randomUUID() } });
    await overlay.hydrate();
    return (prompt) =>
      new Promise((resolve, reject) => {
        overlay.on("error", reject);
        overlay.subscribe((state) => {
          const [widget] = Object.values(state.widgets);
          see(widget?.props);
          if (widget?.status === "error") reject(new Error("The widget was refused."));
          if (widget?.status === "ready" && state.status === "idle") resolve(overlay.destroy());
        });
        overlay.send(prompt);
      });
  },

  "AI SDK"(api, schema) {
    const chat = new Chat({ transport: new DefaultChatTransport({ api, body: { schema } }) });
    chat["~registerMessagesCallback"](() => see(chat.lastMessage.parts.at(-1)?.input));
    return (text) => chat.sendMessage({ text });
  },
};

window.prepare = async ({ name, url, schema }) => {
  const ask = await clients[name](url, schema);
  window.ask = async (prompt) => {
    seen = { updates: 0 };
    await ask(prompt);
  };
  window.outcome = () => JSON.stringify(seen);
};
