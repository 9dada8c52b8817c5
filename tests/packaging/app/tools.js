import { serveTools } from "chat-overlay/worker";

serveTools({
  "letters.count": ({ text }) => ({ total: text.length, place: self.constructor.name }),
});
