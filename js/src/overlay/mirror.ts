/** The JavaScript copy of the runtime's state. Notices change it; `commit` hands out what changed. Unchanged items keep their identity. */

import { ChatOverlayError } from "../error.ts";
import type { Json, Message, OverlayState, TimelineItem, ToolCall, WidgetInstance } from "../types/state.ts";
import type { ItemChange } from "../types/view.ts";
import type { EntityKind, Notice, PatchOperation, TextNotice } from "./notices.ts";
import { Records } from "./record.ts";

type Fields = Record<string, unknown>;
type StateChanges = { -readonly [Key in keyof OverlayState]?: OverlayState[Key] };

export interface Slot {
  readonly place: TimelineItem;
  /** As the fold has it. */
  fields: Fields;
  /** What only this page knows: a widget's problem, a call's progress or its local result. */
  local?: Fields;
  /** What the view gets, or nothing if it must be made anew. */
  item?: Fields;
}

export interface Commit {
  readonly changes: StateChanges;
  readonly items: ItemChange[];
  readonly replaced: boolean;
  readonly errors: ChatOverlayError[];
}

const timelineKinds: Partial<Record<EntityKind, TimelineItem["kind"]>> = {
  Message: "message",
  Widget: "widget",
  ToolCall: "toolCall",
};

const emptyRecords = () => ({
  message: new Records<Message>(),
  widget: new Records<WidgetInstance>(),
  toolCall: new Records<ToolCall>(),
});

export const isSame = (one: unknown, other: unknown): boolean =>
  JSON.stringify(one) === JSON.stringify(other);

export class Mirror {
  records = emptyRecords();
  /** By the runtime's index. Entities outside the timeline leave gaps. */
  slots: Slot[] = [];
  /** The slots that have changed, and the text by which each has only grown. */
  readonly dirty = new Map<Slot, string | undefined>();
  #timeline: TimelineItem[] = [];
  #hasGrown = false;
  /** While a timeline is being replaced, the slots of the one before. */
  #previous?: Map<string, Slot>;
  #changes: StateChanges = {};
  #errors: ChatOverlayError[] = [];

  /** Returns false if the notice is not about the state. */
  apply(notice: Notice): boolean {
    const slot = this.slots[notice[1] as number] as Slot;
    switch (notice[0]) {
      case "text": {
        const grown = this.dirty.has(slot) ? this.dirty.get(slot) : "";
        lengthen(slot, notice);
        this.#touch(slot, grown === undefined ? grown : grown + notice[3]);
        break;
      }
      case "patch":
        slot.fields = {
          ...slot.fields,
          props: patched(slot.fields.props as Json, notice[3]),
          updatedOrdinal: notice[2],
        };
        this.setLocal(slot, slot.local?.problem ? { problem: slot.local.problem } : undefined);
        break;
      case "entity":
        this.#put(notice[1], notice[2], notice[3]);
        break;
      case "problem":
      case "result":
        if (!isSame(slot.local?.[notice[0]] ?? null, notice[2])) {
          this.setLocal(slot, notice[2] ? { [notice[0]]: notice[2] } : undefined);
        }
        break;
      case "timeline":
        this.#previous ??= new Map();
        for (const old of this.slots) if (old) this.#previous.set(old.place.kind + old.place.id, old);
        [this.slots, this.#timeline, this.#hasGrown] = [[], [], true];
        this.dirty.clear();
        this.change({ snapshotOrdinal: notice[1], hydrated: notice[2], suggestions: [], context: {} });
        this.change({ status: "idle", runId: "", runError: undefined, handoff: "none", welcome: undefined });
        break;
      case "outbox":
      case "connection":
        this.change({ [notice[0]]: notice[1] });
        break;
      case "session":
        this.change({ sessionId: notice[1] });
        break;
      case "error":
        this.#errors.push(new ChatOverlayError(notice[1].code, notice[1].message));
        break;
      default:
        return false;
    }
    return true;
  }

  /** Applies and commits a delta in one step, and returns its message. Only while no slot is dirty. */
  append(notice: TextNotice): TimelineItem {
    const slot = this.slots[notice[1]] as Slot;
    slot.item = lengthen(slot, notice);
    this.records.message.set(slot.item as never);
    return slot.place;
  }

  change(changes: StateChanges): void {
    Object.assign(this.#changes, changes);
  }

  setLocal(slot: Slot, local: Fields | undefined): void {
    slot.local = local;
    this.#touch(slot);
  }

  #touch(slot: Slot, appended?: string): void {
    slot.item = undefined;
    this.dirty.set(slot, appended);
  }

  #put(index: number, entityKind: EntityKind, fields: Fields): void {
    const kind = timelineKinds[entityKind];
    if (!kind) {
      const { status, runId, error: runError, handoff, suggestions, welcome, context = {} } = fields;
      const changes =
        entityKind === "Run"
          ? { status, runId, runError, handoff }
          : suggestions
            ? { suggestions, welcome }
            : { context: context ?? {} };
      this.change(changes as StateChanges);
      return;
    }
    let slot = this.slots[index];
    if (!slot) {
      const old = this.#previous?.get(kind + fields.id);
      slot = old ?? { place: { kind, id: fields.id as string }, fields };
      this.slots[index] = slot;
      this.#timeline.push(slot.place);
      this.#hasGrown = true;
      if (old?.item && isSame(old.fields, fields)) return;
    }
    slot.fields = fields;
    this.setLocal(slot, undefined);
  }

