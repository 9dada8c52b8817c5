/** Keeps `context.cart` in step with the site's cart. */

import type { ChatOverlay } from "../types/overlay.ts";
import type { Cart } from "./commands.ts";
import { countItems } from "./shapes.ts";

const THROTTLE_MS = 1000;
/** The context goes into every prompt. `count` and `total` still cover the whole cart. */
const MAX_LINES = 20;

/** The cart as the model sees it, or `undefined` if the shop does not answer: the chat goes on without it. */
export async function summarizeCart(cart: Cart): Promise<object | undefined> {
  const contents = await cart.get().catch(() => undefined);
  if (!contents) return undefined;
  const { lines, total, discounts = [] } = contents;
  return {
    count: countItems(lines),
    total: `${total.amount} ${total.currency}`,
    discounts: discounts.map(({ label }) => label),
    lines: lines.slice(0, MAX_LINES).map(({ variantId, productId, title, variant, quantity }) => ({
      variantId,
      ...(productId && { productId }),
      title: variant ? `${title} (${variant})` : title,
      quantity,
    })),
  };
}

/** The same text whatever the order of keys. */
const fingerprint = (summary: unknown): string =>
  JSON.stringify(summary, "count total discounts lines variantId productId title quantity".split(" "));

export interface CartFollower {
  changed(): void;
  stop(): void;
}

/** Reads the cart at most once a second, always after the last change, and never before the chat has connected. */
export function followCart(overlay: ChatOverlay, cart: Cart): CartFollower {
  let dirty = true;
  let busy = false;
  let stopped = false;
  let session = "";

  async function flush(): Promise<void> {
    if (!dirty || busy || stopped || !overlay.getState().hydrated) return;
    dirty = false;
    busy = true;
    const summary = await summarizeCart(cart);
    if (summary && !stopped && fingerprint(summary) !== fingerprint(overlay.getState().context.cart)) {
      overlay.setContext({ cart: summary });
    }
    setTimeout(() => {
      busy = false;
      void flush();
    }, THROTTLE_MS);
  }

  function changed(): void {
    dirty = true;
    void flush();
  }

  const leaveCart = cart.subscribe?.(changed);
  const leaveOverlay = overlay.subscribe(({ sessionId }) => {
    dirty ||= sessionId !== session;
    session = sessionId;
    void flush();
  });
  return {
    changed,
    stop() {
      stopped = true;
      leaveCart?.();
      leaveOverlay();
    },
  };
}
