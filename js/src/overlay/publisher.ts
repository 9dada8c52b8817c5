/** Publishes the mirror's changes to subscribers and the view, with what the integrator's code adds: schema defaults and suggestions. */

import type { OverlayState, WidgetInstance } from "../types/state.ts";
import type { ItemChange } from "../types/view.ts";
import type { Definitions } from "./definitions.ts";
import { messageOf } from "./failure.ts";
import type { Shell } from "./halves.ts";
import { isSame, Mirror, type Slot } from "./mirror.ts";
import type { TextNotice } from "./notices.ts";
import { notify } from "./notify.ts";

export class Publisher {
  readonly mirror = new Mirror();
  readonly viewListeners = new Set<(items: readonly ItemChange[], replaced: boolean) => void>();
  /** Run once the state that they speak of is published. */
  readonly tasks: (() => void)[] = [];
  /** Has the view read the draft again. */
  isDraftNew = false;
  readonly #shell: Shell;
  readonly #definitions: Definitions;
  readonly #readContext: () => Promise<object>;
  #unseen?: [items: ItemChange[], replaced: boolean];
  #isHeld = false;
  #fromRelay: readonly string[] = [];
  #provided: readonly string[] = [];
  #suggestionRound = 0;

  constructor(shell: Shell, definitions: Definitions, readContext: () => Promise<object>) {
    this.#shell = shell;
    this.#definitions = definitions;
    this.#readContext = readContext;
  }

  /** Subscribed to the shell, so that the view also hears of what the shell changes. */
  readonly tellView = (): void => {
    const unseen = this.#unseen;
    this.#unseen = undefined;
    if (this.viewListeners.size) notify(this.viewListeners, unseen?.[0] ?? [], !!unseen?.[1]);
  };

  /** Publishes a delta that came alone, as most do. Returns false if it must join other changes. */
  publishText(notice: TextNotice): boolean {
    const { mirror } = this;
    if (this.#isHeld || mirror.dirty.size) return false;
    const { kind, id } = mirror.append(notice);
    if (this.#unseen) this.tellView();
    if (this.viewListeners.size) this.#unseen = [[{ kind, id, appended: notice[3] }], false];
    const state = { ...this.#shell.state };
    state.messages = mirror.records.message.record();
    this.#shell.state = state;
    this.#shell.emit("state" as "open", undefined);
    return true;
  }

  publish(): void {
    if (this.#holdForSchemas()) return;
    const shell = this.#shell;
    const { changes, items, replaced, errors } = this.mirror.commit(shell.state);
    const needsSuggestions = replaced || !!(changes.status ?? changes.context ?? changes.timeline);
    if (changes.suggestions || needsSuggestions) {
      this.#fromRelay = changes.suggestions ?? this.#fromRelay;
      changes.suggestions = this.#suggestions({ ...shell.state, ...changes });
    }
    if (this.isDraftNew || Object.keys(changes).length) {
      if (this.#unseen) this.tellView();
      this.#unseen = [items, replaced || this.isDraftNew];
      this.isDraftNew = false;
      shell.update(changes);
    }
    for (const error of errors) shell.emit("error", error);
    if (needsSuggestions) this.#askProvider();
    while (this.tasks.length) for (const task of this.tasks.splice(0)) task();
  }

  /** A Standard Schema nearly always answers at once. Waiting that long spares subscribers the props without its defaults. */
  #holdForSchemas(): boolean {
    const refinements = [];
    for (const slot of this.mirror.dirty.keys()) {
      const refinement = slot.place.kind === "widget" && !slot.local && this.#refine(slot);
      if (refinement) refinements.push(refinement);
    }
    if (refinements.length) {
      this.#isHeld = true;
      Promise.race([Promise.all(refinements), new Promise((resolve) => setTimeout(resolve))]).then(() => {
        this.#isHeld = false;
        this.publish();
      });
    }
    return this.#isHeld;
  }

  #refine(slot: Slot): Promise<void> | undefined {
    const { widget, version, status, props } = slot.fields as unknown as WidgetInstance;
    const schema = status === "ready" && this.#definitions.widget(widget, version)?.schema;
    if (!schema || !("~standard" in Object(schema))) return;
    const unrefined = { status: "streaming" };
    slot.local = unrefined;
    const finish = (local: Record<string, unknown>): void => {
      if (slot.local !== unrefined || !this.mirror.slots.includes(slot)) return;
      this.mirror.setLocal(slot, local);
      this.publish();
    };
    const apply = (module: typeof import("./support.ts")) => module.applyStandardSchema(schema, props);
    const { support } = this.#definitions;
    return (support ? apply(support) : import("./support.ts").then(apply)).then(
      (refined) => finish({ props: refined }),
      (cause) => {
        const problem = {
          code: "INVALID_WIDGET",
          message: `The props of ${widget} break its schema: ${messageOf(cause)}`,
        };
        this.mirror.apply(["error", problem]);
        finish({ problem });
      },
    );
  }

  /** The relay's come first. A plain list starts a conversation; a provider is asked whenever the assistant is idle. */
  #suggestions(state: OverlayState): readonly string[] {
    const { suggestions: option = [] } = this.#shell.config;
    if (state.status !== "idle") this.#provided = [];
    const own = typeof option === "function" ? this.#provided : state.timeline.length ? [] : option;
    const all = [...new Set([...this.#fromRelay, ...own])];
    return isSame(all, this.#shell.state.suggestions) ? this.#shell.state.suggestions : all;
  }

  async #askProvider(): Promise<void> {
    const shell = this.#shell;
    const { suggestions: provider } = shell.config;
    const round = ++this.#suggestionRound;
    if (typeof provider !== "function" || shell.state.status !== "idle") return;
    try {
      const context = { ...shell.state.context, ...(await this.#readContext()) };
      const provided = [...((await provider({ context, state: shell.state })) ?? [])];
      if (round !== this.#suggestionRound) return;
      this.#provided = provided;
      this.mirror.change({ suggestions: this.#fromRelay });
    } catch (cause) {
      this.mirror.apply([
        "error",
        { code: "SUGGESTIONS_FAILED", message: `The suggestion provider threw: ${messageOf(cause)}` },
      ]);
    }
    this.publish();
  }
}
