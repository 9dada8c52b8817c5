/** Items by id, handed out as immutable records, such that a streaming item's change costs the same however many there are. */

/** Up to this many items, a copy is as cheap as anything else. */
const COPY_LIMIT = 32;

export class Records<Item extends { readonly id: string; readonly status?: string }> {
  readonly #items = new Map<string, Item>();
  /** The last plain record, or nothing if it must be made anew. */
  #base?: Record<string, Item>;
  /** The streaming items that have changed since. */
  #recent: Item[] = [];
  #record?: Record<string, Item>;

  get(id: string): Item | undefined {
    return this.#items.get(id);
  }

  set(item: Item): void {
    const { id } = item;
    const known = this.#items.size;
    const { size } = this.#items.set(id, item);
    this.#record = undefined;
    if (this.#base && size <= COPY_LIMIT && id !== "__proto__") {
      // A plain copy is several times faster than one with overrides.
      this.#base = { ...this.#base };
      this.#base[id] = item;
    } else if (
      size === known &&
      size > COPY_LIMIT &&
      item.status === "streaming" &&
      this.#recent.length < COPY_LIMIT
    ) {
      const recent = [item];
      for (const other of this.#recent) if (other.id !== id) recent.push(other);
      this.#recent = recent;
    } else {
      this.#base = undefined;
    }
  }

  /** A plain object, except while an item of a long history streams. */
  record(): Readonly<Record<string, Item>> {
    if (!this.#base) {
      this.#base = Object.fromEntries(this.#items);
      this.#recent = [];
    }
    this.#record ??= this.#recent.length ? new Proxy(this.#base, new Layer(this.#recent)) : this.#base;
    return this.#record;
  }
}

/** Shows the recent items in place of a record's own. */
class Layer<Item extends { readonly id: string }> implements ProxyHandler<Record<string, Item>> {
  readonly #recent: Item[];

  constructor(recent: Item[]) {
    this.#recent = recent;
  }

  get(base: Record<string, Item>, id: string): Item | undefined {
    for (const item of this.#recent) if (item.id === id) return item;
    return base[id];
  }

  getOwnPropertyDescriptor(base: Record<string, Item>, id: string): PropertyDescriptor | undefined {
    const descriptor = Reflect.getOwnPropertyDescriptor(base, id);
    return descriptor && { ...descriptor, value: this.get(base, id) };
  }
}
