/** Collects changes and paints them in animation frames, pacing a stream so that the page stays responsive. */

import type { ItemChange, ViewHost } from "../types/view.ts";

/** Text reads as continuous at this pace, for a third of the layout work of painting every frame. */
const REST_MS = 40;
/** A frame that adds this much is far ahead of any reader, so fewer frames do as well. */
const FAST_CHARACTERS = 50;
const FAST_REST_MS = 100;
/** After a costly frame, rest this many times as long as it took. */
const REST_FACTOR = 4;
const MAX_REST_MS = 300;

export interface Changes {
  /** By `itemKey`. `appended` is set only if every change since the last paint was an append. */
  readonly items: Map<string, ItemChange>;
  replaced: boolean;
  /** Something outside the timeline changed, which may have been a definition. */
  elsewhere?: boolean;
}

export function itemKey({ kind, id }: ItemChange): string {
  return `${kind}:${id}`;
}

/** Calls `paint` now, and after changes until `signal` aborts. */
export function followChanges(host: ViewHost, signal: AbortSignal, paint: (changes: Changes) => void): void {
  let changes: Changes = { items: new Map(), replaced: false };
  let frame = 0;
  let rest: ReturnType<typeof setTimeout> | undefined;

  const request = (): void => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      const started = performance.now();
      const batch = changes;
      changes = { items: new Map(), replaced: false };
      clearTimeout(rest);
      // This timer fires after the frame's layout and paint, so it sees their cost without forcing them.
      rest = setTimeout(() => {
        rest = setTimeout(wake, restAfter(batch, performance.now() - started));
      });
      paint(batch);
    });
  };
  const wake = (): void => {
    rest = undefined;
    if (changes.items.size > 0 && !signal.aborted) request();
  };

  const unsubscribe = host.onChange((items, replaced) => {
    addChanges(changes, items, replaced);
    changes.elsewhere ||= items.length === 0;
    const streaming = items.length > 0 && !replaced && items.every((item) => isGrowing(host, item));
    if (!streaming || rest === undefined) request();
  });
  signal.addEventListener("abort", () => {
    unsubscribe();
    cancelAnimationFrame(frame);
    clearTimeout(rest);
  });
  paint({ items: new Map(), replaced: true });
}

export function addChanges(changes: Changes, items: Iterable<ItemChange>, replaced: boolean): void {
  changes.replaced ||= replaced;
  for (const item of items) {
    const key = itemKey(item);
    changes.items.set(key, merge(changes.items.get(key), item));
  }
}

function restAfter({ items }: Changes, cost: number): number {
  const fast = [...items.values()].some(({ appended = "" }) => appended.length > FAST_CHARACTERS);
  return Math.min(MAX_REST_MS, Math.max(fast ? FAST_REST_MS : REST_MS, cost * REST_FACTOR));
}

function merge(earlier: ItemChange | undefined, later: ItemChange): ItemChange {
  if (!earlier || later.appended === undefined) return later;
  return earlier.appended === undefined ? earlier : { ...later, appended: earlier.appended + later.appended };
}

function isGrowing(host: ViewHost, { kind, id, appended }: ItemChange): boolean {
  return appended !== undefined || (kind === "widget" && host.widget(id)?.status === "streaming");
}
