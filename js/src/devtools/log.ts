/** The diagnostics log. It is bounded in entries and in each entry's size, and a secret never enters it. */

import type { Json } from "../types/state.ts";

export interface LogEntry {
  /** Counts from 1, so a gap at the start shows how many entries were dropped. */
  readonly number: number;
  /** Milliseconds since the epoch. */
  readonly time: number;
  readonly kind: string;
  readonly detail: Json;
}

const hidden = "[hidden]";
const secretKey =
  /(token|secret|password|passwd|authorization|cookie|credentials?|(api|private|access)[-_]?key)$/i;
const secretText =
  /\beyJ[\w-]+\.[\w-]+(\.[\w-]*)?|(?<=\bBearer )[\w.~+/=-]+|(?<=[?&]\w*(token|key|secret)=)[^&\s"]+/gi;

const maxDepth = 16;
const maxString = 2000;
/** About this many characters of one entry are kept. */
const maxEntry = 16_000;

/** A JSON copy of `detail` that is short and free of secrets. The work is bounded too, cycles included. */
function sanitize(detail: unknown): Json {
  let room = maxEntry;
  function copy(value: unknown, depth: number): Json {
    room -= 8;
    if (typeof value === "string") {
      // A slice alone would keep the whole string alive.
      const kept = structuredClone(value.slice(0, maxString)).replace(secretText, hidden);
      room -= kept.length;
      return value.length > maxString ? `${kept}… (${value.length} characters)` : kept;
    }
    if (typeof value === "number" || typeof value === "boolean") return value;
    if (value === null || value === undefined) return null;
    if (typeof value !== "object") return copy(String(value), depth);
    if (depth > maxDepth) return "…";
    const fields: [string, Json][] = [];
    for (const key in value) {
      const field = (value as Record<string, unknown>)[key];
      if (field === undefined) continue;
      if (room <= 0) {
        fields.push(["…", "…"]);
        break;
      }
      room -= key.length;
      fields.push([key.slice(0, maxString), secretKey.test(key) ? hidden : copy(field, depth + 1)]);
    }
    return Array.isArray(value) ? fields.map(([, item]) => item) : Object.fromEntries(fields);
  }
  return copy(detail, 0);
}

export class Log {
  readonly limit: number;
  readonly #ring: LogEntry[] = [];
  #count = 0;
  #clearedAt = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  add(kind: string, detail: unknown, time = Date.now()): void {
    this.#ring[this.#count % this.limit] = { number: ++this.#count, time, kind, detail: sanitize(detail) };
  }

  clear(): void {
    this.#ring.length = 0;
    this.#clearedAt = this.#count;
  }

  /** How many entries have made way for newer ones. */
  get dropped(): number {
    return Math.max(0, this.#count - this.#clearedAt - this.limit);
  }

  /** Entries up to this number are gone. */
  get floor(): number {
    return this.#clearedAt + this.dropped;
  }

  get size(): number {
    return this.#count - this.floor;
  }

  /** The entries after number `after`, oldest first. */
  entries(after = 0): LogEntry[] {
    const first = Math.max(after, this.floor);
    return Array.from(
      { length: this.#count - first },
      (_, index) => this.#ring[(first + index) % this.limit] as LogEntry,
    );
  }
}
