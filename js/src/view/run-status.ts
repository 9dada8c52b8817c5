/** What follows the last row: that the assistant is thinking, or why it stopped and a way to retry. */

import type { OverlayState } from "../types/state.ts";
import type { Part, ViewContext } from "./context.ts";
import { button, el, icon, whenChanged } from "./dom.ts";
import { explain } from "./failures.ts";

type Shown = "nothing" | "thinking" | "retry" | "error";

export function createRunStatus(view: ViewContext): Part {
  const { host, strings } = view;
  const element = el("div", "status");
  const retry = (): HTMLElement =>
    button(
      "button retry",
      () => host.overlay.retry().catch(() => view.toast(strings.actionFailed)),
      icon("retry"),
      strings.retry,
    );

  const show = whenChanged((shown: Shown, text: string, detail: string | undefined) => {
    element.hidden = shown === "nothing";
    element.replaceChildren();
    if (shown === "thinking") {
      const dots = el("span", "dots", el("i"), el("i"), el("i"));
      const status = element.appendChild(el("div", "thinking", dots, strings.thinking));
      status.role = "status";
    } else if (shown === "retry") {
      element.append(retry());
    } else if (shown === "error") {
      const words = el("div", "", text);
      words.role = "alert";
      if (detail) words.append(el("div", "muted", detail));
      element.append(el("div", "card error", icon("alert"), words, retry()));
    }
  });

  return {
    element,
    paint(state) {
      const error = state.runError;
      const detail = host.config.debug && error ? `${error.code}: ${error.message}` : undefined;
      show(shownFor(view, state), explain(view, error), detail);
    },
  };
}

function shownFor({ host }: ViewContext, { status, timeline }: OverlayState): Shown {
  if (status === "error") return "error";
  const item = timeline.at(-1);
  const last = item?.kind === "message" ? host.message(item.id) : undefined;
  // Reasoning that streams says "Thinking…" itself.
  if (status === "thinking") return last?.status === "streaming" && last.content ? "nothing" : "thinking";
  const unfinished = last?.status === "stopped" || last?.status === "failed";
  return status === "idle" && unfinished ? "retry" : "nothing";
}
