/** `commerce.cart-diff`: a proposal that the shopper settles once. */

import { type CartOutcome, type Change, changeInput } from "../commands.ts";
import { h } from "../dom.ts";
import { attempt, button, cartNote, outcomeNote } from "../outcome.ts";
import { heading, lineList, linesTotal, sums } from "../parts.ts";
import { described, type Line, lineSchema, list, record, text } from "../shapes.ts";
import type { Design } from "../widget.ts";

export interface ProposalRequest {
  readonly items: readonly { readonly id: string; readonly variantId?: string; readonly quantity?: number }[];
}

const item = record(
  { id: described("Product id") },
  { variantId: text, quantity: { type: "integer", description: "Negative removes" } },
);

export const cartDiff: Design<{ readonly title?: string; readonly lines: readonly Line[] }> = {
  name: "commerce.cart-diff",
  description: "Propose adding or removing cart items. The shopper accepts or rejects.",
  request: record({ items: list(item, { minItems: 1, maxItems: 50 }) }),
  schema: record({ lines: list(lineSchema, { minItems: 1, maxItems: 50 }) }, { title: text }),
  resolve: "cart.propose",
  actions: {
    accept: { input: changeInput, command: "cart.change", settles: true },
    reject: { settles: true },
  },
  skeleton: "rows",
  draw({ lines, title }, canvas) {
    const { strings } = canvas;
    const answer = attempt(canvas);
    const changes: Change[] = lines.map(({ variantId, quantity, price }) => ({
      variantId,
      quantity,
      shownPrice: price,
    }));
    const closed = (): boolean => answer.pending || answer.succeeded;
    const buttons = h(
      "div.shop-buttons",
      button(
        canvas,
        "button.chat-button",
        () => ({ label: strings.reject, off: closed() }),
        () => answer.start("reject"),
      ),
      button(
        canvas,
        "button.chat-button.primary",
        () => ({ label: strings.accept, off: closed() }),
        () => answer.start("accept", { changes }),
      ),
    );
    const titleOf = (id: string): string => lines.find(({ variantId }) => variantId === id)?.title ?? id;
    const note = outcomeNote<Partial<CartOutcome>>(canvas, answer, (outcome, { action }) =>
      action === "reject"
        ? { tone: "plain", text: strings.rejected }
        : cartNote(canvas, changes, outcome, titleOf, strings.accepted),
    );
    note.tabIndex = -1;
    const head = heading("bag", title ?? strings.proposal, strings.proposalNote);
    canvas.watch(() => {
      // The buttons go, so the keyboard's place moves to the outcome.
      if (answer.succeeded && buttons.matches(":focus-within")) note.focus({ preventScroll: true });
      buttons.hidden = answer.succeeded;
      head.classList.toggle("shop-settled", answer.succeeded);
    });
    const total = linesTotal(lines);
    return h(
      "section.chat-card",
      head,
      lineList(canvas, lines, true),
      total && sums([[strings.difference, canvas.money(total, { signDisplay: "exceptZero" })]]),
      buttons,
      note,
    );
  },
};
