// Shopify's Ajax API for one shopper, as its reference and changelog describe it. Money is in hundredths.

import { json } from "node:stream/consumers";

export function mockShopify({ root = "/fr/", currency = "EUR" } = {}) {
  const variant = (id, options, price, stock) => ({ id, options, price, stock });
  const products = [
    { handle: "mug", title: "Mug", option: "Title", variants: [variant(11, ["Default Title"], 1250, 3)] },
    {
      handle: "rain-coat",
      title: "Rain Coat",
      option: "Size",
      variants: [variant(794864229001, ["S"], 12900, 5), variant(794864229002, ["M"], 13900, 0)],
    },
  ];
  const percentOff = { TEN: 10, FIVE: 5 };
  const shop = { products, lines: [], codes: [] };

  const find = (id) =>
    products
      .flatMap((product) => product.variants.map((variant) => ({ product, variant })))
      .find(({ variant }) => variant.id === id);
  const keyOf = (line) => `${line.id}:${line.note ?? "plain"}`;

  function item(line) {
    const { product, variant } = find(line.id);
    return {
      id: variant.id,
      key: keyOf(line),
      variant_id: variant.id,
      handle: product.handle,
      product_title: product.title,
      variant_title: product.option === "Title" ? null : variant.options[0],
      quantity: line.quantity,
      price: variant.price,
      original_price: variant.price,
      image: null,
      url: `${root}products/${product.handle}?variant=${variant.id}`,
      line_level_discount_allocations: [],
    };
  }

  function cart() {
    const items = shop.lines.map(item);
    const subtotal = items.reduce((sum, { price, quantity }) => sum + price * quantity, 0);
    const discounts = shop.codes
      .filter((code) => code in percentOff)
      .map((title) => ({ title, total_allocated_amount: Math.floor((subtotal * percentOff[title]) / 100) }));
    return {
      currency,
      items,
      original_total_price: subtotal,
      total_price: discounts.reduce((total, discount) => total - discount.total_allocated_amount, subtotal),
      cart_level_discount_applications: discounts,
      discount_codes: shop.codes.map((code) => ({ code, applicable: code in percentOff })),
    };
  }

  const refusal = (description) => [422, { status: 422, message: "Cart Error", description }];

  /** Asked for more than there is, it adds what there is and still answers 422. */
  function add({ items: [{ id, quantity }] }) {
    const found = find(id);
    if (!found) return refusal("Cannot find variant");
    if (found.variant.stock === 0)
      return refusal(`The product '${found.product.title}' is already sold out.`);
    const line = shop.lines.find((line) => line.id === id) ?? { id, quantity: 0 };
    const added = Math.min(quantity, found.variant.stock - line.quantity);
    if (added <= 0) return refusal("The maximum quantity of this item is already in your cart.");
    if (line.quantity === 0) shop.lines.push(line);
    line.quantity += added;
    if (added < quantity) return refusal(`Only ${added} items were added to your cart due to availability.`);
    return [200, { items: [item(line)] }];
  }

  function change({ id, quantity }) {
    const line = shop.lines.find((line) => keyOf(line) === id);
    if (!line) return [400, { status: "bad_request", message: "no valid id or line parameter" }];
    line.quantity = quantity;
    shop.lines = shop.lines.filter(({ quantity }) => quantity > 0);
    return [200, cart()];
  }

  function update({ discount }) {
    shop.codes = discount.split(",").filter(Boolean);
    return [200, cart()];
  }

  function describe({ handle, title, option, variants }) {
    const prices = variants.map(({ price }) => price);
    return {
      handle,
      title,
      price: Math.min(...prices),
      price_varies: new Set(prices).size > 1,
      compare_at_price: null,
      available: variants.some(({ stock }) => stock > 0),
      featured_image: null,
      options: [{ name: option, position: 1 }],
      variants: variants.map(({ stock, ...rest }) => ({
        ...rest,
        compare_at_price: null,
        available: stock > 0,
      })),
    };
  }

  function suggest(_, query) {
    const found = products.filter(({ title }) => title.toLowerCase().includes(query.get("q")));
    return [200, { resources: { results: { products: found.map(({ handle }) => ({ handle })) } } }];
  }

  const routes = [
    ["GET", "cart.js", () => [200, cart()]],
    ["POST", "cart/add.js", add],
    ["POST", "cart/change.js", change],
    ["POST", "cart/update.js", update],
    ["GET", "search/suggest.json", suggest],
    ...products.map((product) => ["GET", `products/${product.handle}.js`, () => [200, describe(product)]]),
  ];
  const serve = (method, answer) => async (request, response) => {
    const posted = method === "POST";
    const wrong =
      request.method !== method || (posted && request.headers["content-type"] !== "application/json");
    const query = new URL(request.url, "http://shop").searchParams;
    const [status, body] = wrong ? [400, {}] : answer(posted && (await json(request)), query);
    response
      .writeHead(status, { "content-type": "text/javascript; charset=utf-8" })
      .end(JSON.stringify(body));
  };
  shop.pages = Object.fromEntries(
    routes.map(([method, path, answer]) => [root + path, serve(method, answer)]),
  );
  shop.pages[`${root}checkout`] = "<h1>Shopify checkout</h1>";
  return shop;
}
