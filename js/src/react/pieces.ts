/** The view's parts, each alone in a shadow root. Loaded lazily, like the view. */

import type { OverlayState, ToolCall } from "../types/state.ts";
import type { ViewHost } from "../types/view.ts";
import type { Composer } from "../view/composer.ts";
import { createConnectionBanner } from "../view/connection.ts";
import type { ViewContext } from "../view/context.ts";
import { el, icon } from "../view/dom.ts";
import { type Changes, followChanges } from "../view/frames.ts";
import { createInput } from "../view/input.ts";
import { containKeys } from "../view/keyboard.ts";
import type { Launcher } from "../view/launcher.ts";
import { openView } from "../view/open.ts";
import { createTranscript, type Transcript } from "../view/transcript.ts";
import styles from "./pieces.css";

export interface Neighbours {
  bubble?: Launcher;
  panel?: Launcher;
  composer?: Composer;
  transcript?: Transcript;
  /** The panel's own content. While it has the focus, it holds it for the composer. */
  body?: HTMLElement;
}

export type Piece = { kind: "messages" | "composer" } | { kind: "widget"; id: string };

type Paint = (state: OverlayState, changes: Changes) => void;

interface Place {
  readonly view: ViewContext;
  readonly element: HTMLElement;
  readonly neighbours: Neighbours;
  /** The panel's content, if the piece is in it. */
  readonly body: HTMLElement | undefined;
}

export function mountPiece(host: ViewHost, piece: Piece, neighbours: Neighbours): () => void {
  return openView(host, (view) => {
    const { root } = host;
    const element = el("div", `piece ${piece.kind}`, view.toasts);
    const body = neighbours.body?.contains(root.host) ? neighbours.body : undefined;
    element.lang = view.wording.language;
    if (view.wording.direction) element.dir = view.wording.direction;
    if (!host.config.theme?.unstyled) view.addStyles(styles);
    // The panel does this for what is in it, after it has seen Escape.
    if (!body) containKeys(element);
    root.append(element);
    // Outside the panel, so that answers are announced while it is closed.
    ((body && neighbours.panel?.root) ?? root).append(view.announcements);
    view.signal.addEventListener("abort", () => element.remove());

    const place = { view, element, neighbours, body };
    const paint =
      piece.kind === "widget"
        ? showWidget(place, piece.id)
        : piece.kind === "messages"
          ? showMessages(place)
          : showInput(place);
    followChanges(host, view.signal, (changes) => {
      const focused = root.activeElement;
      paint(host.overlay.getState(), changes);
      // The button that was just used, such as Stop or Allow, is often gone now.
      if (focused && !root.activeElement && !focused.isConnected)
        neighbours.composer?.input.focus({ preventScroll: true });
    });
  });
}

function showMessages({ view, element, neighbours, body }: Place): Paint {
  const transcript = createTranscript(view, {
    onEdit: (text) => neighbours.composer?.insert(text),
    onNews: () => neighbours.body?.dispatchEvent(new Event("news")),
  });
  const banner = createConnectionBanner(view);
  element.prepend(body ? "" : banner.element, transcript.element);
  neighbours.transcript = transcript;
  return (state, changes) => {
    banner.paint(state);
    transcript.paint(state, changes);
  };
}

function showInput({ view, element, neighbours, body }: Place): Paint {
  const { elements, composer, paint } = createInput(view, () => neighbours.transcript?.jumpToLatest());
  element.prepend(...elements);
  neighbours.composer = composer;
  if (body?.matches(":focus")) composer.input.focus({ preventScroll: true });
  return paint;
}

function showWidget({ view, element }: Place, id: string): Paint {
  const { host, signal, strings } = view;
  let show: (() => void) | undefined;
  import("../view/cards/index.ts").then(
    ({ createCard }) => {
      if (signal.aborted) return;
      const outlet = createCard(view, "widget");
      let calls: ToolCall[] = [];
      element.prepend(outlet.element);
      signal.addEventListener("abort", () => outlet.destroy());
      show = () => {
        const widget = host.widget(id);
        element.hidden = !widget;
        const latest = Object.values(host.overlay.getState().toolCalls).filter(
          (call) => call.purpose === "action" && call.widgetId === id,
        );
        if (latest.length !== calls.length || latest.some((call, index) => call !== calls[index]))
          calls = latest;
        if (widget) outlet.update(widget, calls);
      };
      show();
    },
    (cause) => {
      element.prepend(el("div", "card fallback", icon("alert"), el("div", "", strings.notShown)));
      host.report("LOAD_FAILED", `The cards for widgets could not load: ${cause}`, cause);
    },
  );
  return (_, { items, replaced, elsewhere }) => {
    if (replaced || elsewhere || [...items.values()].some(({ kind }) => kind !== "message")) show?.();
  };
}
