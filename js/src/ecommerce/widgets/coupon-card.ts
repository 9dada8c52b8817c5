/** `commerce.coupon-card`. */

import { couponInput } from "../commands.ts";
import { h } from "../dom.ts";
import type { Money } from "../money.ts";
import { attempt, button, outcomeNote } from "../outcome.ts";
import { heading } from "../parts.ts";
import { dateSchema, record, text } from "../shapes.ts";
import type { Design } from "../widget.ts";

export interface CouponCardProps {
  readonly code: string;
  readonly title: string;
  readonly terms?: string;
  readonly expires?: string;
}

export const couponCard: Design<CouponCardProps> = {
  name: "commerce.coupon-card",
  description: "Show a coupon to apply. Without a code, the shop's current offer.",
  request: record({}, { code: text }),
  schema: record({ code: text, title: text }, { terms: text, expires: dateSchema }),
  resolve: "coupon.lookup",
  actions: { apply: { input: couponInput, command: "coupon.apply", settles: true } },
  skeleton: "product",
  draw({ code, title, terms, expires }, canvas) {
    const { strings } = canvas;
    const apply = attempt(canvas);
    const doneLabel = (): string => (apply.call?.result?.output ? strings.couponApplied : strings.requested);
    const look = () => ({
      label: apply.succeeded ? doneLabel() : strings.applyCoupon,
      about: code,
      off: apply.pending,
      done: apply.succeeded,
    });
    return h(
      "section.chat-card.shop-coupon",
      heading("tag", title, terms),
      h(
        "div.shop-bar",
        h("code.shop-code", code),
        button(canvas, "button.chat-button.primary", look, () => apply.start("apply", { code })),
      ),
      expires && h("p.chat-muted", canvas.say("validUntil", { date: canvas.date(expires) })),
      outcomeNote<{ code?: string; saved?: Money }>(canvas, apply, (output) => {
        const confirmed = output.code ? strings.couponInCart : strings.sent;
        return {
          tone: "good",
          text: output.saved ? canvas.say("couponSaves", { amount: canvas.money(output.saved) }) : confirmed,
        };
      }),
    );
  },
};
