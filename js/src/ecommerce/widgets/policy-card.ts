/** `commerce.policy-card`. */

import { h, icon } from "../dom.ts";
import { heading, link } from "../parts.ts";
import { described, list, record, text } from "../shapes.ts";
import type { Design } from "../widget.ts";

export interface PolicyCardProps {
  readonly title: string;
  readonly summary: string;
  readonly points?: readonly string[];
  readonly url?: string;
}

export const policyCard: Design<PolicyCardProps> = {
  name: "commerce.policy-card",
  description: "Show the shop's own policy on a topic. Never state a policy from memory.",
  request: record({ topic: described("Such as returns, shipping or warranty") }),
  schema: record({ title: text, summary: text }, { points: list(text), url: text }),
  resolve: "policy.lookup",
  skeleton: "rows",
  draw({ title, summary, points = [], url }, canvas) {
    return h(
      "section.chat-card",
      heading("shield", title),
      h("p", summary),
      points.length > 0 &&
        h(
          "ul.shop-points",
          points.map((point) => h("li", point)),
        ),
      link(canvas, "shop-link", url, canvas.strings.readPolicy, icon("right")),
    );
  },
};
