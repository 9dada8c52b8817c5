/** The Add button of cards, carousels, comparisons and pickers. */

import type { ToolCall } from "../types/state.ts";
import { addInput, type CartOutcome, type Change } from "./commands.ts";
import { type Attempt, attempt, button, cartNote, outcomeNote } from "./outcome.ts";
import type { Offer, Product } from "./shapes.ts";
import type { Canvas } from "./widget.ts";

export const addAction = { add: { input: addInput, command: "cart.add" } };

const changeOf = (call: ToolCall): Change => call.args as Change;

/** The variant that a press would add, or a prompt for what is still to be chosen. */
type Choice = (Offer & { readonly id: string }) | string;

export interface Till {
  addButton(product: Product, choice: () => Choice, compact?: boolean): HTMLElement;
  /** Adds the product if there is nothing to choose, and otherwise asks for its options. */
  buyButton(product: Product, compact?: boolean): HTMLElement;
  /** What came of the widget's latest Add. */
  readonly note: HTMLElement;
}

export function till(
  canvas: Canvas,
  products: readonly Product[],
  current?: (call: ToolCall) => boolean,
): Till {
  const { strings } = canvas;
  const latest = attempt(canvas, current);
  let sendingFor: string | undefined;

  async function add(change: Change): Promise<void> {
    sendingFor = change.variantId;
    await latest.start("add", change);
  }

  function addButton(product: Product, choice: () => Choice, compact = false): HTMLElement {
    const look = () => {
      const variant = choice();
      if (typeof variant === "string") return { label: variant, off: true };
      const about = product.title;
      const calls = canvas.context.calls.filter((call) => changeOf(call).variantId === variant.id);
      const done = calls.findLast(({ result }) => result?.ok)?.result;
      if (done) return { label: done.output ? strings.added : strings.requested, about, done: true };
      if (!variant.available) return { label: strings.soldOut, about, off: true };
      const idle = compact ? strings.addShort : strings.add;
      return {
        label: latest.pending && sendingFor === variant.id ? strings.working : idle,
        about,
        off: latest.pending,
      };
    };
    return button(canvas, "button.chat-button.primary", look, () => {
      const { id, price } = choice() as Exclude<Choice, string>;
      return add({ variantId: id, productId: product.id, quantity: 1, shownPrice: price });
    });
  }

  function buyButton(product: Product, compact = false): HTMLElement {
    const { variantId, available, title } = product;
    if (variantId) return addButton(product, () => ({ ...product, id: variantId }), compact);
    const label = compact ? strings.chooseShort : strings.chooseOptions;
    return button(
      canvas,
      "button.chat-button",
      () => ({ label: available ? label : strings.soldOut, about: title, off: !available }),
      // The outbox shows a message that fails.
      () => canvas.context.overlay.send(canvas.say("askForOptions", { title })).catch(() => {}),
    );
  }

  return { addButton, buyButton, note: addNote(canvas, products, latest, add) };
}

function addNote(
  canvas: Canvas,
  products: readonly Product[],
  latest: Attempt,
  add: (change: Change) => unknown,
): HTMLElement {
  const { strings } = canvas;
  const again = button(
    canvas,
    "button.shop-link",
    () => ({ label: strings.addAnother, off: !latest.succeeded }),
    () => latest.call && add(changeOf(latest.call)),
  );
  return outcomeNote<Partial<CartOutcome>>(
    canvas,
    latest,
    (outcome, call) => {
      const change = changeOf(call);
      const name = products.find(({ id }) => id === change.productId)?.title ?? change.variantId;
      return cartNote(canvas, [change], outcome, () => name, canvas.say("inYourCart", { title: name }));
    },
    again,
  );
}
