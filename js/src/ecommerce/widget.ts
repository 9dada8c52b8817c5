/** Turns a commerce widget's design into a definition: drawn once when ready, then kept up with its actions. */

import type { RenderContext, WidgetDefinition } from "../types/overlay.ts";
import { h } from "./dom.ts";
import { formatMoney, type Money } from "./money.ts";
import { defaultStrings, type Strings } from "./strings.ts";
import base from "./styles/base.css";
import orders from "./styles/orders.css";
import products from "./styles/products.css";

const styles = base + products + orders;

/** What a design draws with. */
export interface Canvas {
  /** Always the latest. */
  readonly context: RenderContext<unknown>;
  readonly strings: Strings;
  say(key: keyof Strings, values: Readonly<Record<string, string | number>>): string;
  money(money: Money, options?: Intl.NumberFormatOptions): string;
  date(iso: string): string;
  /** Runs `paint` now and after every change, so that elements keep their focus and scroll position. */
  watch(paint: () => void): void;
  repaint(): void;
}

export interface Design<Props> extends Pick<WidgetDefinition, "name" | "schema" | "actions"> {
  readonly description: string;
  readonly request: object;
  /** The server tool that resolves it unless the site says otherwise. */
  readonly resolve: string;
  readonly skeleton: "product" | "products" | "rows";
  draw(props: Props, canvas: Canvas): HTMLElement;
}

function formatDate(iso: string, locale: string): string {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return iso;
  // A bare date parses as midnight UTC, which is still the day before in the Americas.
  return date.toLocaleDateString(locale, {
    dateStyle: "medium",
    timeZone: iso.includes("T") ? undefined : "UTC",
  });
}

function skeleton(kind: Design<unknown>["skeleton"]): HTMLElement[] {
  const block = (): HTMLElement =>
    h(
      "div.shop-ghost",
      h("div.chat-skeleton"),
      h("div", h("div.chat-skeleton"), h("div.chat-skeleton"), h("div.chat-skeleton")),
    );
  return Array.from({ length: kind === "product" ? 1 : 2 }, block);
}

export function toDefinition<Props>(design: Design<Props>): WidgetDefinition<Props> {
  const { draw, skeleton: kind, ...declaration } = design;
  return {
    ...declaration,
    version: "1",
    loading(el, context) {
      context.addStyles(styles);
      const label = h("span.chat-visually-hidden", context.wording.strings("shop", defaultStrings).loading);
      el.replaceChildren(h(`div.chat-card.shop-loading.shop-loading-${kind}`, label, skeleton(kind)));
    },
    render(el, first) {
      first.addStyles(styles);
      const { wording } = first;
      const { locale } = wording;
      const strings = wording.strings("shop", defaultStrings);
      let context = first;
      let painters: (() => void)[] = [];
      const canvas: Canvas = {
        get context() {
          return context as RenderContext<unknown>;
        },
        strings,
        say: (key, values) => wording.fill(strings[key], values),
        money: (money, options) => formatMoney(money, locale, options),
        date: (iso) => formatDate(iso, locale),
        watch(paint) {
          painters.push(paint);
          paint();
        },
        repaint() {
          for (const paint of painters) paint();
        },
      };
      const redraw = (): void => {
        painters = [];
        if (context.status !== "ready") return;
        const drawing = draw(context.props, canvas);
        drawing.classList.add("shop");
        el.replaceChildren(drawing);
      };
      redraw();
      return {
        update(next) {
          // A snapshot brings equal props as new objects, and must not clear what the shopper has picked.
          const same =
            next.props === context.props || JSON.stringify(next.props) === JSON.stringify(context.props);
          const stale = !same || next.status !== context.status;
          context = next;
          if (stale) redraw();
          else canvas.repaint();
        },
      };
    },
  };
}
