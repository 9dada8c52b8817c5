import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { samples } from "../../demo/public/samples.js";
import { launchChromium, startSite } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { ask, fixedProps, openStorefront, settled } from "./storefront.mjs";

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

const rewrite = (value, change) => JSON.parse(JSON.stringify(value, change));
const open = (t, data, more) => openStorefront(t, browser, { options: fixedProps, data, ...more });

test("no prop loads from another origin, links to a script or becomes markup", async (t) => {
  const other = await startSite(t);
  const markup = `<img src="${other.origin}/markup.png"><b>bold</b>`;
  const words = [
    "title",
    "summary",
    "badge",
    "label",
    "variant",
    "terms",
    "advice",
    "reason",
    "hours",
    "number",
  ];
  const data = rewrite(samples, (key, value) => {
    if (key === "image") return `${other.origin}/pixel.png`;
    if (key === "url" || key === "trackingUrl") return " JavaScript:alert(1)";
    return words.includes(key) ? markup : value;
  });
  const { page, log } = await open(t, data);
  for (const name of Object.keys(data)) await ask(page, name);
  await until(async () => (await log.locator(".shop").count()) === 12);
  for (const text of await log.locator(".shop").allTextContents()) assert.ok(text.includes(markup), text);
  assert.equal(await log.locator(".shop :is(img, b, a)").count(), 0);
  assert.deepEqual(other.requests, []);
});

test("an image loads from an origin that the site allows", async (t) => {
  const images = await startSite(t);
  const product = { ...samples["product-card"].product, image: `${images.origin}/pack.png` };
  const { page } = await open(
    t,
    { "product-card": { product } },
    { config: { imageOrigins: [images.origin] } },
  );
  await ask(page, "product-card");
  await until(() => images.requests.includes("/pack.png"));
});

test("a proposal adds up exactly, in the page's language", async (t) => {
  const line = (amount, quantity) => ({
    variantId: amount,
    title: "Tee",
    quantity,
    price: { amount, currency: "KWD" },
  });
  const lines = [line("0.1", 3), line("1234.005", 1), line("0.2", -1)];
  const { page, log } = await open(t, { "cart-diff": { lines } }, { lang: "de" });
  await ask(page, "cart-diff");
  assert.match(await log.getByRole("definition").textContent(), /^\+1\.234,105\sKWD$/);
});

test("a long comparison has every row, with each value under its product", async (t) => {
  const { products } = samples["compare-table"];
  const rows = Array.from({ length: 205 }, (_, row) => ({
    label: `Feature ${row}`,
    values: products.map((_, column) => `${row}/${column}`),
  }));
  const { page, log } = await open(t, { "compare-table": { products, rows } });
  await ask(page, "compare-table");
  await log.getByText("Feature 204").waitFor();
  assert.deepEqual(
    await log.getByText(/^Feature/).allTextContents(),
    rows.map(({ label }) => label),
  );
  for (const column of products.keys()) {
    const cell = log.getByRole("cell", { name: `100/${column}`, exact: true });
    await cell.scrollIntoViewIfNeeded();
    const [head, value] = [
      await log.getByRole("columnheader").nth(column).boundingBox(),
      await cell.boundingBox(),
    ];
    assert.deepEqual([value.x, value.width], [head.x, head.width]);
  }
});

test("a price given as a float is never shown", async (t) => {
  const product = { ...samples["product-card"].product, price: { amount: 49.99, currency: "USD" } };
  const { page, log } = await open(t, { "product-card": { product } });
  await ask(page, "product-card");
  const widgets = await page.evaluate(() => Object.values(ChatOverlay.instance.getState().widgets));
  assert.ok(widgets.length > 0 && widgets.every(({ status }) => status !== "ready"));
  assert.doesNotMatch(await log.innerText(), /49\.99/);
});

test("a rejected proposal stays rejected after a reload, and keeps the keyboard's place", async (t) => {
  const { page, log } = await open(t, samples);
  await ask(page, "cart-diff");
  await log.getByRole("button", { name: "No thanks" }).press("Enter");
  await log.locator(":focus", { hasText: "Declined. Your cart is unchanged." }).waitFor();
  await page.reload();
  await log.getByText("Declined. Your cart is unchanged.").waitFor();
  assert.equal(await log.getByRole("button", { name: "Accept" }).count(), 0);
});

test("with no cart to add to, a card never claims that it added", async (t) => {
  const { page, log } = await open(t, samples);
  await ask(page, "product-card");
  await log.getByRole("button", { name: "Add to cart" }).click();
  await log.locator(".shop-note-text span").waitFor();
  assert.doesNotMatch(await log.innerText(), /Added|in your cart/);
});

test("widgets speak the configured language, and a site's strings replace ours", async (t) => {
  const options = (_, product) => ({ resolve: { "product-card": () => product } });
  const config = { locale: "fr-FR", strings: { shop: { add: "Je le prends" } } };
  const { page, log } = await openStorefront(t, browser, { options, config, data: samples["product-card"] });
  await ask(page, "product-card");
  await log.getByRole("button", { name: "Je le prends" }).waitFor();
  assert.match(await log.innerText(), /49,00\s\$US[\s\S]*Plus que 4/);
});

test("a burst of cart changes reaches the context in a few reads, ending on the last", async (t) => {
  const options = (_, contents) => {
    window.shop = { reads: 0, quantity: 1 };
    const get = async () => {
      shop.reads++;
      return { ...contents, lines: [{ ...contents.lines[0], quantity: shop.quantity }] };
    };
    const subscribe = (listener) => {
      shop.changed = listener;
      return () => {};
    };
    return { cart: { get, subscribe } };
  };
  const { page } = await openStorefront(t, browser, { options, data: samples["cart-preview"] });
  const counted = (count) =>
    page.waitForFunction((n) => ChatOverlay.instance.getState().context.cart?.count === n, count);
  await settled(page);
  await counted(1);
  await page.evaluate(async () => {
    shop.reads = 0;
    while (shop.quantity < 100) {
      shop.quantity++;
      await shop.changed();
    }
  });
  await counted(100);
  assert.ok((await page.evaluate(() => shop.reads)) <= 2);
});
