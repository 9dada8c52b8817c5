/** Loads the cards for tools and widgets when a conversation first has one. */

import type { TimelineItem } from "../types/state.ts";
import type { ViewContext } from "./context.ts";
import { button, el, icon } from "./dom.ts";

/** How long the conversation waits for them before it goes on with stand-ins. */
const PATIENCE_MS = 1000;

export class LazyCards {
  module: typeof import("./cards/index.ts") | undefined;
  #phase: "unasked" | "awaited" | "late" | "failed" = "unasked";
  #scanned: readonly TimelineItem[] = [];
  #needed = false;
  readonly #standIns: HTMLElement[] = [];

  /** `repaint` is called whenever the wait ends, well or badly. */
  constructor(
    private readonly view: ViewContext,
    private readonly repaint: () => void,
  ) {
    const { tools, widgets } = view.host.config;
    if (tools?.length || widgets?.length) this.#load();
    addEventListener("online", () => this.#phase === "failed" && this.#load(), { signal: view.signal });
  }

  /** Whether painting `timeline` should wait. */
  holdsUp(timeline: readonly TimelineItem[]): boolean {
    if (this.module) return false;
    if (timeline !== this.#scanned) this.#needed = timeline.some(({ kind }) => kind !== "message");
    this.#scanned = timeline;
    if (this.#needed && this.#phase === "unasked") this.#load();
    return this.#needed && this.#phase === "awaited";
  }

  standIn(): HTMLElement {
    const element = el("div", "tool");
    this.#standIns.push(element);
    this.#fill(element);
    return element;
  }

  #load(): void {
    this.#phase = "awaited";
    const timer = setTimeout(() => this.#enter("late"), PATIENCE_MS);
    import("./cards/index.ts").then(
      (module) => {
        clearTimeout(timer);
        this.module = module;
        this.#standIns.length = 0;
        this.#enter("late");
      },
      (cause) => {
        clearTimeout(timer);
        this.view.host.report(
          "LOAD_FAILED",
          `The cards for tools and widgets could not load: ${cause}`,
          cause,
        );
        this.#enter("failed");
      },
    );
  }

  #enter(phase: "late" | "failed"): void {
    this.#phase = phase;
    for (const element of this.#standIns) this.#fill(element);
    if (!this.view.signal.aborted) this.repaint();
  }

  #fill(element: HTMLElement): void {
    const { strings } = this.view;
    const retry = button("text-button", () => this.#phase === "failed" && this.#load(), strings.tryAgain);
    element.replaceChildren(
      this.#phase === "failed"
        ? el("div", "card fallback", icon("alert"), el("div", "", strings.notShown), retry)
        : el("div", "muted", strings.loading),
    );
  }
}
