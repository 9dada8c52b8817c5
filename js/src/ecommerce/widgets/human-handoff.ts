/** `commerce.human-handoff`: the shop's real ways to reach a person. */

import { handoffInput } from "../commands.ts";
import { h, icon } from "../dom.ts";
import { attempt, button, outcomeNote } from "../outcome.ts";
import { heading, link } from "../parts.ts";
import { flag, list, record, text } from "../shapes.ts";
import type { Design } from "../widget.ts";

export interface HumanHandoffProps {
  /** Goes with the request. */
  readonly reason?: string;
  readonly hours?: string;
  readonly channels?: readonly { readonly label: string; readonly url: string }[];
  /** Shows the button that sends `handoff.request`. Set it only if something answers that. */
  readonly canRequest?: boolean;
}

export const humanHandoff: Design<HumanHandoffProps> = {
  name: "commerce.human-handoff",
  description: "Show how to contact staff, for complaints or on request.",
  request: record({}, { reason: text }),
  schema: record(
    {},
    { reason: text, hours: text, channels: list(record({ label: text, url: text })), canRequest: flag },
  ),
  resolve: "support.contact",
  actions: { request: { input: handoffInput, command: "handoff.request", settles: true } },
  skeleton: "rows",
  draw({ reason, hours, channels = [], canRequest }, canvas) {
    const { strings } = canvas;
    const request = attempt(canvas);
    const links = channels.flatMap(({ label, url }) => link(canvas, "", url, label, icon("right")) ?? []);
    return h(
      "section.chat-card",
      heading("chat", strings.handoff, hours),
      reason && h("p.shop-quote", reason),
      links.length > 0 && h("div.shop-channels", links),
      canRequest &&
        button(
          canvas,
          "button.chat-button.primary",
          () => ({ label: strings.requestHandoff, off: request.pending, done: request.succeeded }),
          () => request.start("request", reason ? { reason } : {}),
        ),
      outcomeNote<{ message?: unknown }>(canvas, request, ({ message }) => ({
        tone: "good",
        text: typeof message === "string" ? message : strings.handoffRequested,
      })),
    );
  },
};
