/** The user's messages that are not in the timeline yet: sending, waiting, queued or refused. */

import type { OutboxMessage } from "../types/state.ts";
import type { Part, ViewContext } from "./context.ts";
import { autoDirection, button, el, whenChanged } from "./dom.ts";
import { isOverBudget, isRateLimit, withRetryTime } from "./failures.ts";
import { showAttachments } from "./features.ts";

interface Row {
  readonly element: HTMLElement;
  show(status: OutboxMessage["status"], note: string): void;
}

/** `onEdit` takes the text of a refused message back into the composer. */
export function createOutbox(view: ViewContext, onEdit: (text: string) => void): Part {
  const element = el("div", "outbox");
  const rows = new Map<string, Row>();

  const show = whenChanged((outbox: readonly OutboxMessage[]) => {
    const ids = new Set(outbox.map(({ id }) => id));
    for (const [id, row] of rows) {
      if (ids.has(id)) continue;
      row.element.remove();
      rows.delete(id);
    }
    for (const [index, message] of outbox.entries()) {
      const row = rows.get(message.id) ?? createRow(view, message, onEdit);
      rows.set(message.id, row);
      const occupant = element.children[index] ?? null;
      if (occupant !== row.element) element.insertBefore(row.element, occupant);
      row.show(message.status, noteFor(view, message));
    }
  });
  return { element, paint: (state) => show(state.outbox) };
}

function createRow(
  view: ViewContext,
  { id, text, attachments }: OutboxMessage,
  onEdit: (text: string) => void,
): Row {
  const { host, strings } = view;
  const footer = el("div", "outbox-note");
  const element = el("div", "message user pending", autoDirection(el("div", "bubble", text)), footer);
  showAttachments(view, element, attachments);
  const cancel = (): void => host.overlay.cancel(id);
  const edit = (): void => {
    onEdit(text);
    cancel();
  };
  const show = whenChanged((status: OutboxMessage["status"], note: string) => {
    element.dataset.status = status;
    footer.replaceChildren(el("span", "", note));
    if (status === "failed") {
      view.announce(note);
      footer.append(button("text-button", edit, strings.edit));
    }
    if (status === "failed" || status === "waiting")
      footer.append(button("text-button", cancel, strings.cancel));
  });
  return { element, show };
}

function noteFor(view: ViewContext, { status, error }: OutboxMessage): string {
  const { strings } = view;
  if (status !== "failed") {
    return isRateLimit(error) ? withRetryTime(view, strings.sendsLater, error) : strings[status];
  }
  // A rate limit fails a message only if the wait is long, as with a day's budget.
  if (isRateLimit(error) || isOverBudget(error))
    return `${strings.notSent} ${withRetryTime(view, strings.limitReached, error, strings.later)}`;
  return error?.code === "TOO_LARGE" ? `${strings.notSent} ${strings.tooLong}` : strings.notSent;
}
