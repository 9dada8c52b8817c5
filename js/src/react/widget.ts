/** `defineWidget` for renderers that return JSX. */

import type { ReactNode } from "react";
import type { DeepReadonly, NoArguments, WidgetOptions } from "../define.ts";
import type { ChatOverlay, RenderContext, WidgetDefinition } from "../types/overlay.ts";
import type { Infer, InferInput, Schema } from "../types/schema.ts";
import { openPortal } from "./portals.ts";

type ErrorContext = Parameters<NonNullable<WidgetDefinition["error"]>>[1];

/** Each is a function component, and may use hooks. */
export interface WidgetRenderers<Props> {
  render(context: RenderContext<Props>): ReactNode;
  /** Shown in place of `render` until the widget is ready. */
  loading?(context: RenderContext<Props>): ReactNode;
  error?(context: ErrorContext): ReactNode;
}

type Stage = keyof WidgetRenderers<unknown>;
type Renderers = Record<Stage, (context: never) => ReactNode>;

export function defineWidget<
  const Props extends Schema,
  const Request extends Schema = NoArguments,
  const Resolved extends DeepReadonly<InferInput<Props>> = DeepReadonly<InferInput<Props>>,
>(
  name: string,
  options: Omit<WidgetOptions<Props, Request, Resolved>, Stage> & WidgetRenderers<Infer<Props>>,
): WidgetDefinition<Infer<Props>, Infer<Request>> {
  const { version = "1", render, loading, error } = options;
  const renderers = { render, loading, error } as Renderers;
  const throughPortal = (stage: Stage) =>
    options[stage] &&
    ((el: HTMLElement, context: { overlay: ChatOverlay }) =>
      openPortal(el, context, ({ widgets }) => {
        const latest = widgets?.findLast((widget) => widget.name === name && widget.version === version);
        return (latest as { renderers?: Renderers } | undefined)?.renderers?.[stage] ?? renderers[stage];
      }));
  return {
    ...options,
    name,
    version,
    renderers,
    render: throughPortal("render"),
    loading: throughPortal("loading"),
    error: throughPortal("error"),
  } as unknown as WidgetDefinition<Infer<Props>, Infer<Request>>;
}
