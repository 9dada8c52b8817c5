/** Items by id, handed out as immutable records, such that a streaming item's change costs the same however many there are. */

/** Up to this many items, a copy is as cheap as anything else. */
const COPY_LIMIT = 32;

export class Records<Item extends { readonly id: string; readonly status?: string }> {
  readonly #items = new Map<string, Item>();
  /** The last plain record, or nothing if it must be made anew. */
  #base?: Record<string, Item>;
  /** The streaming items that have changed since. */
  #recent = new Map<string, Item>();
  #record?: Record<string, Item>;

  get(id: string): Item | undefined {
    return this.#items.get(id);
  }

  set(item: Item): void {
    const { id } = item;
    const isGrowing = item.status === "streaming" && this.#items.has(id);
    this.#items.set(id, item);
    this.#record = undefined;
    if (this.#base && this.#items.size <= COPY_LIMIT && id !== "__proto__") {
      // A plain copy is several times faster than one with overrides.
      this.#base = { ...this.#base };
      this.#base[id] = item;
    } else if (isGrowing && this.#items.size > COPY_LIMIT && this.#recent.size < COPY_LIMIT) {
      this.#recent = new Map(this.#recent).set(id, item);
    } else {
      this.#base = undefined;
    }
  }

  /** A plain object, except while an item of a long history streams. */
  record(): Readonly<Record<string, Item>> {
    if (!this.#base) {
      this.#base = Object.fromEntries(this.#items);
      this.#recent = new Map();
    }
    this.#record ??= this.#recent.size ? layered(this.#base, this.#recent) : this.#base;
    return this.#record;
  }
}

function layered<Item>(base: Record<string, Item>, recent: Map<unknown, Item>): Record<string, Item> {
  return new Proxy(base, {
    get: (_, id) => recent.get(id) ?? base[id as string],
    getOwnPropertyDescriptor(_, id) {
      const descriptor = Reflect.getOwnPropertyDescriptor(base, id);
      return recent.has(id) ? { ...descriptor, value: recent.get(id) } : descriptor;
    },
  });
}
