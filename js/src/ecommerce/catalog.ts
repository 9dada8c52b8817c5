/** Resolves the product widgets in the page, from a site's own look-up functions. */

import { ChatOverlayError } from "../error.ts";
import type { Line, Product, ProductWithVariants } from "./shapes.ts";
import type { ProposalRequest } from "./widgets/cart-diff.ts";
import type { CompareTableProps } from "./widgets/compare-table.ts";

export interface CatalogProduct extends ProductWithVariants {
  /** The rows of a comparison, by label. */
  readonly specs?: Readonly<Record<string, string | boolean>>;
}

export interface Catalog {
  /** Throws if there is no such product. */
  product(id: string): Promise<CatalogProduct>;
  search(query: string): Promise<readonly (Product | CatalogProduct)[]>;
}

/** A card needs no variants, and they would fill the model's context. */
function toCard(product: Product & Partial<CatalogProduct>): Product {
  const { options: _options, specs: _specs, variants, ...card } = product;
  const [only, another] = variants ?? [];
  return only && !another ? { ...card, variantId: only.id } : card;
}

function compare(products: readonly CatalogProduct[]): CompareTableProps {
  const labels = new Set(products.flatMap(({ specs }) => Object.keys(specs ?? {})));
  return {
    products: products.map(toCard),
    rows: [...labels].map((label) => ({
      label,
      values: products.map(({ specs }) => specs?.[label] ?? null),
    })),
  };
}

async function toLine(catalog: Catalog, item: ProposalRequest["items"][number]): Promise<Line> {
  const product = await catalog.product(item.id);
  const { variants, title } = product;
  const quantity = item.quantity ?? 1;
  const variant = variants.find(
    ({ id }) => id === item.variantId || (!item.variantId && variants.length === 1),
  );
  if (!variant) {
    const choices = variants.map(({ id, options }) => `${id} (${options.join(" / ")})`).join(", ");
    throw new ChatOverlayError("INVALID_ARGS", `${title} needs one of these as variantId: ${choices}.`);
  }
  if (quantity > 0 && !variant.available) throw new ChatOverlayError("OUT_OF_STOCK", `${title} is sold out.`);
  return {
    variantId: variant.id,
    productId: product.id,
    title,
    variant: variant.options.join(" / "),
    quantity,
    price: variant.price,
    image: variant.image ?? product.image,
    url: product.url,
  };
}

export function catalogResolvers(catalog: Catalog) {
  return {
    "product-card": async ({ id }: { id: string }) => ({ product: toCard(await catalog.product(id)) }),
    "product-carousel": async ({ query }: { query: string }) => ({
      products: (await catalog.search(query)).slice(0, 12).map(toCard),
    }),
    "variant-picker": async ({ id }: { id: string }) => ({ product: await catalog.product(id) }),
    "compare-table": async ({ ids }: { ids: string[] }) =>
      compare(await Promise.all(ids.map((id) => catalog.product(id)))),
    "cart-diff": async ({ items }: ProposalRequest) => ({
      lines: await Promise.all(items.map((item) => toLine(catalog, item))),
    }),
  };
}
