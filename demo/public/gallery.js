// Shows each widget in a real overlay, whose transport plays a fixed conversation in place of a relay.

import { packingList, packingSample, patchesOf } from "./packing-list.js";
import { samples } from "./samples.js";

const settings = new URLSearchParams(location.search);
const colorScheme = ["light", "dark"].find((scheme) => scheme === settings.get("scheme")) ?? "auto";
const debug = settings.get("mode") !== "production";

const switches = document.querySelector("#switches");
switches.scheme.value = colorScheme;
switches.mode.value = debug ? "development" : "production";
switches.addEventListener("change", () => switches.submit());
if (colorScheme !== "auto") document.documentElement.style.colorScheme = colorScheme;

function entities({ name, version }, props) {
  const [firstProp] = Object.keys(props);
  const states = {
    Streaming: { status: "streaming", props: {} },
    Ready: { status: "ready", props },
    Invalid: { status: "ready", props: { [firstProp]: 42 } },
    Unknown: { status: "ready", props: {}, version: "99" },
  };
  return Object.entries(states)
    .flatMap(([state, fields]) => [
      ["Message", { id: `${state} caption`, role: "assistant", status: "complete", content: state }],
      ["Widget", { id: state, widget: name, version, ...fields }],
    ])
    .map(([kind, payload], index) => ({ kind, id: payload.id, createdOrdinal: index + 1, payload }));
}

/** It records an action as a relay does when nothing handles it. */
function fixedConversation(entities, onConnect) {
  let ordinal = entities.length;
  let emit;
  return {
    connect({ sessionId, onSnapshot, onEvent }) {
      emit = (name, payload) => onEvent({ sessionId, eventOrdinal: ++ordinal, name, payload });
      onConnect?.(emit);
      onSnapshot({ sessionId, snapshotOrdinal: ordinal, entities });
    },
    send({ id, name, payload }) {
      if (name !== "widget.action") return;
      const { widgetId, action, data } = payload;
      emit("tool.request", { id, tool: action, purpose: "action", widgetId, action, args: data });
      emit("tool.result", { id, ok: true });
    },
  };
}

function show(widget, props, onConnect) {
  const id = widget.name.split(".")[1];
  const section = Object.assign(document.createElement("section"), { id });
  section.append(
    Object.assign(document.createElement("h2"), { textContent: widget.name }),
    Object.assign(document.createElement("p"), { className: "quiet", textContent: widget.description }),
  );
  document.querySelector("#gallery").append(section);
  ChatOverlay.mount({
    el: section,
    session: { id },
    transport: fixedConversation(entities(widget, props), onConnect),
    widgets: [widget],
    theme: { colorScheme, brand: widget.name },
    debug,
  }).open();
}

const replay = Object.assign(document.createElement("button"), {
  className: "button",
  textContent: "Stream it again",
});
show(packingList, packingSample, (emit) => {
  let timer;
  replay.onclick = () => {
    clearInterval(timer);
    const patch = (operation) => emit("widget.patch", { id: "Streaming", patch: [operation] });
    const operations = [{ op: "set", path: "", value: {} }, ...patchesOf(packingSample)];
    timer = setInterval(() => (operations.length ? patch(operations.shift()) : clearInterval(timer)), 120);
  };
  replay.click();
});
document.querySelector("#packing-list p").after(replay);

const { ecommercePreset } = await ChatOverlay.load("ecommerce");
for (const widget of ecommercePreset().widgets) show(widget, samples[widget.name.split(".")[1]]);
