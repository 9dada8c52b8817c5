// Everything that the shop does to install the assistant, after the script tag.

import { api, cart } from "./shop.js";

const lookUp = (path, id = "") => api(`${path}?${new URLSearchParams({ id })}`);

const { ecommercePreset } = await ChatOverlay.load("ecommerce");

// The carousel, comparison, proposal and policy keep their default resolvers, which are server tools.
const preset = ecommercePreset({
  cart,
  resolve: {
    "product-card": ({ id }) => lookUp("product", id),
    "variant-picker": ({ id }) => lookUp("variants", id),
    "size-fit-guide": ({ id }) => lookUp("sizes", id),
    "coupon-card": ({ code }) => lookUp("coupon", code),
    "order-status": ({ number }) => lookUp("order", number),
    "human-handoff": () => ({
      hours: "Monday to Friday, 9:00 to 17:00",
      channels: [{ label: "Read our policies", url: "/policies" }],
      canRequest: true,
    }),
  },
  handoff: () => ({ message: "This demo has no staff. In a real shop, your request would reach them now." }),
});

const product = document.querySelector("[data-product]")?.dataset.product;

const overlay = ChatOverlay.mount({
  ...preset,
  relay: `${location.origin}/assistant`,
  context: {
    ...preset.context,
    page: { path: location.pathname, product: product ?? "", lastOrder: document.body.dataset.order ?? "" },
  },
  suggestions: [
    product ? "Tell me about this" : "Find waterproof hiking boots",
    "What is on sale?",
    "What is your returns policy?",
  ],
  theme: {
    brand: "Trail guide",
    welcome: "Where are you heading? I can find gear, compare it and fill your cart.",
  },
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.ask) return;
  overlay.open();
  // The chat shows a message that fails.
  overlay.send(target.dataset.ask).catch(() => {});
});
