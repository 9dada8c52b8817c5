// Valid props for each commerce widget, by its name after `commerce.`.

const usd = (amount) => ({ amount, currency: "USD" });

function product(title, art, price, more) {
  const id = title.toLowerCase().replaceAll(" ", "-");
  return {
    id,
    title,
    image: `/art/${art}`,
    url: `/products/${id}`,
    price: usd(price),
    available: true,
    ...more,
  };
}

function line({ id, title, image, url, price }, variant, quantity) {
  return { variantId: id, title, image, url, price, variant, quantity };
}

const ridgeline = product("Ridgeline Boot", "boot/Walnut", "189.00", {
  summary: "Waterproof nubuck for long days on rough ground.",
  badge: "Our pick",
});
const moraine = product("Moraine Boot", "boot/Moss", "149.00", {
  summary: "Light and ready to walk, straight from the box.",
  compareAt: usd("179.00"),
  badge: "Sale",
});
const cornice = product("Cornice Boot", "boot/Fjord", "269.00", {
  summary: "Stiff, warm and made to take a crampon.",
});
const wisp = product("Wisp 14", "pack/Heather", "49.00", {
  summary: "A summit bag that folds to a fist.",
  compareAt: usd("59.00"),
  badge: "Sale",
  stock: 4,
  variantId: "wisp-14.heather",
});
const shell = product("Squall Shell", "shell/Clay", "229.00");
const socks = product("Merino Hiking Socks", "socks/Moss", "24.00");
const bottle = product("Spring Bottle", "bottle/Fjord", "28.00");

const swatches = { Clay: "#c2603c", Fjord: "#35708f", Pine: "#2c6a5c" };
const sizes = ["XS", "S", "M", "L", "XL"];

const cart = {
  lines: [line(ridgeline, "Walnut / 42", 1), line(socks, "Moss", 2)],
  subtotal: usd("237.00"),
  discounts: [{ label: "TRAIL10", amount: usd("23.70") }],
  shipping: usd("0.00"),
  total: usd("213.30"),
};

export const samples = {
  "product-card": { product: wisp },
  "product-carousel": { title: "Waterproof boots", products: [ridgeline, moraine, cornice] },
  "variant-picker": {
    product: {
      ...shell,
      options: [
        { name: "Colour", values: Object.entries(swatches).map(([value, swatch]) => ({ value, swatch })) },
        { name: "Size", values: sizes.map((value) => ({ value })) },
      ],
      variants: Object.keys(swatches).flatMap((colour) =>
        sizes.map((size) => ({
          id: `squall-shell.${colour}.${size}`.toLowerCase(),
          options: [colour, size],
          price: shell.price,
          image: `/art/shell/${colour}`,
          available: size !== "XS",
        })),
      ),
    },
  },
  "compare-table": {
    products: [ridgeline, moraine, cornice],
    rows: [
      { label: "Weight", values: ["620 g", "480 g", "810 g"] },
      { label: "Takes crampons", values: [false, false, true] },
      { label: "Best for", values: ["Hill days", "Day hikes", "Winter"] },
    ],
  },
  "cart-preview": cart,
  "cart-diff": {
    lines: [line(ridgeline, "Walnut / 42", 1), line(socks, "Moss", 2), line(bottle, "Fjord", -1)],
  },
  "coupon-card": {
    code: "TRAIL10",
    title: "10% off your order",
    terms: "On everything, sale items included.",
    expires: "2030-06-30",
  },
  "size-fit-guide": {
    title: "Ridgeline Boot",
    fit: "small",
    advice: "Between two sizes, or with thick socks, take the larger.",
    columns: ["EU", "UK", "Foot, cm"],
    rows: [
      ["41", "7.5", "25.8"],
      ["42", "8", "26.5"],
      ["43", "9", "27.2"],
    ],
    recommended: "42",
  },
  "policy-card": {
    title: "Returns",
    summary: "Send anything back within 60 days for a full refund or another size.",
    points: ["Return postage is free.", "Try footwear indoors, and keep the tags on."],
    url: "/policies#returns",
  },
  "checkout-handoff": cart,
  "order-status": {
    number: "NF-20417",
    status: "shipped",
    dates: { placed: "2030-05-06", packed: "2030-05-06", shipped: "2030-05-07" },
    expected: "2030-05-10",
    lines: [line(shell, "Clay / M", 1)],
    total: usd("229.00"),
    trackingUrl: "/order",
  },
  "human-handoff": {
    hours: "Monday to Friday, 9:00 to 17:00",
    reason: "A question about resoling boots",
    channels: [
      { label: "help@shop.example", url: "mailto:help@shop.example" },
      { label: "Read our policies", url: "/policies" },
    ],
    canRequest: true,
  },
};
