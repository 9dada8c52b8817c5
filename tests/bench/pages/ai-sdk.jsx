// Throttled, as its guide advises for markdown. It has no styles, which spares it some layout.

import { Chat, useChat } from "@ai-sdk/react";
import { createRoot } from "react-dom/client";
import { Streamdown } from "streamdown";
import { replyingTransport } from "./ai-sdk-transport.js";
import { feed } from "./feed.js";

const chat = new Chat({ transport: replyingTransport(feed((text) => chat.sendMessage({ text }))) });

function Conversation() {
  const { messages } = useChat({ chat, throttle: 50 });
  return (
    <>
      {messages.map(({ id, parts }) => (
        <Streamdown key={id} controls={false}>
          {parts.map((part) => part.text).join("")}
        </Streamdown>
      ))}
      <textarea />
    </>
  );
}

createRoot(document.getElementById("root")).render(<Conversation />);
