/** Runs one widget's renderers. Whatever goes wrong in them, only this card falls back. */

import { ChatOverlayError } from "../../error.ts";
import type { RenderContext, Rendered, WidgetDefinition } from "../../types/overlay.ts";
import type { Failure, ToolCall, WidgetInstance } from "../../types/state.ts";
import { guarded, type ViewContext } from "../context.ts";
import { el, icon, scrollable, whenChanged } from "../dom.ts";
import { asText } from "./tool-words.ts";

export class WidgetOutlet {
  readonly element = el("div", "widget");
  private instance: WidgetInstance | undefined;
  private definition: WidgetDefinition | undefined;
  private rendered: Rendered<unknown> | undefined;
  /** The renderer threw on partial props. It gets its next chance when they are whole. */
  private needsWholeProps = false;
  /** Why the renderer threw on whole props. It is tried again when they, or the definition, change. */
  private broken: Failure | undefined;

  constructor(private readonly view: ViewContext) {}

  /** `calls` must keep its identity while the widget's actions are unchanged. */
  update(instance: WidgetInstance, calls: readonly ToolCall[]): void {
    this.show(instance, this.view.host.widgetDefinition(instance), calls);
  }

  destroy(): void {
    this.show = () => {};
    this.definition = undefined;
    this.clear();
  }

  private show = whenChanged(
    (
      instance: WidgetInstance,
      definition: WidgetDefinition | undefined,
      calls: readonly ToolCall[],
    ): void => {
      if (definition !== this.definition) {
        this.clear();
        this.needsWholeProps = false;
      }
      if (instance.props !== this.instance?.props || definition !== this.definition) this.broken = undefined;
      this.instance = instance;
      this.definition = definition;

      const { element } = this;
      element.dataset.widget = instance.widget;
      element.hidden = instance.status === "removed";
      const failure = instance.problem ?? this.broken ?? failureOf(instance, definition);
      if (element.hidden) this.clear();
      else if (failure) this.fallBack(instance, failure);
      else if (definition) this.render(definition, this.contextFor(instance, calls));
    },
  );

  private render(definition: WidgetDefinition, context: RenderContext<unknown>): void {
    const ready = context.status === "ready";
    this.setStatus(context.status);
    // Until it is resolved, a resolved widget has no props to show.
    const unresolved = definition.resolve && isEmpty(context.props);
    if (!ready && (definition.loading || this.needsWholeProps || unresolved)) {
      const target = this.clear();
      if (!definition.loading) this.showSkeleton();
      this.runOnce(
        () => definition.loading?.(target, context),
        (cause) => {
          if (target.isConnected) this.showSkeleton();
          this.report(context.instance, "loading", cause);
        },
      );
      return;
    }

    const target = this.rendered?.update ? this.element.firstChild : this.clear();
    const current = (): boolean => this.element.firstChild === target;
    const onFailure = (cause: unknown): void => {
      if (!current()) return;
      if (!ready) {
        this.needsWholeProps = true;
        this.showSkeleton();
        return;
      }
      const failure = this.report(context.instance, "render", cause);
      this.broken = failure;
      this.fallBack(context.instance, failure);
    };
    if (this.rendered?.update) {
      guarded(() => this.rendered?.update?.(context), onFailure);
      return;
    }
    this.rendered = guarded(() => definition.render(target as HTMLElement, context), onFailure) ?? undefined;
    // The renderer itself may have taken the view down.
    if (!current()) this.release();
  }

  /** For the renderers that are never updated, but may have something to clean up. */
  private runOnce(render: () => unknown, onFailure: (cause: unknown) => void): void {
    const rendered = guarded(render, onFailure) as Rendered<unknown> | undefined;
    this.rendered = { destroy: () => rendered?.destroy?.() };
  }

  private contextFor(instance: WidgetInstance, calls: readonly ToolCall[]): RenderContext<unknown> {
    const { host, urls, addStyles, wording } = this.view;
    return {
      ...urls,
      addStyles,
      wording,
      instance,
      calls,
      overlay: host.overlay,
      status: instance.status as "ready",
      props: instance.props ?? {},
      act: async (action, data) => {
        if (host.widget(instance.id)?.status === "ready") return host.overlay.act(instance.id, action, data);
        throw new ChatOverlayError("WIDGET_NOT_READY", `"${instance.widget}" takes actions only when ready.`);
      },
    };
  }

  private fallBack(instance: WidgetInstance, error: Failure): void {
    const { host, strings } = this.view;
    const target = this.clear();
    this.setStatus("error");
    const showPlainly = (): void => {
      target.replaceChildren(el("div", "card fallback", icon("alert"), el("div", "", strings.notShown)));
    };
    if (this.definition?.error) {
      this.runOnce(
        () => this.definition?.error?.(target, { error, instance, overlay: host.overlay }),
        (cause) => {
          showPlainly();
          this.report(instance, "error", cause);
        },
      );
    } else if (!host.config.debug) {
      showPlainly();
    }
    if (host.config.debug) this.element.append(diagnosticCard(instance, error));
  }

  private setStatus(status: string): void {
    const loading = status !== "ready" && status !== "error";
    this.element.dataset.status = status;
    this.element.inert = loading;
    this.element.ariaBusy = loading ? "true" : null;
  }

  private showSkeleton(): void {
    const label = el("span", "visually-hidden", this.view.strings.loading);
    const bars = [1, 2, 3].map(() => el("div", "skeleton"));
    this.clear().append(el("div", "card placeholder", ...bars, label));
  }

  /** Returns a fresh element, which carries no listener or class from the renderer before. */
  private clear(): HTMLElement {
    this.release();
    const target = el("div");
    this.element.replaceChildren(target);
    return target;
  }

  private release(): void {
    const { rendered, instance } = this;
    this.rendered = undefined;
    guarded(
      () => rendered?.destroy?.(),
      (cause) => instance && this.report(instance, "destroy", cause),
    );
  }

  private report({ widget }: WidgetInstance, step: string, cause: unknown): Failure {
    const failure = { code: "RENDER_FAILED", message: `The widget "${widget}" threw in ${step}: ${cause}` };
    this.view.host.report(failure.code, failure.message, cause);
    return failure;
  }
}

function isEmpty(props: unknown): boolean {
  return Object.keys(props as object).length === 0;
}

function failureOf({ widget, status }: WidgetInstance, definition: unknown): Failure | undefined {
  if (!definition) return { code: "UNKNOWN_WIDGET", message: `No widget "${widget}" is registered.` };
  if (status === "error") return { code: "WIDGET_FAILED", message: `"${widget}" did not get valid props.` };
  return undefined;
}

/** For developers, so not translated. */
function diagnosticCard({ widget, version, props }: WidgetInstance, { code, message }: Failure): HTMLElement {
  const card = el(
    "div",
    "card diagnostic",
    el("strong", "", `${widget}@${version}`),
    el("span", "mark failed", code),
    el("p", "", message),
    scrollable(el("pre", "", asText(props)), "Props"),
  );
  card.dir = "ltr";
  return card;
}
