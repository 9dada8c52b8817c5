"use client";

import { localTools } from "chat-overlay/local";
import { ChatOverlayProvider, defineTool, defineWidget } from "chat-overlay/react";

const total = defineWidget("letters.total", {
  schema: {
    type: "object",
    properties: { total: { type: "integer" }, place: { type: "string" } },
    required: ["total", "place"],
  },
  render: ({ props }) => (
    <p>
      {props.total} letters, counted in a {props.place}
    </p>
  ),
});

const count = defineTool("letters.count", {
  input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  readOnly: true,
  worker: () => new Worker(new URL("../tools.js", import.meta.url), { type: "module" }),
});

const tools = [count, ...localTools({ root: "assistant", write: true })];

function setup(overlay) {
  window.overlay = overlay;
}

export function Chat({ relay, children }) {
  return (
    <ChatOverlayProvider config={{ relay, widgets: [total], tools, setup }}>{children}</ChatOverlayProvider>
  );
}
