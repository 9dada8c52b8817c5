/** `commerce.compare-table`. */

import { addAction, till } from "../buying.ts";
import { type Child, h, icon } from "../dom.ts";
import { picture, price, scrollingTable, title } from "../parts.ts";
import { list, type Product, productSchema, record, text } from "../shapes.ts";
import type { Canvas, Design } from "../widget.ts";

/** Rows sit in sections, so that layout skips those of a long table that are out of view. */
const SECTION_ROWS = 20;

type Cell = string | boolean | null;

export interface CompareTableProps {
  readonly products: readonly Product[];
  /** `values` has one entry for each product; `null` where it does not apply. */
  readonly rows: readonly { readonly label: string; readonly values: readonly Cell[] }[];
}

function cell({ strings }: Canvas, value: Cell | undefined): Child {
  // Isolated, or a right-to-left page would turn "480 g" into "g 480".
  if (typeof value === "string") return h("bdi", value);
  if (typeof value !== "boolean") return "–";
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
        label ? h("th", { scope: "row" }, label) : h("td"),
        products.map((product, index) => h("td", content(product, index))),
      );
    const features = rows.map(({ label, values }) => row(label, (_, index) => cell(canvas, values[index])));
    const sections = Array.from({ length: Math.ceil(rows.length / SECTION_ROWS) }, (_, index) =>
      h("tbody", features.slice(index * SECTION_ROWS, (index + 1) * SECTION_ROWS)),
    );
    const table = scrollingTable(
      strings.comparison,
      [
        h("td"),
        ...products.map((product) =>
          h("th", { scope: "col" }, picture(canvas, product.image), title(canvas, product)),
        ),
      ],
      h(
        "tbody",
        row(strings.price, (product) => price(canvas, product)),
      ),
      ...sections,
      h(
        "tfoot",
        row(undefined, (product) => buyButton(product, true)),
      ),
    );
    table.style.setProperty("--_columns", `${products.length}`);
    return h("div.chat-card.shop-compare", table, note);
  },
};
