/** A Shopify shop's products, through predictive search and the Ajax product API. A product's id is its handle. */

import type { Catalog, CatalogProduct } from "../catalog.ts";
import type { Offer } from "../shapes.ts";
import { ajax, type ShopifyOptions, shopifyMoney, shopUrl } from "./ajax.ts";

const SEARCH_LIMIT = 6;

interface AjaxOffer {
  price: number;
  compare_at_price: number | null;
  available: boolean;
}

interface AjaxProduct extends AjaxOffer {
  handle: string;
  title: string;
  price_varies: boolean;
  featured_image: string | null;
  options: { name: string }[];
  variants: (AjaxOffer & { id: number; options: string[]; featured_image?: { src: string } | null })[];
}

function toProduct(product: AjaxProduct, currency: string, url: string): CatalogProduct {
  const offer = ({ price, compare_at_price, available }: AjaxOffer, image?: string | null): Offer => ({
    price: shopifyMoney(price, currency),
    available,
    ...(compare_at_price ? { compareAt: shopifyMoney(compare_at_price, currency) } : {}),
    ...(image && { image }),
  });
  // Shopify gives a product without options one made-up option.
  const plain = product.variants.length === 1 && product.variants[0]?.options[0] === "Default Title";
  const options = (plain ? [] : product.options).map(({ name }, index) => ({
    name,
    values: [...new Set(product.variants.flatMap((variant) => variant.options[index] ?? []))],
  }));
  return {
    id: product.handle,
    title: product.title,
    url,
    priceVaries: product.price_varies,
    ...offer(product, product.featured_image),
    options: options.map(({ name, values }) => ({ name, values: values.map((value) => ({ value })) })),
    variants: product.variants.map((variant) => ({
      id: `${variant.id}`,
      options: plain ? [] : variant.options,
      ...offer(variant, variant.featured_image?.src),
    })),
    specs: Object.fromEntries(options.map(({ name, values }) => [name, values.join(", ")])),
  };
}

export function shopifyCatalog(options: ShopifyOptions = {}): Catalog {
  // Product prices come in the shopper's currency, which only the cart names.
  const readCurrency = async () => (await ajax<{ currency: string }>(options, "cart.js")).currency;

  async function load(handle: string, currency: Promise<string>): Promise<CatalogProduct> {
    const path = `products/${encodeURIComponent(handle)}`;
    const [product, code] = await Promise.all([ajax<AjaxProduct>(options, `${path}.js`), currency]);
    return toProduct(product, code, shopUrl(options, path));
  }

  return {
    product: (handle) => load(handle, readCurrency()),
    async search(q) {
      const query = new URLSearchParams({
        q,
        "resources[type]": "product",
        "resources[limit]": `${SEARCH_LIMIT}`,
      });
      type Found = { resources: { results: { products: { handle: string }[] } } };
      const { products } = (await ajax<Found>(options, `search/suggest.json?${query}`)).resources.results;
      if (products.length === 0) return [];
      const currency = readCurrency();
      return Promise.all(products.map(({ handle }) => load(handle, currency)));
    },
  };
}
