const policy = trustedTypes.createPolicy("site", { createScriptURL: (url) => url });

ChatOverlay.defineWidget("letters.total", {
  schema: {
    type: "object",
    properties: { total: { type: "integer" }, place: { type: "string" } },
    required: ["total", "place"],
  },
  render(el, { props, addStyles }) {
    addStyles(".letters { font-weight: 700 }");
    el.classList.add("letters");
    el.textContent = `${props.total} letters, counted in a ${props.place}`;
  },
});

ChatOverlay.defineTool("letters.count", {
  input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  readOnly: true,
  worker: () => new Worker(policy.createScriptURL("/tools.js"), { type: "module" }),
});

const { localTools } = await ChatOverlay.load("local");
window.overlay = ChatOverlay.mount({
  relay: new URLSearchParams(location.search).get("relay"),
  tools: localTools({ root: "assistant", write: true }),
});
