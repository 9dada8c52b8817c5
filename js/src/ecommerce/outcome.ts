/** Buttons that act, and what came of it. Outcomes are read from the recorded calls, so a reload shows the same. */

import type { Failure, ToolCall } from "../types/state.ts";
import type { CartOutcome, Change } from "./commands.ts";
import { type Child, h, type IconName, icon } from "./dom.ts";
import { compareMoney } from "./money.ts";
import type { Canvas } from "./widget.ts";

export interface Note {
  readonly tone: "good" | "warn" | "bad" | "plain";
  readonly text: string;
}

/** The latest of a widget's actions, among those that one control stands for. */
export interface Attempt {
  readonly call: ToolCall | undefined;
  readonly pending: boolean;
  readonly succeeded: boolean;
  readonly failure: Failure | undefined;
  /** Resolves to the output, or to `undefined` after a failure, which the note then shows. */
  start(action: string, data?: unknown): Promise<unknown>;
}

export function attempt(canvas: Canvas, matches: (call: ToolCall) => boolean = () => true): Attempt {
  let sending = false;
  // A failure that left no record, such as a refused command. It holds until another call is the latest.
  let unrecorded: { failure: Failure; after: string | undefined } | undefined;
  const latest = (): ToolCall | undefined => canvas.context.calls.findLast(matches);
  return {
    get call() {
      return latest();
    },
    get pending() {
      return sending || (this.call !== undefined && !this.call.result);
    },
    get succeeded() {
      return !this.pending && !this.failure && this.call?.result?.ok === true;
    },
    get failure() {
      if (this.pending) return undefined;
      return unrecorded && unrecorded.after === this.call?.id ? unrecorded.failure : this.call?.result?.error;
    },
    async start(action, data = {}) {
      const after = latest()?.id;
      sending = true;
      unrecorded = undefined;
      canvas.repaint();
      try {
        return await canvas.context.act(action, data);
      } catch (error) {
        unrecorded = { failure: error as Failure, after };
        return undefined;
      } finally {
        sending = false;
        canvas.repaint();
      }
    },
  };
}

export interface ButtonLook {
  readonly label: string;
  /** Completes the accessible name where several buttons share a label. */
  readonly about?: string;
  readonly icon?: IconName | false;
  readonly off?: boolean;
  readonly done?: boolean;
}

/** Uses `aria-disabled`: a `disabled` button would drop the keyboard's focus just after it was pressed. */
export function button(
  canvas: Canvas,
  selector: `button.${string}`,
  look: () => ButtonLook,
  press: () => unknown,
): HTMLElement {
  const element = h<"button">(selector, { type: "button" });
  let shown = "";
  canvas.watch(() => {
    const now = look();
    if (shown === JSON.stringify(now)) return;
    shown = JSON.stringify(now);
    const symbol = now.done ? "check" : now.icon;
    element.replaceChildren(symbol ? icon(symbol) : "", now.label);
    element.ariaLabel = now.about ? `${now.label}: ${now.about}` : null;
    element.ariaDisabled = now.off || now.done ? "true" : null;
    element.classList.toggle("shop-done", now.done === true);
  });
  element.addEventListener("click", (event) => {
    // The first click of a double click may already have been answered when the second lands.
    if (!element.ariaDisabled && event.detail < 2) press();
  });
  return element;
}

function failureNote({ strings }: Canvas, { code, message }: Failure): Note {
  if (code === "OUTCOME_UNKNOWN" || code === "TIMEOUT") return { tone: "warn", text: strings.outcomeUnknown };
  const known: Record<string, string> = {
    OUT_OF_STOCK: strings.outOfStock,
    CART_EMPTY: strings.emptyCart,
    COUPON_REFUSED: strings.couponRefused,
    REFUSED: message,
  };
  return { tone: "bad", text: known[code] ?? strings.failed };
}

/** A live region for an attempt's failure, or for what `describe` makes of its output. */
export function outcomeNote<Output>(
  canvas: Canvas,
  of: Attempt,
  describe: (output: Output, call: ToolCall) => Note,
  extra?: Child,
): HTMLElement {
  const status = h("div.shop-note-text", { role: "status" });
  const element = h("div.shop-note", status, extra);
  canvas.watch(() => {
    const { call, failure } = of;
    const output = call?.result?.output as Output | undefined;
    let note: Note | undefined;
    if (failure) note = failureNote(canvas, failure);
    else if (call && of.succeeded) note = describe(output ?? ({} as Output), call);
    element.dataset.tone = note?.tone ?? "";
    if (status.textContent === (note?.text ?? "")) return;
    const symbols = { good: "check", warn: "alert", bad: "alert", plain: "cross" } as const;
    status.replaceChildren(...(note ? [icon(symbols[note.tone]), h("span", note.text)] : []));
  });
  return element;
}

/** `fine` if the cart changed just as the card said; otherwise each difference. */
export function cartNote(
  canvas: Canvas,
  asked: readonly Change[],
  outcome: Partial<CartOutcome>,
  titleOf: (variantId: string) => string,
  fine: string,
): Note {
  const { strings, say, money } = canvas;
  // A handler that reports nothing has not said that the cart changed.
  if (!Array.isArray(outcome.changes)) return { tone: "good", text: strings.sent };
  const differences = asked.flatMap(({ variantId, quantity, shownPrice }, index) => {
    const { changed = 0, price } = outcome.changes?.[index] ?? {};
    const title = titleOf(variantId);
    if (quantity < 0) return changed === 0 ? [say("notRemoved", { title })] : [];
    if (changed <= 0) return [say("notAdded", { title })];
    const repriced = price && shownPrice && compareMoney(price, shownPrice) !== 0;
    return [
      ...(changed < quantity ? [say("fewerAdded", { title, added: changed, asked: quantity })] : []),
      ...(repriced ? [say("priceChanged", { title, now: money(price), before: money(shownPrice) })] : []),
    ];
  });
  return { tone: differences.length > 0 ? "warn" : "good", text: [fine, ...differences].join(" ") };
}
