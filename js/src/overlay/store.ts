/** The bare reducer: the runtime's fold and the JavaScript copy, with no connection, storage or tools. */

import { instantiate } from "../../generated/sdk.factory.js";
import { loadWasm, setAssetFolder } from "../assets.ts";
import type { Message, OverlayState, ToolCall, WidgetInstance } from "../types/state.ts";
import type { Snapshot, UiEventFrame } from "../types/transport.ts";
import { emptyState } from "./empty-state.ts";
import { Mailbox } from "./mailbox.ts";
import { Mirror } from "./mirror.ts";
import { notify } from "./notify.ts";
import { unwrap } from "./unwrap.ts";

export interface OverlayStore {
  /** Replaces the state. */
  applySnapshot(snapshot: Snapshot): void;
  /** Ignores a frame that is stale or unknown. */
  applyUIEvent(frame: UiEventFrame): void;
  getState(): OverlayState;
  subscribe(listener: (state: OverlayState) => void): () => void;
  /** Each gives its items in the timeline's order. */
  selectMessages(): Message[];
  selectWidgets(): WidgetInstance[];
  selectToolCalls(): ToolCall[];
}

export async function createStore(assets?: string): Promise<OverlayStore> {
  setAssetFolder(assets);
  const mailbox = new Mailbox();
  const runtime = new (await instantiate(await loadWasm("sdk"))).Runtime("{}", mailbox);
  const mirror = new Mirror();
  const listeners = new Set<() => void>();
  let state = emptyState();

  function apply(kind: "snapshot" | "uiEvent", body: object): void {
    if (kind === "snapshot" || !mailbox.offer(runtime, 0, body, 0)) {
      runtime.frame(0, 0, { [kind]: body }, true);
      runtime.drain(0);
    }
    const notices = mailbox.take();
    if (!notices) return;
    for (const notice of notices) mirror.apply(notice);
    state = { ...state, ...mirror.commit(state).changes };
    notify(listeners);
  }

  const select = <Item>(kind: string, record: Readonly<Record<string, Item>>): Item[] =>
    state.timeline.filter((item) => item.kind === kind).map(({ id }) => record[id] as Item);

  return {
    applySnapshot(frame) {
      const snapshot = unwrap(frame, "snapshot");
      mirror.change({ sessionId: snapshot.sessionId ?? state.sessionId });
      apply("snapshot", snapshot);
    },
    applyUIEvent: (frame) => apply("uiEvent", unwrap(frame, "uiEvent")),
    getState: () => state,
    subscribe(listener) {
      const call = (): void => listener(state);
      listeners.add(call);
      return () => listeners.delete(call);
    },
    selectMessages: () => select("message", state.messages),
    selectWidgets: () => select("widget", state.widgets),
    selectToolCalls: () => select("toolCall", state.toolCalls),
  };
}
