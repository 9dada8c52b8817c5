// Its own bundle is smaller than one made from its modules.
import "deep-chat/dist/deepChat.bundle.js";
import { feed } from "./feed.js";

const chat = document.createElement("deep-chat");
const reply = feed((text) => chat.submitUserMessage({ text }));
chat.connect = {
  stream: { partialRender: true },
  async handler(_, signals) {
    signals.onOpen();
    await reply((text) => signals.onResponse({ text }));
    signals.onClose();
  },
};
Object.assign(chat.style, { width: "396px", height: "630px" });
document.getElementById("root").append(chat);
