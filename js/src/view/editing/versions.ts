/** The ‹ 1/2 › pagers under a user's message: one for its edits, and one for the answers that follow it. */

import type { Message, Versions } from "../../types/state.ts";
import { orToast, type ViewContext } from "../context.ts";
import { el, iconButton } from "../dom.ts";
import { stringsOf } from "./strings.ts";

type Side = "edit" | "answer";

/** The pager that was just used. Another version may be another row, which must then take the focus. */
const used = new WeakMap<ViewContext, { side: Side; shown: number; count: number; direction: string }>();

export function showPagers(view: ViewContext, row: HTMLElement, { id, edits, answers }: Message): void {
  const footer = row.querySelector(".chat-message-footer");
  for (const [side, versions] of [
    ["answer", answers],
    ["edit", edits],
  ] as const) {
    const old = footer?.querySelector(`.chat-versions.of-${side}`);
    if (!versions || old?.textContent === `${versions.shown}/${versions.count}`) continue;
    const pager = createPager(view, id, side, versions);
    if (old) old.replaceWith(pager);
    else footer?.[side === "edit" ? "append" : "prepend"](pager);
    const last = used.get(view);
    if (last?.side !== side || last.shown !== versions.shown || last.count !== versions.count) continue;
    used.delete(view);
    pager.querySelector<HTMLElement>(`.${last.direction}`)?.focus();
    view.announce(pager.ariaLabel ?? "");
  }
}

function createPager(view: ViewContext, id: string, side: Side, { shown, count }: Versions): HTMLElement {
  const strings = stringsOf(view);
  const step = (direction: "Previous" | "Next", to: number): HTMLElement => {
    const isThere = to >= 1 && to <= count;
    const element = iconButton(direction.toLowerCase(), strings[`${side}${direction}`], "chevron", () => {
      if (!isThere) return;
      used.set(view, { side, shown: to, count, direction: direction.toLowerCase() });
      orToast(view, view.host.overlay.showVersion(id, side === "edit" ? { edit: to } : { answer: to }));
    });
    // Not `disabled`, which would drop the focus at either end.
    element.ariaDisabled = `${!isThere}`;
    return element;
  };
  const position = el("span", "", `${shown}/${count}`);
  const pager = el(
    "div",
    `versions of-${side}`,
    step("Previous", shown - 1),
    position,
    step("Next", shown + 1),
  );
  pager.role = "group";
  pager.ariaLabel = pager.title = view.wording.fill(strings[side], { shown, count });
  return pager;
}
