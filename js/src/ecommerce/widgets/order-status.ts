/** `commerce.order-status`. */

import { h, icon } from "../dom.ts";
import type { Money } from "../money.ts";
import { heading, lineList, link, sums } from "../parts.ts";
import { dateSchema, type Line, lineSchema, list, moneySchema, record, text } from "../shapes.ts";
import type { Design } from "../widget.ts";

const journey = ["placed", "packed", "shipped", "delivered"] as const;
const endings = ["cancelled", "refunded"] as const;
type Step = (typeof journey)[number];

export interface OrderStatusProps {
  readonly number: string;
  readonly status: Step | (typeof endings)[number];
  /** When each step happened. */
  readonly dates?: { readonly [Name in Step]?: string };
  readonly expected?: string;
  readonly lines?: readonly Line[];
  readonly total?: Money;
  readonly trackingUrl?: string;
}

export const orderStatus: Design<OrderStatusProps> = {
  name: "commerce.order-status",
  description: "Show where the shopper's order is. Without a number, the latest.",
  request: record({}, { number: text }),
  schema: record(
    { number: text, status: { enum: [...journey, ...endings] } },
    {
      dates: record({}, Object.fromEntries(journey.map((step) => [step, dateSchema]))),
      expected: dateSchema,
      lines: list(lineSchema),
      total: moneySchema,
      trackingUrl: text,
    },
  ),
  resolve: "order.status",
  skeleton: "rows",
  draw({ number, status, dates, expected, lines = [], total, trackingUrl }, canvas) {
    const { strings } = canvas;
    const names = {
      placed: strings.orderPlaced,
      packed: strings.orderPacked,
      shipped: strings.orderShipped,
      delivered: strings.orderDelivered,
      cancelled: strings.orderCancelled,
      refunded: strings.orderRefunded,
    };
    const reached = journey.indexOf(status as Step);
    const step = (name: Step, index: number): HTMLElement => {
      const date = dates?.[name];
      return h(
        index <= reached ? "li.shop-reached" : "li",
        { "aria-current": index === reached && "step" },
        h("span.shop-dot", index <= reached && icon("check")),
        h("span", names[name], index <= reached && h("span.chat-visually-hidden", `, ${strings.stepDone}`)),
        date && h("span.chat-muted", canvas.date(date)),
      );
    };
    const underWay = reached >= 0 && status !== "delivered";
    return h(
      "section.chat-card",
      heading(
        "box",
        canvas.say("order", { number }),
        underWay && expected ? canvas.say("arrives", { date: canvas.date(expected) }) : undefined,
        h(reached < 0 ? "span.shop-pill.shop-bad" : "span.shop-pill.shop-good", names[status]),
      ),
      reached >= 0 && h("ol.shop-steps", journey.map(step)),
      lines.length > 0 && lineList(canvas, lines),
      total && sums([[strings.total, canvas.money(total)]]),
      link(canvas, "chat-button", trackingUrl, strings.track),
    );
  },
};
