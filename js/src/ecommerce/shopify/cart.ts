/** The shopper's real Shopify cart. */

import { ChatOverlayError } from "../../error.ts";
import type { Cart } from "../commands.ts";
import type { CartContents } from "../shapes.ts";
import { ajax, type ShopifyOptions, shopifyMoney, shopUrl } from "./ajax.ts";

interface AjaxItem {
  key: string;
  variant_id: number;
  handle: string;
  product_title: string;
  variant_title: string | null;
  quantity: number;
  original_price: number;
  image: string | null;
  url: string;
  line_level_discount_allocations?: { amount: number; discount_application: { title: string } }[];
}

interface AjaxCart {
  currency: string;
  items: AjaxItem[];
  original_total_price: number;
  total_price: number;
  cart_level_discount_applications?: { title: string; total_allocated_amount: number }[];
  discount_codes?: { code: string; applicable: boolean }[];
}

export interface ShopifyCartOptions extends ShopifyOptions {
  /** Runs after each attempt to change the cart. Redraw the theme's badge or drawer here. */
  onChange?(): void;
}

function toContents(cart: AjaxCart): CartContents {
  const money = (hundredths: number) => shopifyMoney(hundredths, cart.currency);
  const discounts = new Map<string, number>();
  const count = (label: string, amount: number) => discounts.set(label, (discounts.get(label) ?? 0) + amount);
  for (const allocation of cart.items.flatMap((item) => item.line_level_discount_allocations ?? [])) {
    count(allocation.discount_application.title, allocation.amount);
  }
  for (const discount of cart.cart_level_discount_applications ?? []) {
    count(discount.title, discount.total_allocated_amount);
  }
  return {
    lines: cart.items.map((item) => ({
      variantId: `${item.variant_id}`,
      productId: item.handle,
      title: item.product_title,
      quantity: item.quantity,
      price: money(item.original_price),
      url: item.url,
      ...(item.variant_title && { variant: item.variant_title }),
      ...(item.image && { image: item.image }),
    })),
    subtotal: money(cart.original_total_price),
    discounts: [...discounts].map(([label, amount]) => ({ label, amount: money(amount) })),
    total: money(cart.total_price),
  };
}

export function shopifyCart(options: ShopifyCartOptions = {}): Cart {
  const read = () => ajax<AjaxCart>(options, "cart.js");
  // A 422 may still have added some, so the theme hears of failures too.
  const write = (path: string, body: object) =>
    ajax<AjaxCart>(options, `cart/${path}.js`, body).finally(options.onChange);

  return {
    get: async () => toContents(await read()),

    add: (variantId, quantity) => write("add", { items: [{ id: Number(variantId), quantity }] }),

    async remove(variantId, quantity) {
      // A variant may be split over several lines, and a change can give the others new keys.
      let cart = await read();
      let left = quantity;
      for (let lines = cart.items.length; lines > 0 && left > 0; lines--) {
        const item = cart.items.find(({ variant_id }) => `${variant_id}` === variantId);
        if (!item) return;
        const taken = Math.min(left, item.quantity);
        cart = await write("change", { id: item.key, quantity: item.quantity - taken });
        left -= taken;
      }
    },

    async applyCoupon(code) {
      // `discount` replaces the whole list, so the codes that the shopper already has go with it.
      const isIt = (entry: { code: string }): boolean => entry.code.toLowerCase() === code.toLowerCase();
      const had = (await read()).discount_codes ?? [];
      const others = had.filter((entry) => !isIt(entry)).map((entry) => entry.code);
      const cart = await write("update", { discount: [...others, code].join(",") });
      if (cart.discount_codes?.find(isIt)?.applicable) return;
      await write("update", { discount: had.map((entry) => entry.code).join(",") });
      throw new ChatOverlayError("COUPON_REFUSED", `The code ${code} does not apply to this cart.`);
    },

    checkoutUrl: () => shopUrl(options, "checkout"),

    /** Themes share no cart event, but all of their requests show in resource timing. */
    subscribe(listener) {
      const observer = new PerformanceObserver((entries) => {
        if (entries.getEntries().some(({ name }) => /\/cart\/(add|change|update|clear)\b/.test(name)))
          listener();
      });
      observer.observe({ type: "resource" });
      return () => observer.disconnect();
    },
  };
}
