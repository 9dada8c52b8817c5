/** The connection's state: a word in the header, and a banner when the user should know more. */

import type { Connection, OverlayState } from "../types/state.ts";
import type { Part, ViewContext } from "./context.ts";
import { button, el, icon, whenChanged } from "./dom.ts";
import { createLink } from "./url-policy.ts";

export function createPresence({ strings }: ViewContext): Part {
  const element = el("div", "presence");
  const show = whenChanged((connection: Connection) => {
    const starting = connection === "idle" || connection === "connecting";
    element.dataset.connection = connection;
    element.textContent = starting
      ? strings.connecting
      : connection === "connected"
        ? strings.online
        : strings.offline;
  });
  return { element, paint: (state) => show(state.connection) };
}

/** Also says that a person has been asked for, or has joined. */
export function createConnectionBanner(view: ViewContext): Part {
  const { host, strings } = view;
  const element = el("div");
  element.ariaLive = "polite";
  const texts: Partial<Record<Connection, string>> = {
    reconnecting: strings.reconnecting,
    "signed-out": strings.signedOut,
    unavailable: strings.unavailable,
  };
  const tryAgain = (): void => {
    host.overlay.hydrate().catch(() => view.toast(strings.actionFailed));
  };

  const show = whenChanged((connection: Connection, handoff: OverlayState["handoff"]) => {
    element.replaceChildren();
    const person = { none: "", requested: strings.handoffRequested, joined: strings.handoffJoined }[handoff];
    if (person) element.append(el("div", "handoff", icon("person"), person));
    const text = texts[connection];
    if (!text) return;
    const banner = element.appendChild(el("div", `banner ${connection}`, el("span", "", text)));
    if (connection === "reconnecting") return;
    banner.append(button("text-button", tryAgain, strings.tryAgain));
    const contact = connection === "unavailable" && view.urls.linkUrl(host.config.theme?.contactUrl);
    if (contact) banner.appendChild(createLink(contact)).append(strings.contact);
  });
  return { element, paint: (state) => show(state.connection, state.handoff) };
}
