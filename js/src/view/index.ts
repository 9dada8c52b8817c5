/** The view's entry: assembles the parts into the floating panel and paints them as the state changes. */

import type { MountView } from "../types/view.ts";
import { createComposer } from "./composer.ts";
import { createConnectionBanner, createPresence } from "./connection.ts";
import { createViewContext } from "./context.ts";
import { autoDirection, el, icon, iconButton } from "./dom.ts";
import { followChanges } from "./frames.ts";
import { Panel } from "./panel.ts";
import cardStyles from "./styles/cards.css";
import controlStyles from "./styles/controls.css";
import essentialStyles from "./styles/essential.css";
import markdownStyles from "./styles/markdown.css";
import panelStyles from "./styles/panel.css";
import transcriptStyles from "./styles/transcript.css";
import { createSuggestions } from "./suggestions.ts";
import { createTranscript } from "./transcript.ts";

export const mountView: MountView = (host) => {
  const { overlay, root } = host;
  const { theme } = host.config;
  const lifetime = new AbortController();
  const view = createViewContext(host, lifetime.signal);
  const { strings } = view;
  view.addStyles(essentialStyles);
  if (!theme?.unstyled) {
    view.addStyles(controlStyles + panelStyles + transcriptStyles + markdownStyles + cardStyles);
  }

  const send = (text: string): void => {
    transcript.jumpToLatest();
    overlay.send(text).catch(() => {
      // A refused message stays in the outbox, which says why. Without a runtime there is no outbox.
      const { connection, outbox } = overlay.getState();
      if (connection === "unavailable" && !outbox.some((entry) => entry.text === text)) composer.insert(text);
    });
  };
  const composer = createComposer(view, send);
  const transcript = createTranscript(view, {
    onEdit: composer.insert,
    onNews: () => panel.markUnread(true),
  });
  const presence = createPresence(view);
  const banner = createConnectionBanner(view);
  const suggestions = createSuggestions(view, send);

  const brand = theme?.brand ?? strings.brand;
  const panel = new Panel(view, brand, composer.input, [
    el(
      "div",
      "header",
      el("div", "avatar", icon("spark")),
      el("div", "identity", autoDirection(el("h2", "brand", brand)), presence.element),
      iconButton("close", strings.close, "close", () => overlay.close()),
    ),
    banner.element,
    transcript.element,
    suggestions.element,
    el("div", "footer", composer.element, el("p", "disclosure", strings.disclosure)),
  ]);
  transcript.element.append(view.toasts);
  // Outside the panel, so that answers are announced while it is closed.
  root.append(view.announcements);

  followChanges(host, lifetime.signal, (changes) => {
    const state = overlay.getState();
    const focused = root.activeElement;
    if (changes.replaced) composer.loadDraft();
    for (const part of [presence, banner, suggestions, composer]) part.paint(state);
    panel.setOpen(state.open);
    transcript.paint(state, changes);
    // The button that was just used, such as Stop or Allow, is often gone now.
    if (focused && !root.activeElement && !focused.isConnected && state.open) panel.focus();
  });
  return () => lifetime.abort();
};
