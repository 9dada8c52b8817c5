/** Everything under the conversation: the suggestions, the message box and the disclosure. */

import type { Attachment, OverlayState } from "../types/state.ts";
import { type Composer, createComposer } from "./composer.ts";
import type { ViewContext } from "./context.ts";
import { el } from "./dom.ts";
import type { Changes } from "./frames.ts";
import { createSuggestions } from "./suggestions.ts";

export interface Input {
  readonly elements: readonly HTMLElement[];
  readonly composer: Composer;
  paint(state: OverlayState, changes: Changes): void;
}

export function createInput(view: ViewContext, onSend: () => void): Input {
  const { overlay } = view.host;
  const send = (text: string, attachments?: readonly Attachment[]): void => {
    onSend();
    overlay.send(text, { attachments }).catch(({ code }) => {
      // A refused message stays in the outbox, which says why. One that never got there goes back in the box.
      if (/^(CANCELLED|INTERRUPTED|DESTROYED)$/.test(code)) return;
      if (overlay.getState().outbox.some((entry) => entry.text === text)) return;
      // After a change of user, the words may be the last one's.
      if (code !== "USER_CHANGED") composer.insert(text);
      view.toast(view.strings.notSent);
    });
  };
  const composer = createComposer(view, send);
  const suggestions = createSuggestions(view, send);
  const footer = el("div", "footer", composer.element, el("p", "disclosure", view.strings.disclosure));
  return {
    elements: [suggestions.element, footer],
    composer,
    paint(state, changes) {
      if (changes.replaced) composer.loadDraft();
      suggestions.paint(state);
      composer.paint(state);
    },
  };
}
