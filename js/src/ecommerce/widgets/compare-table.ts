/** `commerce.compare-table`. */

import { addAction, till } from "../buying.ts";
import { type Child, h, icon } from "../dom.ts";
import { picture, price, scrollingTable, title } from "../parts.ts";
import { list, type Product, productSchema, record, text } from "../shapes.ts";
import type { Canvas, Design } from "../widget.ts";

type Cell = string | boolean | null;

export interface CompareTableProps {
  readonly products: readonly Product[];
  /** `values` has one entry for each product; `null` where it does not apply. */
  readonly rows: readonly { readonly label: string; readonly values: readonly Cell[] }[];
}

function cell({ strings }: Canvas, value: Cell | undefined): Child {
  if (typeof value !== "boolean") return value ?? "–";
  return value
    ? h("span.shop-yes", icon("check"), strings.yes)
    : h("span.shop-no", icon("cross"), strings.no);
}

export const compareTable: Design<CompareTableProps> = {
  name: "commerce.compare-table",
  description: "Compare 2 to 4 products side by side.",
  request: record({ ids: list(text, { description: "Product ids", minItems: 1, maxItems: 4 }) }),
  schema: record({
    products: list(productSchema, { minItems: 1, maxItems: 4 }),
    rows: list(record({ label: text, values: list({ type: ["string", "boolean", "null"] }) })),
  }),
  resolve: "catalog.compare",
  actions: addAction,
  skeleton: "products",
  draw({ products, rows }, canvas) {
    const { strings } = canvas;
    const { buyButton, note } = till(canvas, products);
    // A label is a row header, but drawn above its values: a column of labels would not leave room for three products.
    const row = (
      label: string | undefined,
      content: (product: Product, index: number) => Child,
    ): HTMLElement =>
      h(
        "tr",
        label ? h("th", { scope: "row" }, h("span", label)) : h("td"),
        products.map((product, index) => h("td", content(product, index))),
      );
    const table = scrollingTable(
      strings.comparison,
      [
        h("td"),
        ...products.map((product) =>
          h("th", { scope: "col" }, picture(canvas, product.image), title(canvas, product)),
        ),
      ],
      row(strings.price, (product) => price(canvas, product)),
      ...rows.map(({ label, values }) => row(label, (_, index) => cell(canvas, values[index]))),
      row(undefined, (product) => buyButton(product, true)),
    );
    return h("div.chat-card.shop-compare", table, note);
  },
};
