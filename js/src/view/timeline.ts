/** The timeline's rows. Each item keeps its node for life, also across snapshots, and only changed ones are touched. */

import type { OverlayState, TimelineItem, ToolCall } from "../types/state.ts";
import type { ItemChange } from "../types/view.ts";
import type { ToolCallView, WidgetOutlet } from "./cards/index.ts";
import type { ViewContext } from "./context.ts";
import { el } from "./dom.ts";
import { type Changes, itemKey } from "./frames.ts";
import type { LazyCards } from "./lazy-cards.ts";
import { MessageView } from "./message.ts";

/** Rows sit in pages, so that layout skips a long history a page at a time. */
const PAGE_SIZE = 20;
const NO_CALLS: readonly ToolCall[] = [];

/** A `MessageView`, a `ToolCallView`, a `WidgetOutlet`, or what stands in until the last two have loaded. */
interface Row {
  readonly element: HTMLElement;
  readonly standsIn?: boolean;
  destroy?(): void;
}

export class Timeline {
  readonly element = el("div", "timeline");
  private order: readonly TimelineItem[] = [];
  private readonly rows = new Map<string, Row>();
  /** Rows that depend on a definition, which can be registered at any time. */
  private readonly defined = new Map<string, TimelineItem>();
  private readonly actions = new Map<string, readonly ToolCall[]>();
  /** The item before each, to find the calls that led to an answer. */
  private readonly before = new Map<string, TimelineItem | undefined>();
  private readonly announced = new WeakSet<Row>();

  /** `onNews` hears of each answer that finishes and each approval that is asked for, but not of history. */
  constructor(
    private readonly view: ViewContext,
    private readonly cards: LazyCards,
    private readonly onNews: (text: string) => void,
  ) {
    view.signal.addEventListener("abort", () => {
      for (const key of this.rows.keys()) this.drop(key);
    });
  }

  paint(state: OverlayState, { items, replaced, elsewhere }: Changes): void {
    const due = new Map<string, ItemChange>(replaced || elsewhere ? this.defined : []);
    if (replaced) this.actions.clear();
    for (const item of this.place(state.timeline, replaced)) due.set(itemKey(item), item);
    if (!replaced) for (const [key, item] of items) due.set(key, item);

    const calls = replaced ? Object.values(state.toolCalls) : this.callsAmong(due);
    for (const call of calls) {
      if (call.purpose !== "action" || !call.widgetId) continue;
      this.recordAction(call);
      const widget = { kind: "widget", id: call.widgetId } as const;
      due.set(itemKey(widget), widget);
    }
    for (const [key, item] of due) this.update(key, item, !replaced);
  }

  private callsAmong(items: Map<string, ItemChange>): ToolCall[] {
    return [...items.values()].flatMap(
      ({ kind, id }) => (kind === "toolCall" && this.view.host.toolCall(id)) || [],
    );
  }

  private recordAction(call: ToolCall): void {
    const calls = this.actions.get(call.widgetId) ?? NO_CALLS;
    const index = calls.findIndex(({ id }) => id === call.id);
    if (calls[index] !== call)
      this.actions.set(call.widgetId, index < 0 ? [...calls, call] : calls.with(index, call));
  }

  /** Puts the rows in the timeline's order, and returns the items from the first that moved. */
  private place(timeline: readonly TimelineItem[], replaced: boolean): readonly TimelineItem[] {
    if (timeline === this.order && !replaced) return [];
    const same = (item: TimelineItem, index: number): boolean =>
      item.id === timeline[index]?.id && item.kind === timeline[index]?.kind;
    let start = this.order.length;
    if (replaced || !this.order.every(same)) {
      start = 0;
      const kept = new Set(timeline.map(itemKey));
      for (const key of this.rows.keys()) if (!kept.has(key)) this.drop(key);
    }
    this.order = timeline;

    const placed = timeline.slice(start);
    const pages = this.element.children;
    for (const [offset, item] of placed.entries()) {
      const index = start + offset;
      const page = pages[Math.floor(index / PAGE_SIZE)] ?? this.element.appendChild(el("div", "page"));
      this.before.set(itemKey(item), timeline[index - 1]);
      const { element } = this.rowFor(item);
      const occupant = page.children[index % PAGE_SIZE] ?? null;
      if (occupant !== element) page.insertBefore(element, occupant);
    }
    while (pages.length > Math.ceil(timeline.length / PAGE_SIZE)) this.element.lastChild?.remove();
    return placed;
  }

  private rowFor(item: TimelineItem): Row {
    const key = itemKey(item);
    const { view, cards } = this;
    const old = this.rows.get(key);
    if (old && !(old.standsIn && cards.module)) return old;
    let row: Row;
    if (item.kind === "message") {
      row = new MessageView(view, view.host.message(item.id)?.role ?? "assistant");
    } else {
      row = cards.module?.createCard(view, item.kind) ?? { element: cards.standIn(), standsIn: true };
      old?.element.replaceWith(row.element);
      this.defined.set(key, item);
    }
    this.rows.set(key, row);
    return row;
  }

  private update(key: string, item: ItemChange, live: boolean): void {
    const { host, strings } = this.view;
    const { id, kind, appended } = item;
    const row = this.rows.has(key) && this.rowFor(item);
    if (!row || row.standsIn) return;
    if (row instanceof MessageView) {
      const message = host.message(id);
      if (!message) return;
      row.update(message, appended);
      const { role, status } = message;
      if (role === "user" || role === "reasoning" || status === "streaming" || !this.isFirstTime(row)) return;
      const sources =
        role === "assistant" && this.cards.module?.citeSources(this.view, this.callsBefore(key));
      if (sources) row.addBelow(sources);
      if (live && !row.element.hidden) this.onNews(status === "complete" ? row.spokenText : strings[status]);
    } else if (kind === "toolCall") {
      const call = host.toolCall(id);
      if (!call) return;
      const card = row as ToolCallView;
      card.update(call);
      if (call.needsApproval && !call.result && this.isFirstTime(row) && live) this.onNews(card.spokenText);
    } else {
      const widget = host.widget(id);
      if (widget) (row as WidgetOutlet).update(widget, this.actions.get(id) ?? NO_CALLS);
    }
  }

  /** Those since the last thing that anyone said. */
  private callsBefore(key: string): ToolCall[] {
    const { host } = this.view;
    const calls: ToolCall[] = [];
    for (let item = this.before.get(key); item; item = this.before.get(itemKey(item))) {
      const message = item.kind === "message" && host.message(item.id);
      if (message && message.role !== "reasoning" && message.content) break;
      const call = item.kind === "toolCall" && host.toolCall(item.id);
      if (call) calls.push(call);
    }
    return calls.reverse();
  }

  private isFirstTime(row: Row): boolean {
    const fresh = !this.announced.has(row);
    this.announced.add(row);
    return fresh;
  }

  private drop(key: string): void {
    const row = this.rows.get(key);
    this.rows.delete(key);
    this.defined.delete(key);
    this.before.delete(key);
    row?.destroy?.();
    row?.element.remove();
  }
}
