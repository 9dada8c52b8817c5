// Only loaded and weighed: a reply would need its own server.

export { createChat } from "n8n-chat/package/dist/chat.bundle.es.js";

import "n8n-chat/package/dist/style.css";
