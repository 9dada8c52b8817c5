/** The view's entry: builds the panel in the shadow root and follows the state. */

import type { MountView } from "../types/view.ts";

export const mountView: MountView = (host) => {
  const panel = host.root.appendChild(document.createElement("section"));
  const log = panel.appendChild(document.createElement("div"));
  log.role = "log";
  const input = panel.appendChild(document.createElement("textarea"));
  input.setAttribute("aria-label", "Message");
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    void host.overlay.send(input.value);
    input.value = "";
  };
  const paint = (): void => {
    const { open, timeline } = host.overlay.getState();
    panel.hidden = !open;
    log.textContent = timeline.map(({ id }) => host.message(id)?.content ?? "").join("\n");
  };
  paint();
  const unsubscribe = host.onChange(paint);
  return () => {
    unsubscribe();
    panel.remove();
  };
};
