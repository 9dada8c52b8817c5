import { createChatOverlay } from "chat-overlay";
import { feed } from "./feed.js";
import { replyingTransport } from "./transport.js";

const overlay = createChatOverlay({ transport: replyingTransport(feed((text) => overlay.send(text))) });
overlay.mount();
overlay.open();
