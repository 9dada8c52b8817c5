/** `commerce.cart-preview` and `commerce.checkout-handoff`: the cart as it was when the shopper asked. */

import { openCheckout } from "../commands.ts";
import { type Child, h } from "../dom.ts";
import { attempt, button, outcomeNote } from "../outcome.ts";
import { heading, lineList, picture, sums } from "../parts.ts";
import { type CartContents, cartSchema, countItems, record } from "../shapes.ts";
import type { Canvas, Design } from "../widget.ts";

const MAX_THUMBNAILS = 5;

const shared = {
  request: record({}),
  schema: cartSchema,
  resolve: "cart.get",
  actions: { checkout: { command: "checkout.start" } },
  skeleton: "rows",
} as const;

function totals(canvas: Canvas, { subtotal, discounts = [], shipping, total }: CartContents): HTMLElement {
  const { strings, money } = canvas;
  const postage = shipping && (/[1-9]/.test(shipping.amount) ? money(shipping) : strings.free);
  return sums([
    [strings.subtotal, money(subtotal)],
    ...discounts.map(({ label, amount }) => [label, `−${money(amount, { signDisplay: "never" })}`] as const),
    [strings.shipping, postage ?? strings.atCheckout],
    [strings.total, money(total)],
  ]);
}

/** Leaves the page only once the outcome is recorded, and only in the tab that was clicked. */
function checkout(canvas: Canvas, label: string): Child[] {
  const { strings } = canvas;
  const start = attempt(canvas);
  const press = async (): Promise<void> => {
    const output = (await start.start("checkout")) as { url?: string } | undefined;
    const url = canvas.context.linkUrl(output?.url);
    if (url) openCheckout(canvas.context.overlay, url);
  };
  return [
    button(canvas, "button.chat-button.primary", () => ({ label, icon: "lock", off: start.pending }), press),
    outcomeNote<{ url?: string }>(canvas, start, ({ url }) => ({
      tone: "good",
      text: url ? strings.checkoutOpened : strings.sent,
    })),
  ];
}

const emptyCart = ({ strings }: Canvas): HTMLElement =>
  h("section.chat-card", heading("bag", strings.cart, strings.emptyCart));

export const cartPreview: Design<CartContents> = {
  ...shared,
  name: "commerce.cart-preview",
  description: "Show what is in the shopper's cart.",
  draw(cart, canvas) {
    const { strings } = canvas;
    if (cart.lines.length === 0) return emptyCart(canvas);
    return h(
      "section.chat-card",
      heading("bag", strings.cart, canvas.say("items", { count: countItems(cart.lines) })),
      lineList(canvas, cart.lines),
      totals(canvas, cart),
      checkout(canvas, strings.checkout),
    );
  },
};

export const checkoutHandoff: Design<CartContents> = {
  ...shared,
  name: "commerce.checkout-handoff",
  description: "Show the total and a button to the checkout, when the shopper wants to pay.",
  draw(cart, canvas) {
    const { strings } = canvas;
    if (cart.lines.length === 0) return emptyCart(canvas);
    const more = cart.lines.length - MAX_THUMBNAILS;
    return h(
      "section.chat-card",
      heading("lock", strings.checkoutTitle, canvas.say("items", { count: countItems(cart.lines) })),
      h(
        "div.shop-thumbnails",
        { "aria-hidden": "true" },
        cart.lines.slice(0, MAX_THUMBNAILS).map((line) => picture(canvas, line.image)),
        more > 0 && h("span.chat-muted", `+${more}`),
      ),
      totals(canvas, cart),
      checkout(canvas, strings.continueToCheckout),
      h("p.chat-muted.shop-fine", strings.checkoutNote),
    );
  },
};
