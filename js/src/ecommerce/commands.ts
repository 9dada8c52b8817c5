/**
 * The product commands, on the site's own cart. What a command reports is read from the cart before and after,
 * so it is true whatever the card showed and however far the shop got.
 */

import { ChatOverlayError } from "../error.ts";
import type { ActionDefinition, ChatOverlay } from "../types/overlay.ts";
import type { Money } from "./money.ts";
import { type CartContents, countItems, type Line, list, moneySchema, record, text } from "./shapes.ts";

/** A site's cart. To refuse in words that the shopper sees, a method throws an error whose `code` is `REFUSED`. */
export interface Cart {
  get(): Promise<CartContents>;
  /** Adds at today's price. It may add fewer than asked, and may then throw. */
  add(variantId: string, quantity: number): Promise<unknown>;
  remove(variantId: string, quantity: number): Promise<unknown>;
  applyCoupon(code: string): Promise<unknown>;
  checkoutUrl(): string | Promise<string>;
  /** Reports changes made anywhere on the page, until the returned function is called. */
  subscribe?(listener: () => void): () => void;
}

export interface Change {
  readonly variantId: string;
  readonly productId?: string;
  readonly quantity: number;
  /** What the card said, so that the shopper can be told of a difference. It is never charged. */
  readonly shownPrice?: Money;
}

export interface ChangeOutcome {
  readonly variantId: string;
  readonly title?: string;
  /** How far the quantity really moved. */
  readonly changed: number;
  readonly price?: Money;
}

/** The output of `cart.add` and `cart.change`. */
export interface CartOutcome {
  readonly changes: readonly ChangeOutcome[];
  readonly total: Money;
}

export const addInput = record(
  { variantId: text },
  { productId: text, quantity: { type: "integer", minimum: 1, maximum: 999 }, shownPrice: moneySchema },
);
export const changeInput = record({
  changes: list(
    record(
      { variantId: text, quantity: { type: "integer", minimum: -999, maximum: 999 } },
      { productId: text, shownPrice: moneySchema },
    ),
    { minItems: 1, maxItems: 50 },
  ),
});
export const couponInput = record({ code: { type: "string", minLength: 1, maxLength: 255 } });
export const handoffInput = record({}, { reason: text });

const linesOf = (contents: CartContents, variantId: string): Line[] =>
  contents.lines.filter((line) => line.variantId === variantId);

async function applyChanges(cart: Cart, changes: readonly Change[]): Promise<CartOutcome> {
  let contents = await cart.get();
  let refusal: unknown;
  const outcomes: ChangeOutcome[] = [];
  for (const { variantId, quantity } of changes) {
    const before = linesOf(contents, variantId);
    try {
      if (quantity > 0) await cart.add(variantId, quantity);
      if (quantity < 0) await cart.remove(variantId, -quantity);
    } catch (error) {
      refusal ??= error;
    }
    contents = await cart.get().catch((cause: unknown) => {
      throw new ChatOverlayError("OUTCOME_UNKNOWN", "The cart could not be read after the change.", {
        cause,
      });
    });
    const after = linesOf(contents, variantId);
    const line = after[0] ?? before[0];
    const changed = countItems(after) - countItems(before);
    outcomes.push({ variantId, changed, ...(line && { title: line.title, price: line.price }) });
  }
  if (outcomes.every(({ changed }) => changed === 0)) {
    throw refusal ?? new ChatOverlayError("CART_UNCHANGED", "The shop left the cart as it was.");
  }
  return { changes: outcomes, total: contents.total };
}

export interface CommandListener {
  /** After each command that may have changed the cart. */
  changed(): void;
  checkoutStarted(callId: string, url: string): void;
}

export function cartCommands(cart: Cart, listener: CommandListener): Record<string, ActionDefinition> {
  // One at a time, or a command would count another's change as its own.
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <Result>(work: () => Promise<Result>): Promise<Result> => {
    const result = last.then(work);
    last = result.then(listener.changed, listener.changed);
    return result;
  };
  return {
    "cart.add": {
      input: addInput,
      run: ({ variantId, quantity = 1 }: Change) =>
        inTurn(() => applyChanges(cart, [{ variantId, quantity }])),
    },
    "cart.change": {
      input: changeInput,
      run: ({ changes }: { changes: Change[] }) => inTurn(() => applyChanges(cart, changes)),
    },
    "coupon.apply": {
      input: couponInput,
      run: ({ code }: { code: string }) =>
        inTurn(async () => {
          await cart.applyCoupon(code);
          const { discounts, total } = await cart.get();
          const saved = discounts?.find(({ label }) => label.toLowerCase() === code.toLowerCase())?.amount;
          return { code, total, ...(saved && { saved }) };
        }),
    },
    "checkout.start": {
      run: (_, { callId }) =>
        inTurn(async () => {
          const { lines, total } = await cart.get();
          if (lines.length === 0) throw new ChatOverlayError("CART_EMPTY", "The cart is empty.");
          const url = await cart.checkoutUrl();
          listener.checkoutStarted(callId, url);
          return { url, total };
        }),
    },
  };
}

/** The panel would come back open, over the checkout. */
export function openCheckout(overlay: ChatOverlay, url: string): void {
  overlay.close();
  location.assign(url);
}
