import { createChatOverlay } from "chat-overlay";
import { AssistantOverlay, ChatOverlayProvider, useOverlayState } from "chat-overlay/react";
import { createRoot } from "react-dom/client";
import { feed } from "./feed.js";
import { replyingTransport } from "./transport.js";

const overlay = createChatOverlay({ transport: replyingTransport(feed((text) => overlay.send(text))) });

const Status = () => <p>{useOverlayState((state) => state.status)}</p>;

createRoot(document.getElementById("root")).render(
  <ChatOverlayProvider overlay={overlay}>
    <Status />
    <AssistantOverlay />
  </ChatOverlayProvider>,
);
overlay.open();
