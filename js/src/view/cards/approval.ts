/** The card that asks before a tool runs, showing what will happen. */

import type { ToolCall } from "../../types/state.ts";
import { guarded, type ViewContext } from "../context.ts";
import { autoDirection, button, el, icon, scrollable } from "../dom.ts";
import { cardStrings } from "./strings.ts";
import { asText, inWords, members, toolTitle } from "./tool-words.ts";

const SHIELD = "m12 3 7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zm-3 9 2.2 2.2L15 10";

export function approvalCard(view: ViewContext, call: ToolCall): HTMLElement {
  const { host, wording } = view;
  const strings = cardStrings(view);
  const title = el("div", "", el("strong", "", toolTitle(view, call)), el("div", "muted", strings.approval));
  const card = el("div", "card approval", el("div", "approval-header", icon("shield", SHIELD), title));
  card.role = "group";
  card.ariaLabel = strings.approval;
  card.append(preview(view, call));
  if (call.consent) {
    const other = wording.fill(strings.consentOther, { name: call.consent });
    card.append(el("p", "consent", call.consent === "files" ? strings.consentFiles : other));
  }

  const answer = (approved: boolean): void => {
    if (buttons.ariaDisabled) return;
    // Not `disabled`, which would drop the keyboard's focus.
    buttons.ariaDisabled = "true";
    host.overlay.approve(call.id, approved).catch(() => {
      buttons.ariaDisabled = null;
      view.toast(view.strings.actionFailed);
    });
  };
  const buttons = el(
    "div",
    "approval-buttons",
    button("button", () => answer(false), strings.deny),
    button("button primary", () => answer(true), strings.allow),
  );
  card.append(buttons);
  return card;
}

function preview(view: ViewContext, call: ToolCall): HTMLElement {
  const definition = view.host.toolDefinition(call.tool);
  const target = el("div");
  const element = el("div", "preview", target);
  if (!definition?.preview) element.replaceChildren(...argumentList(view, call));
  guarded(
    () => definition?.preview?.(target, call.args, view.wording),
    (cause) => {
      element.replaceChildren(...argumentList(view, call));
      view.host.report("RENDER_FAILED", `The preview of the tool "${call.tool}" threw: ${cause}`, cause);
    },
  );
  return element;
}

/** Nothing is shortened here: the user approves exactly this. */
function argumentList(view: ViewContext, { args, description }: ToolCall): HTMLElement[] {
  const rows = Object.entries(members(args)).flatMap(([name, value]) => [
    el("dt", "", inWords(name)),
    autoDirection(el("dd", "", asText(value))),
  ]);
  if (rows.length === 0) return description ? [autoDirection(el("p", "muted", description))] : [];
  return [scrollable(el("div", "arguments", el("dl", "", ...rows)), cardStrings(view).toolInput)];
}
