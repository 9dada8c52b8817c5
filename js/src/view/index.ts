/** The view's entry: assembles the parts into the panel and paints them as the state changes. */

import { loadTranslation } from "../locales/index.ts";
import type { MountView } from "../types/view.ts";
import type { LanguageOptions } from "../types/wording.ts";
import { createConnectionBanner, createPresence } from "./connection.ts";
import type { ViewContext } from "./context.ts";
import { autoDirection, el, icon, iconButton } from "./dom.ts";
import { conversationButtons, loadAttachments, loadConversations, loadEditing } from "./features.ts";
import { followChanges } from "./frames.ts";
import { createInput } from "./input.ts";
import { openView } from "./open.ts";
import { Panel } from "./panel.ts";
import { createTranscript } from "./transcript.ts";

export const mountView: MountView = (host) => openView(host, assemble);

/** Fetches what the view would load on first use. */
export function prefetchView(options: LanguageOptions): Promise<unknown> {
  return Promise.all([
    loadTranslation(options),
    import("./cards/index.ts"),
    import("./highlight.ts"),
    loadConversations(),
    loadEditing(),
    loadAttachments(),
  ]);
}

function assemble(view: ViewContext): void {
  const { host, strings, signal } = view;
  const { overlay, root } = host;
  const { theme } = host.config;

  /** The host's own content, which takes the place of the conversation and the input. */
  const body = root.host.querySelector<HTMLElement>(':scope>[slot="body"]');
  const slot = el("slot");
  slot.name = "body";
  body?.addEventListener("news", () => panel.countUnread(), { signal });

  const input = createInput(view, () => transcript.jumpToLatest());
  const { composer } = input;
  const transcript = createTranscript(view, {
    onEdit: composer.insert,
    onNews: () => panel.countUnread(),
  });
  const presence = createPresence(view);
  const banner = createConnectionBanner(view);

  const brand = theme?.brand ?? strings.brand;
  const panel = new Panel(view, brand, body ?? composer.input, [
    el(
      "div",
      "header",
      el("div", "avatar", icon("spark")),
      el("div", "identity", autoDirection(el("h2", "brand", brand)), presence.element),
      ...conversationButtons(view),
      theme?.layout === "inline" ? "" : iconButton("close", strings.close, "close", () => overlay.close()),
    ),
    banner.element,
    ...(body ? [slot] : [transcript.element, ...input.elements]),
  ]);
  if (body) slot.after(view.toasts);
  else transcript.element.append(view.toasts);
  // Outside the panel, so that answers are announced while it is closed.
  root.append(view.announcements);

  followChanges(host, signal, (changes) => {
    const state = overlay.getState();
    const focused = root.activeElement;
    for (const part of [presence, banner, input]) part.paint(state, changes);
    panel.setOpen(state.open);
    if (!body) transcript.paint(state, changes);
    // The button that was just used, such as Stop or Allow, is often gone now.
    if (focused && !root.activeElement && !focused.isConnected) panel.focus();
  });
}
