/** `commerce.size-fit-guide`. */

import { h } from "../dom.ts";
import { heading, scrollingTable } from "../parts.ts";
import { described, list, record, text } from "../shapes.ts";
import type { Design } from "../widget.ts";

export interface SizeFitGuideProps {
  readonly title: string;
  readonly fit?: "small" | "true" | "large";
  readonly advice?: string;
  readonly columns: readonly string[];
  /** The first cell of a row names the size. */
  readonly rows: readonly (readonly string[])[];
  /** The size to mark as the shopper's. */
  readonly recommended?: string;
}

export const sizeFitGuide: Design<SizeFitGuideProps> = {
  name: "commerce.size-fit-guide",
  description: "Show a product's size chart and how it fits.",
  request: record({ id: described("Product id") }),
  schema: record(
    { title: text, columns: list(text, { minItems: 1 }), rows: list(list(text, { minItems: 1 })) },
    { fit: { enum: ["small", "true", "large"] }, advice: text, recommended: text },
  ),
  resolve: "size.lookup",
  skeleton: "rows",
  draw({ title, fit, advice, columns, rows, recommended }, { strings }) {
    const scale = { small: strings.fitSmall, true: strings.fitTrue, large: strings.fitLarge };
    const mark = ([key, label]: [string, string]): HTMLElement =>
      key === fit ? h("span.shop-current", label) : h("span", { "aria-hidden": "true" }, label);
    const row = ([size, ...cells]: readonly string[]): HTMLElement =>
      h(
        size === recommended ? "tr.shop-current" : "tr",
        h("th", { scope: "row" }, size, size === recommended && h("span.shop-pill", strings.recommended)),
        cells.map((cell) => h("td", cell)),
      );
    return h(
      "section.chat-card.shop-sizes",
      heading("ruler", strings.sizeGuide, title),
      fit && h("div.shop-fit", Object.entries(scale).map(mark)),
      advice && h("p", advice),
      scrollingTable(
        `${strings.sizeGuide}: ${title}`,
        columns.map((column) => h("th", { scope: "col" }, column)),
        h("tbody", rows.map(row)),
      ),
    );
  },
};
