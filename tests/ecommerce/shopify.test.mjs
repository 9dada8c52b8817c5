import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { mockShopify } from "./shopify-mock.mjs";
import { ask, openStorefront, settled } from "./storefront.mjs";

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

async function openShop(t, settings) {
  const shop = mockShopify(settings);
  const options = ({ shopifyCart, shopifyCatalog }) => {
    window.Shopify = { routes: { root: "/fr/" } };
    const onChange = () => {
      document.title = "changed";
    };
    const coupon = ({ id }) => ({ code: id, title: "An offer" });
    return { cart: shopifyCart({ onChange }), catalog: shopifyCatalog(), resolve: { "coupon-card": coupon } };
  };
  const storefront = await openStorefront(t, browser, { options, pages: shop.pages });
  const press = (name) => storefront.log.getByRole("button", { name }).last().click();
  return { shop, press, ...storefront };
}

test("a shopper finds a product, picks a size and checks out, all under the locale's root", async (t) => {
  const { shop, page, log, press } = await openShop(t);
  await ask(page, "product-carousel coat");
  await log.getByText("From €129.00").waitFor();
  await ask(page, "variant-picker rain-coat");
  await log.getByRole("radio", { name: "M, Sold out" }).check();
  assert.equal(await log.getByRole("button", { name: "Sold out" }).isDisabled(), true);
  await log.getByRole("radio", { name: "S", exact: true }).check();
  await press("Add to cart");
  await log.getByText("Rain Coat is in your cart.").waitFor();
  assert.deepEqual(shop.lines, [{ id: 794864229001, quantity: 1 }]);
  assert.equal(await page.title(), "changed");
  await ask(page, "checkout-handoff");
  await press("Continue to checkout");
  await page.waitForURL("**/fr/checkout");
});

test("a 422 that added only some says how many, also after a reload", async (t) => {
  const { shop, page, log, press } = await openShop(t);
  await ask(page, "cart-diff mug 11 5");
  await press("Accept");
  const outcome = log.getByText("Only 3 of 5 × Mug could be added.");
  await outcome.waitFor();
  await page.reload();
  await outcome.waitFor();
  assert.deepEqual(shop.lines, [{ id: 11, quantity: 3 }]);
});

test("a 422 that added nothing shows Shopify's reason, and the button works once there is stock", async (t) => {
  const { shop, page, log, press } = await openShop(t);
  shop.lines.push({ id: 11, quantity: 3 });
  await ask(page, "product-card mug");
  await press("Add to cart");
  await log.getByText("The maximum quantity of this item is already in your cart.").waitFor();
  shop.products[0].variants[0].stock = 4;
  await press("Add to cart");
  await log.getByText("Mug is in your cart.").waitFor();
  assert.deepEqual(shop.lines, [{ id: 11, quantity: 4 }]);
});

test("an add that gets no answer asks the shopper to check the cart", async (t) => {
  const { site, page, log, press } = await openShop(t);
  site.pages["/fr/cart/add.js"] = (request) => request.socket.destroy();
  await ask(page, "product-card mug");
  await press("Add to cart");
  await log.getByText("Check your cart before you try again.").waitFor();
});

test("removing a variant goes through each of its lines and leaves the rest", async (t) => {
  const { shop, page, log, press } = await openShop(t);
  shop.lines.push({ id: 11, quantity: 1, note: "gift" }, { id: 11, quantity: 2 });
  await ask(page, "cart-diff mug 11 -2");
  await press("Accept");
  await log.getByText("Accepted. Your cart is updated.", { exact: true }).waitFor();
  assert.deepEqual(shop.lines, [{ id: 11, quantity: 1 }]);
});

test("a coupon joins the codes that the cart has, and a refused one leaves them as they were", async (t) => {
  const { shop, page, log, press } = await openShop(t);
  shop.lines.push({ id: 11, quantity: 2 });
  shop.codes.push("FIVE");
  await ask(page, "coupon-card NOPE");
  await press("Apply");
  await log.getByText("This code does not apply to your cart.").waitFor();
  assert.deepEqual(shop.codes, ["FIVE"]);
  await ask(page, "coupon-card TEN");
  await press("Apply: TEN");
  await log.getByText("You save €2.50.").waitFor();
  assert.deepEqual(shop.codes, ["FIVE", "TEN"]);
});

test("the page's own code can add and check out by command", async (t) => {
  const { shop, page } = await openShop(t);
  await settled(page);
  await page.evaluate(() => ChatOverlay.instance.command("cart.add", { variantId: "11", quantity: 2 }));
  await until(() => shop.lines[0]?.quantity === 2);
  await page.evaluate(() => void ChatOverlay.instance.command("checkout.start"));
  await page.waitForURL("**/fr/checkout");
});

test("yen are read from Shopify's hundredths", async (t) => {
  const { shop, page, log } = await openShop(t, { currency: "JPY" });
  shop.lines.push({ id: 794864229001, quantity: 2 });
  await ask(page, "cart-preview");
  await log.getByRole("definition").last().getByText("¥258", { exact: true }).waitFor();
});

test("the theme's own cart requests reach the context", async (t) => {
  const { page } = await openShop(t);
  await ask(page, "cart-preview");
  await page.evaluate(async () => {
    const body = JSON.stringify({ items: [{ id: 11, quantity: 2 }] });
    const headers = { "content-type": "application/json" };
    await (await fetch("/fr/cart/add.js", { method: "POST", headers, body })).json();
  });
  await until(() => page.evaluate(() => ChatOverlay.instance.getState().context.cart?.total === "25.00 EUR"));
});
