/** The twelve designs, by their name after `commerce.`. */

import { cartPreview, checkoutHandoff } from "./cart.ts";
import { cartDiff } from "./cart-diff.ts";
import { compareTable } from "./compare-table.ts";
import { couponCard } from "./coupon-card.ts";
import { humanHandoff } from "./human-handoff.ts";
import { orderStatus } from "./order-status.ts";
import { policyCard } from "./policy-card.ts";
import { productCard, productCarousel } from "./products.ts";
import { sizeFitGuide } from "./size-fit-guide.ts";
import { variantPicker } from "./variant-picker.ts";

export const designs = {
  "product-card": productCard,
  "product-carousel": productCarousel,
  "variant-picker": variantPicker,
  "compare-table": compareTable,
  "cart-preview": cartPreview,
  "cart-diff": cartDiff,
  "coupon-card": couponCard,
  "size-fit-guide": sizeFitGuide,
  "policy-card": policyCard,
  "checkout-handoff": checkoutHandoff,
  "order-status": orderStatus,
  "human-handoff": humanHandoff,
};
