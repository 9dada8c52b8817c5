/** The scrolling conversation: the welcome, the timeline, the run's status and the outbox. */

import type { OverlayState } from "../types/state.ts";
import type { ViewContext } from "./context.ts";
import { autoDirection, el, icon, iconButton, whenChanged } from "./dom.ts";
import { addChanges, type Changes } from "./frames.ts";
import { LazyCards } from "./lazy-cards.ts";
import { createOutbox } from "./outbox.ts";
import { createRunStatus } from "./run-status.ts";
import { followEnd } from "./scroll.ts";
import { Timeline } from "./timeline.ts";

export interface Transcript {
  readonly element: HTMLElement;
  paint(state: OverlayState, changes: Changes): void;
  jumpToLatest(): void;
}

export interface TranscriptEvents {
  /** The user wants this unsent text back in the composer. */
  onEdit(text: string): void;
  /** An answer has finished or an approval is waiting. */
  onNews(): void;
}

export function createTranscript(view: ViewContext, events: TranscriptEvents): Transcript {
  const { host, strings, signal } = view;
  /** The changes that wait for the cards to load, so that everything appears together. */
  let held: Changes | undefined;
  const cards = new LazyCards(view, () => {
    const changes = { items: new Map(), replaced: false, ...held, elsewhere: true };
    held = undefined;
    paint(host.overlay.getState(), changes);
  });
  const timeline = new Timeline(view, cards, (text) => {
    view.announce(text);
    events.onNews();
  });
  const status = createRunStatus(view);
  const outbox = createOutbox(view, events.onEdit);
  const content = el("div", "log-content", timeline.element, status.element, outbox.element);

  const log = el("div", "log", content);
  log.role = "log";
  log.ariaLabel = strings.conversation;
  // A live log would read out every token; finished messages are announced instead.
  log.ariaLive = "off";
  log.tabIndex = 0;

  const greeting = autoDirection(el("p"));
  const welcome = el("div", "welcome", el("div", "avatar", icon("spark")), greeting);
  const jump = iconButton("jump", strings.jumpToLatest, "down", () => {
    log.focus({ preventScroll: true });
    jumpToLatest();
  });
  jump.hidden = true;
  const jumpToLatest = followEnd(log, content, signal, (following) => {
    // Hidden, it would drop the keyboard's focus out of the chat.
    if (host.root.activeElement === jump) log.focus({ preventScroll: true });
    jump.hidden = following;
  });
  const showWelcome = whenChanged((empty: boolean, text: string) => {
    greeting.textContent = text;
    welcome.hidden = !empty;
  });

  function paint(state: OverlayState, changes: Changes): void {
    if (cards.holdsUp(state.timeline)) {
      held ??= { items: new Map(), replaced: false };
      addChanges(held, changes.items.values(), changes.replaced);
      return;
    }
    showWelcome(
      state.timeline.length + state.outbox.length === 0 && state.status === "idle",
      host.config.theme?.welcome ?? (state.welcome || strings.welcome),
    );
    status.paint(state);
    outbox.paint(state);
    timeline.paint(state, changes);
  }

  welcome.hidden = true;
  return { element: el("div", "transcript", welcome, log, jump), jumpToLatest, paint };
}
