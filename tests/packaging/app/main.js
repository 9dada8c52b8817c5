import { createChatOverlay, defineTool, defineWidget } from "chat-overlay";
import { localTools, mountExplorer } from "chat-overlay/local";

const total = defineWidget("letters.total", {
  schema: {
    type: "object",
    properties: { total: { type: "integer" }, place: { type: "string" } },
    required: ["total", "place"],
  },
  render(el, { props }) {
    el.textContent = `${props.total} letters, counted in a ${props.place}`;
  },
});

const count = defineTool("letters.count", {
  input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  readOnly: true,
  worker: () => new Worker(new URL("./tools.js", import.meta.url), { type: "module" }),
});

const query = new URLSearchParams(location.search);
const model = { url: query.get("model") ?? undefined, quantized: true };

window.mountExplorer = mountExplorer;
window.overlay = createChatOverlay({
  relay: query.get("relay"),
  widgets: [total],
  tools: [count, ...localTools({ root: "assistant", write: true, model })],
});
window.overlay.mount(document.body);
