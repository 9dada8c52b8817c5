/** Suggested messages, offered while it is the user's turn. */

import { canSend, isRunning, type Part, type ViewContext } from "./context.ts";
import { autoDirection, el, whenChanged } from "./dom.ts";

export function createSuggestions(view: ViewContext, onPick: (text: string) => void): Part {
  const element = el("div", "suggestions");
  element.role = "group";
  element.ariaLabel = view.strings.suggestions;
  const show = whenChanged((suggestions: readonly string[] | undefined) => {
    const chips = (suggestions ?? []).map((text) => {
      const chip = autoDirection(el("button", "suggestion", text));
      chip.type = "button";
      // The second click of a double click must not send it again.
      chip.onclick = (event) => event.detail < 2 && onPick(text);
      return chip;
    });
    element.replaceChildren(...chips);
    element.hidden = chips.length === 0;
  });
  return {
    element,
    paint(state) {
      const usersTurn = canSend(state) && !isRunning(state) && state.outbox.length === 0;
      show(usersTurn ? state.suggestions : undefined);
    },
  };
}
