/** `chat-overlay/ecommerce`: widgets and commands for a shop. */

import { toDefinition } from "./widget.ts";
import { designs } from "./widgets/index.ts";

export type { Catalog, CatalogProduct } from "./catalog.ts";
export type { Cart, CartOutcome, Change } from "./commands.ts";
export { formatMoney, type Money, moneyFromUnits } from "./money.ts";
export { type EcommerceConfig, type EcommerceOptions, ecommercePreset, type Resolver } from "./preset.ts";
export type { CartContents, Line, Product, ProductWithVariants, Variant } from "./shapes.ts";
export type { ShopifyOptions } from "./shopify/ajax.ts";
export { shopifyCart } from "./shopify/cart.ts";
export { shopifyCatalog } from "./shopify/catalog.ts";
export { defaultStrings, type Strings } from "./strings.ts";

export const productCard = /* @__PURE__ */ toDefinition(designs["product-card"]);
export const productCarousel = /* @__PURE__ */ toDefinition(designs["product-carousel"]);
export const variantPicker = /* @__PURE__ */ toDefinition(designs["variant-picker"]);
export const compareTable = /* @__PURE__ */ toDefinition(designs["compare-table"]);
export const cartPreview = /* @__PURE__ */ toDefinition(designs["cart-preview"]);
export const cartDiff = /* @__PURE__ */ toDefinition(designs["cart-diff"]);
export const couponCard = /* @__PURE__ */ toDefinition(designs["coupon-card"]);
export const sizeFitGuide = /* @__PURE__ */ toDefinition(designs["size-fit-guide"]);
export const policyCard = /* @__PURE__ */ toDefinition(designs["policy-card"]);
export const checkoutHandoff = /* @__PURE__ */ toDefinition(designs["checkout-handoff"]);
export const orderStatus = /* @__PURE__ */ toDefinition(designs["order-status"]);
export const humanHandoff = /* @__PURE__ */ toDefinition(designs["human-handoff"]);
