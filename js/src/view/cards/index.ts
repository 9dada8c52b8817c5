/** The rows that a plain conversation does without: tool calls, approvals, widgets and sources. One lazy chunk. */

import type { ViewContext } from "../context.ts";
import styles from "./cards.css";
import { ToolCallView } from "./tool-call.ts";
import { WidgetOutlet } from "./widget-outlet.ts";

export { citeSources } from "./sources.ts";
export type { ToolCallView, WidgetOutlet };

export function createCard(view: ViewContext, kind: "widget"): WidgetOutlet;
export function createCard(view: ViewContext, kind: "widget" | "toolCall"): WidgetOutlet | ToolCallView;
export function createCard(view: ViewContext, kind: "widget" | "toolCall"): WidgetOutlet | ToolCallView {
  if (!view.host.config.theme?.unstyled) view.addStyles(styles);
  return kind === "widget" ? new WidgetOutlet(view) : new ToolCallView(view);
}
