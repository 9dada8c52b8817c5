// The routes of WooCommerce's Store API that the guide uses, with one product.

import { json } from "node:stream/consumers";

const currency = { currency_code: "USD", currency_minor_unit: 2 };
const beanie = {
  id: 38,
  name: "Wool &amp; Silk Beanie",
  type: "simple",
  is_in_stock: true,
  permalink: "/product/beanie/",
  images: [],
  prices: { price: "1800", ...currency },
};

export function mockWooCommerce() {
  const shop = { quantity: 0, coupons: [] };
  const cart = () => ({
    items: shop.quantity ? [{ ...beanie, key: "a1", quantity: shop.quantity }] : [],
    coupons: shop.coupons.map((code) => ({ code, totals: { total_discount: "500", ...currency } })),
    totals: {
      total_items: `${1800 * shop.quantity}`,
      total_price: `${1800 * shop.quantity - 500 * shop.coupons.length}`,
      ...currency,
    },
  });
  const changes = {
    "add-item": ({ id, quantity }) => id === beanie.id && { quantity: shop.quantity + quantity },
    "update-item": ({ key, quantity }) => key === "a1" && { quantity },
    "remove-item": ({ key }) => key === "a1" && { quantity: 0 },
    "apply-coupon": ({ code }) => code === "five" && { coupons: [code] },
  };
  const reply = (response, status, body) =>
    response.writeHead(status, { nonce: "n1" }).end(JSON.stringify(body));
  const root = "/wp-json/wc/store/v1";
  shop.pages = {
    [`${root}/cart`]: (_, response) => reply(response, 200, cart()),
    [`${root}/products`]: ({ url }, response) =>
      reply(response, 200, url.endsWith("search=beanie") ? [beanie] : []),
  };
  for (const [route, change] of Object.entries(changes)) {
    shop.pages[`${root}/cart/${route}`] = async (request, response) => {
      if (request.headers.nonce !== "n1")
        return reply(response, 401, { message: "Missing the Nonce header." });
      const changed = change(await json(request));
      Object.assign(shop, changed);
      reply(
        response,
        changed ? 200 : 400,
        changed ? cart() : { message: "That &quot;does not exist&quot;." },
      );
    };
  }
  return shop;
}
