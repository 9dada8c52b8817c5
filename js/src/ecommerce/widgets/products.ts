/** `commerce.product-card` and `commerce.product-carousel`. */

import { addAction, till } from "../buying.ts";
import { h, icon } from "../dom.ts";
import { availability, picture, price, title } from "../parts.ts";
import { described, list, type Product, productSchema, record, text } from "../shapes.ts";
import type { Canvas, Design } from "../widget.ts";

function badgedPicture(canvas: Canvas, product: Product): HTMLElement {
  const frame = picture(canvas, product.image);
  if (product.badge) frame.append(h("span.shop-badge", product.badge));
  return frame;
}

export const productCard: Design<{ readonly product: Product }> = {
  name: "commerce.product-card",
  description: "Show one product with its price and stock.",
  request: record({ id: described("Product id") }),
  schema: record({ product: productSchema }),
  resolve: "catalog.product",
  actions: addAction,
  skeleton: "product",
  draw({ product }, canvas) {
    const { buyButton, note } = till(canvas, [product]);
    return h(
      "article.chat-card",
      { "aria-label": product.title },
      h(
        "div.shop-product",
        badgedPicture(canvas, product),
        h(
          "div",
          title(canvas, product),
          product.summary && h("p.chat-muted", product.summary),
          price(canvas, product),
          availability(canvas, product),
        ),
      ),
      buyButton(product),
      note,
    );
  },
};

function arrows({ strings }: Canvas, track: HTMLElement): HTMLElement {
  const arrow = (label: string, direction: 1 | -1): HTMLElement => {
    const element = h("button.chat-button.shop-arrow", { type: "button", "aria-label": label });
    element.append(icon(direction > 0 ? "right" : "left"));
    element.addEventListener("click", () => {
      const forward = track.matches(":dir(rtl)") ? -1 : 1;
      track.scrollBy({ left: forward * direction * track.clientWidth * 0.8 });
    });
    return element;
  };
  const previous = arrow(strings.previous, -1);
  const next = arrow(strings.next, 1);
  previous.ariaDisabled = "true";
  track.addEventListener("scroll", () => {
    const travelled = Math.abs(track.scrollLeft);
    previous.ariaDisabled = `${travelled < 2}`;
    next.ariaDisabled = `${travelled + track.clientWidth > track.scrollWidth - 2}`;
  });
  return h("div.shop-arrows", previous, next);
}

export const productCarousel: Design<{ readonly title?: string; readonly products: readonly Product[] }> = {
  name: "commerce.product-carousel",
  description: "Search the shop and show the matching products. Use it to find or recommend products.",
  request: record({ query: text }),
  schema: record({ products: list(productSchema, { maxItems: 24 }) }, { title: text }),
  resolve: "catalog.search",
  actions: addAction,
  skeleton: "products",
  draw({ products, title: caption }, canvas) {
    if (products.length === 0) return h("div.chat-card", h("p.chat-muted", canvas.strings.noProducts));
    const { buyButton, note } = till(canvas, products);
    const slide = (product: Product): HTMLElement =>
      h(
        "li.chat-card",
        badgedPicture(canvas, product),
        h("div", title(canvas, product), product.summary && h("p.chat-muted", product.summary)),
        price(canvas, product),
        buyButton(product),
      );
    const track = h("ul.shop-track", products.map(slide));
    const label = caption ?? canvas.strings.products;
    return h(
      "section",
      { "aria-label": label },
      h("div.shop-bar", h("h3.shop-title", label), products.length > 2 && arrows(canvas, track)),
      track,
      note,
    );
  },
};
