/** The data that several widgets share, each as a type beside its JSON Schema. */

import type { Money } from "./money.ts";

export const text = { type: "string" } as const;
export const flag = { type: "boolean" } as const;
export const integer = { type: "integer" } as const;
export const described = (description: string): object => ({ type: "string", description });
export const list = (items: object, limits?: object): object => ({ type: "array", items, ...limits });

export function record(required: Record<string, object>, optional?: Record<string, object>): object {
  const names = Object.keys(required);
  return {
    type: "object",
    properties: { ...required, ...optional },
    ...(names.length > 0 && { required: names }),
  };
}

export const moneySchema = record({
  amount: { type: "string", pattern: "^-?[0-9]{1,18}(\\.[0-9]{1,6})?$" },
  currency: { type: "string", pattern: "^[A-Z]{3}$" },
});

/** An ISO 8601 date, or a date and time. */
export const dateSchema = { type: "string", pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}(T.+)?$" };

/** What a product or one of its variants costs, and whether it can be had. */
export interface Offer {
  readonly price: Money;
  /** The price before a sale. */
  readonly compareAt?: Money;
  readonly available: boolean;
  /** Units left. Shown when few. */
  readonly stock?: number;
  readonly image?: string;
}

const offer = { price: moneySchema, available: flag };
const offerExtras = { compareAt: moneySchema, stock: integer, image: text };

export interface Product extends Offer {
  readonly id: string;
  readonly title: string;
  readonly url?: string;
  readonly summary?: string;
  readonly badge?: string;
  /** Set when there is nothing to choose, so that a card can add it. */
  readonly variantId?: string;
  /** `price` is the lowest of several. */
  readonly priceVaries?: boolean;
}

const product = { id: text, title: text, ...offer };
const productExtras = {
  ...offerExtras,
  url: text,
  summary: text,
  badge: text,
  variantId: text,
  priceVaries: flag,
};
export const productSchema = record(product, productExtras);

export interface Variant extends Offer {
  readonly id: string;
  /** One value for each of the product's options, in their order. */
  readonly options: readonly string[];
}

export interface ProductOption {
  readonly name: string;
  /** `swatch` is a colour such as `#7a4b2a`. */
  readonly values: readonly { readonly value: string; readonly swatch?: string }[];
}

export interface ProductWithVariants extends Product {
  readonly options: readonly ProductOption[];
  readonly variants: readonly Variant[];
}

const optionValue = record({ value: text }, { swatch: { type: "string", pattern: "^#[0-9a-fA-F]{6}$" } });
export const productWithVariantsSchema = record(
  {
    ...product,
    options: list(record({ name: text, values: list(optionValue) })),
    variants: list(record({ id: text, options: list(text), ...offer }, offerExtras), { minItems: 1 }),
  },
  productExtras,
);

export interface Line {
  readonly variantId: string;
  readonly productId?: string;
  readonly title: string;
  /** The chosen options in words, such as "Moss / 42". */
  readonly variant?: string;
  /** In a proposal, a negative quantity takes items out. */
  readonly quantity: number;
  /** For one unit, before any coupon. */
  readonly price: Money;
  readonly image?: string;
  readonly url?: string;
}

export const lineSchema = record(
  { variantId: text, title: text, quantity: integer, price: moneySchema },
  { productId: text, variant: text, image: text, url: text },
);

export interface CartContents {
  readonly lines: readonly Line[];
  readonly subtotal: Money;
  /** Each amount is positive. */
  readonly discounts?: readonly { readonly label: string; readonly amount: Money }[];
  /** Left out when only the checkout knows it. */
  readonly shipping?: Money;
  readonly total: Money;
}

export const cartSchema = record(
  { lines: list(lineSchema), subtotal: moneySchema, total: moneySchema },
  { discounts: list(record({ label: text, amount: moneySchema })), shipping: moneySchema },
);

export const countItems = (lines: readonly Line[]): number =>
  lines.reduce((count, line) => count + line.quantity, 0);