  commit(state: OverlayState): Commit {
    const changes = this.#changes;
    const errors = this.#errors;
    const replaced = !!this.#previous;
    this.#changes = {};
    this.#errors = [];
    this.#previous = undefined;
    for (const key in changes) {
      if (isSame(changes[key as "outbox"], state[key as "outbox"]) && key !== "suggestions")
        delete changes[key as "outbox"];
    }
    const items: ItemChange[] = [];
    for (const [slot, appended] of this.dirty) {
      slot.item = slot.local ? { ...slot.fields, ...slot.local } : slot.fields;
      if (!replaced) this.#record(slot);
      items.push(appended ? { kind: slot.place.kind, id: slot.place.id, appended } : slot.place);
    }
    this.dirty.clear();
    if (replaced) {
      this.records = emptyRecords();
      for (const slot of this.slots) if (slot) this.#record(slot);
    }
    if (replaced || items.length) {
      changes.messages = this.records.message.record();
      changes.widgets = this.records.widget.record();
      changes.toolCalls = this.records.toolCall.record();
    }
    if (this.#hasGrown) changes.timeline = [...this.#timeline];
    this.#hasGrown = false;
    if (errors.length) changes.errors = [...state.errors, ...errors].slice(-50);
    return { changes, items, replaced, errors };
  }

  #record(slot: Slot): void {
    this.records[slot.place.kind].set(slot.item as never);
  }
}

function lengthen(slot: Slot, notice: TextNotice): Fields {
  // A plain copy is several times faster than one with overrides.
  const fields = { ...slot.fields };
  fields.content += notice[3];
  fields.updatedOrdinal = notice[2];
  slot.fields = fields;
  return fields;
}

/** Applies operations to copies of the containers on their paths, each of which is copied once. */
function patched(props: Json, operations: PatchOperation[]): Json {
  const copies = new Set<unknown>();
  function own(container: Json): Record<string, Json> {
    if (copies.has(container)) return container as never;
    const copy = Array.isArray(container) ? [...container] : { ...(container as object) };
    copies.add(copy);
    return copy as never;
  }
  function apply(target: Json, operation: PatchOperation, depth: number): Json {
    const [op, path, value] = operation;
    const step = path[depth];
    if (step === undefined) {
      if (op === 0) return value;
      if (typeof target === "string") return target + value;
    }
    const copy = own(target);
    const isRemoved = op === 2 && depth === path.length - 1;
    if (Array.isArray(copy)) {
      if (step === undefined || step === "-") copy.push(value);
      else if (isRemoved) copy.splice(+step, 1);
      else copy[+step] = apply(copy[+step], operation, depth + 1);
    } else if (isRemoved) {
      delete copy[step as string];
    } else {
      // Assigning would let a member named `__proto__` set the prototype.
      const member = apply(copy[step as string] as Json, operation, depth + 1);
      Object.defineProperty(copy, step as string, {
        value: member,
        writable: true,
        enumerable: true,
        configurable: true,
      });
    }
    return copy;
  }
  return operations.reduce((target, operation) => apply(target, operation, 0), props);
}
