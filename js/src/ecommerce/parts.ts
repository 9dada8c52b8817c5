/** Pieces that several widgets show. Every URL from props goes through `picture` or `link`. */

import { createLink } from "../view/url-policy.ts";
import { type Child, h, type IconName, icon } from "./dom.ts";
import { compareMoney, type Money, sumMoney } from "./money.ts";
import type { Line, Offer } from "./shapes.ts";
import type { Canvas } from "./widget.ts";

const FEW_LEFT = 5;

/** Decorative, since a title always stands beside it. A refused or broken image leaves a placeholder. */
export function picture({ context }: Canvas, url: string | undefined): HTMLElement {
  const src = context.imageUrl(url);
  if (!src) return h("div.shop-picture", icon("image"));
  const image = h("img", { loading: "lazy", decoding: "async", src });
  image.alt = "";
  image.addEventListener("error", () => image.replaceWith(icon("image")));
  return h("div.shop-picture", image);
}

/** `undefined` if the URL is missing or unsafe. */
export function link(
  { context }: Canvas,
  className: string,
  url: string | undefined,
  ...children: (Node | string)[]
): HTMLElement | undefined {
  const href = context.linkUrl(url);
  if (!href) return undefined;
  const anchor = Object.assign(createLink(href), { className });
  anchor.append(...children);
  return anchor;
}

export function title(canvas: Canvas, item: { title: string; url?: string }): HTMLElement {
  return h("div.shop-title", link(canvas, "", item.url, item.title) ?? item.title);
}

export function heading(symbol: IconName, text: string, below?: string, aside?: Child): HTMLElement {
  return h(
    "div.shop-heading",
    h("span.shop-emblem", icon(symbol)),
    h("div", h("h3.shop-title", text), below && h("div.chat-muted", below)),
    aside,
  );
}

export function price(canvas: Canvas, offer: Offer & { priceVaries?: boolean }): HTMLElement {
  const now = canvas.money(offer.price);
  const was = offer.compareAt && compareMoney(offer.compareAt, offer.price) > 0 && offer.compareAt;
  return h(
    "div.shop-price",
    h("strong", offer.priceVaries ? canvas.say("from", { price: now }) : now),
    was && h("s.chat-muted", h("span.chat-visually-hidden", `${canvas.strings.was} `), canvas.money(was)),
  );
}

export function availability({ strings, say }: Canvas, { available, stock }: Offer): HTMLElement {
  if (!available) return h("div.shop-stock.shop-out", strings.soldOut);
  if (stock && stock <= FEW_LEFT) return h("div.shop-stock.shop-few", say("fewLeft", { count: stock }));
  return h("div.shop-stock", strings.inStock);
}

export const linesTotal = (lines: readonly Line[]): Money | undefined =>
  sumMoney(lines.map((line) => [line.price, line.quantity]));

/** In a proposal each line says whether it adds or removes. */
export function lineList(canvas: Canvas, lines: readonly Line[], proposal = false): HTMLElement {
  const row = (line: Line): HTMLElement => {
    const total = linesTotal([line]);
    const change =
      line.quantity < 0
        ? h("span.shop-pill.shop-bad", canvas.say("removes", { count: -line.quantity }))
        : h("span.shop-pill.shop-good", canvas.say("adds", { count: line.quantity }));
    const details = [line.variant, !proposal && canvas.say("quantity", { count: line.quantity })]
      .filter(Boolean)
      .join(" · ");
    return h(
      "li",
      picture(canvas, line.image),
      h("div", title(canvas, line), details && h("div.chat-muted", details)),
      h("div.shop-amount", total && h("span", canvas.money(total)), proposal && change),
    );
  };
  return h("ul.shop-lines", lines.map(row));
}

/** The last row is the one that counts. */
export function sums(rows: readonly (readonly [label: string, value: string])[]): HTMLElement {
  return h(
    "dl.shop-sums",
    rows.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** A table that scrolls sideways when it must, by keyboard too. */
export function scrollingTable(label: string, head: HTMLElement[], ...sections: HTMLElement[]): HTMLElement {
  return h(
    "div.shop-table",
    { role: "group", "aria-label": label, tabindex: "0" },
    h("table", h("thead", h("tr", head)), sections),
  );
}
