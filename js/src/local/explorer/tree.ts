/** The folder tree, with the keys of the ARIA tree pattern. A folder is listed only while it is open. */

import type { LocalFiles } from "../files.ts";
import type { FileEntry } from "../outputs.ts";
import type { Words } from "../strings.ts";
import { element, icon, setAttributes } from "./dom.ts";
import { formatSize, isWithin, parentOf } from "./labels.ts";

const pageSize = 200;
const maxPageSize = 1000;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

interface Listing {
  entries: FileEntry[];
  /** How many entries the user has asked to see. */
  wanted: number;
  hasMore: boolean;
}

interface Row {
  readonly node: HTMLElement;
  readonly folder: string;
  /** Absent on the row that shows more of `folder`. */
  readonly entry?: FileEntry;
}

export interface TreeListener {
  open(entry: FileEntry): void;
  remove(entry: FileEntry): void;
  selectionChanged(): void;
  fail(error: unknown): void;
}

export class Tree {
  readonly #list = element("div", { role: "tree" });
  readonly #empty = element("p", { class: "hint", hidden: "" });
  readonly node = element("div", { class: "tree", part: "tree" }, this.#list, this.#empty);
  readonly #files: LocalFiles;
  readonly #words: Words;
  readonly #listener: TreeListener;
  readonly #open = new Map<string, Listing>([["/", { entries: [], wanted: pageSize, hasMore: false }]]);
  #rows = new Map<string, Row>();
  #selected = "";

  constructor(files: LocalFiles, words: Words, listener: TreeListener) {
    this.#files = files;
    this.#words = words;
    this.#list.ariaLabel = words.say("files");
    this.#empty.append(words.say("empty"));
    this.#listener = listener;
    this.#list.addEventListener("keydown", (event) => this.#onKey(event));
    this.node.addEventListener("click", ({ target }) => {
      const row = this.#rowAt(target);
      this.#select(row);
      if (row) this.#activate(row);
    });
  }

  get selected(): FileEntry | undefined {
    return this.#rows.get(this.#selected)?.entry;
  }

  /** The folder that files go to when dropped on `target`, or when imported with no target. */
  folderAt(target?: EventTarget | null): string {
    const row = target ? this.#rowAt(target) : this.#rows.get(this.#selected);
    return row?.entry?.kind === "directory" ? row.entry.path : (row?.folder ?? "/");
  }

  focus(): void {
    this.#list.querySelector<HTMLElement>('[tabindex="0"]')?.focus();
  }

  /** Lists again the open folders that a change to any of `paths` can have touched. */
  async refresh(paths: readonly string[]): Promise<void> {
    const isTouched = (folder: string) =>
      paths.some((path) => isWithin(path, folder) || isWithin(folder, path));
    await Promise.all([...this.#open.keys()].filter(isTouched).map((folder) => this.#load(folder)));
    this.#paint();
  }

  async reveal(path: string): Promise<void> {
    for (let child = path; child !== "/"; child = parentOf(child)) {
      const folder = parentOf(child);
      const listing = this.#open.get(folder) ?? { entries: [], wanted: pageSize, hasMore: false };
      this.#open.set(folder, listing);
      if (!listing.entries.some((entry) => entry.path === child)) await this.#load(folder, child);
    }
    this.#selected = path;
    this.#paint();
    const node = this.#rows.get(path)?.node;
    // Not `scrollIntoView`, which would scroll the host page too.
    if (
      node &&
      (node.offsetTop < this.node.scrollTop || node.offsetTop > this.node.scrollTop + this.node.clientHeight)
    ) {
      this.node.scrollTop = node.offsetTop - this.node.clientHeight / 2;
    }
  }

  async #load(folder: string, until?: string): Promise<void> {
    const listing = this.#open.get(folder);
    if (!listing) return;
    const entries: FileEntry[] = [];
    let cursor: string | undefined;
    let isReached = !until;
    try {
      do {
        // Each page costs a pass over the folder's names, so pages grow.
        const limit = Math.min(
          maxPageSize,
          Math.max(listing.wanted - entries.length, until ? entries.length : 0),
        );
        const page = await this.#files.list(folder, { limit, cursor });
        entries.push(...page.entries);
        isReached ||= page.entries.some((entry) => entry.path === until);
        cursor = page.cursor;
      } while (cursor && (entries.length < listing.wanted || !isReached));
    } catch (error) {
      if (folder === "/" || (error as { code?: string }).code !== "NOT_FOUND") this.#listener.fail(error);
      if (folder !== "/") this.#open.delete(folder);
      return;
    }
    entries.sort((left, right) => byName(left.kind, right.kind) || byName(left.name, right.name));
    Object.assign(listing, { entries, wanted: Math.max(listing.wanted, entries.length), hasMore: !!cursor });
    if (folder === "/") this.#empty.hidden = entries.length > 0;
  }

  /** Rows keep their nodes across paints, so focus and scrolling stay put. */
  #paint(): void {
    const before = this.#rows;
    const focused = [...before.values()].findIndex(({ node }) => node.matches(":focus"));
    this.#rows = new Map();
    this.#addRows("/", 1, before);
    for (const [key, { node }] of before) if (this.#rows.get(key)?.node !== node) node.remove();
    let next = this.#list.firstChild;
    for (const { node } of this.#rows.values()) {
      if (node === next) next = node.nextSibling;
      else this.#list.insertBefore(node, next);
    }
    this.#list.hidden = this.#rows.size === 0;
    this.#select(this.#rows.get(this.#selected));
    // When the focused row goes, its neighbour takes over.
    if (focused >= 0 && !this.#list.matches(":focus-within")) {
      this.#moveTo([...this.#rows.values()][Math.min(focused, this.#rows.size - 1)]);
    }
  }

  #addRows(folder: string, level: number, before: Map<string, Row>): void {
    const listing = this.#open.get(folder);
    if (!listing) return;
    const add = (key: string, position: number, entry?: FileEntry): HTMLElement => {
      const old = before.get(key);
      const node = old && old.entry?.kind === entry?.kind ? old.node : createRow(this.#words, entry);
      node.dataset.key = key;
      node.style.setProperty("--level", `${level}`);
      const size = listing.hasMore ? -1 : listing.entries.length;
      setAttributes(node, { "aria-level": level, "aria-posinset": position, "aria-setsize": size });
      this.#rows.set(key, { node, folder, entry });
      return node;
    };
    for (const [index, entry] of listing.entries.entries()) {
      const node = add(entry.path, index + 1, entry);
      if (entry.kind === "file")
        (node.lastChild as Node).textContent = formatSize(entry.size ?? 0, this.#words.locale);
      else node.setAttribute("aria-expanded", `${this.#open.has(entry.path)}`);
      this.#addRows(entry.path, level + 1, before);
    }
    if (listing.hasMore) add(`${folder}//more`, listing.entries.length + 1);
  }

  #rowAt(target: EventTarget | null): Row | undefined {
    return this.#rows.get((target as Element).closest<HTMLElement>("[data-key]")?.dataset.key ?? "");
  }

  #select(row: Row | undefined): void {
    this.#selected = row?.node.dataset.key ?? "";
    const stop = row ?? this.#rows.values().next().value;
    for (const other of this.#rows.values()) {
      setAttributes(other.node, { "aria-selected": other === row, tabindex: other === stop ? 0 : -1 });
    }
    this.#listener.selectionChanged();
  }

  #moveTo(row: Row | undefined): void {
    if (!row) return;
    this.#select(row);
    row.node.focus();
  }

  async #activate({ entry, folder }: Row): Promise<void> {
    if (entry?.kind === "file") return this.#listener.open(entry);
    if (!entry) {
      (this.#open.get(folder) as Listing).wanted += pageSize;
      await this.#load(folder);
    } else if (!this.#open.delete(entry.path)) {
      this.#open.set(entry.path, { entries: [], wanted: pageSize, hasMore: false });
      await this.#load(entry.path);
    }
    this.#paint();
  }

  #onKey(event: KeyboardEvent): void {
    const row = this.#rowAt(event.target);
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const { entry } = row;
    const rows = [...this.#rows.values()];
    const index = rows.indexOf(row);
    const isOpen = !!entry && this.#open.has(entry.path);
    const activate = () => {
      this.#select(row);
      this.#activate(row);
    };
    const typeAhead = () =>
      this.#moveTo(
        [...rows.slice(index + 1), ...rows].find(({ entry }) =>
          entry?.name.toLowerCase().startsWith(event.key.toLowerCase()),
        ),
      );
    const [outwards, inwards] = row.node.matches(":dir(rtl)")
      ? ["ArrowRight", "ArrowLeft"]
      : ["ArrowLeft", "ArrowRight"];
    const actions: Record<string, () => void> = {
      ArrowDown: () => this.#moveTo(rows[index + 1]),
      ArrowUp: () => this.#moveTo(rows[index - 1]),
      Home: () => this.#moveTo(rows[0]),
      End: () => this.#moveTo(rows.at(-1)),
      [outwards]: () => (isOpen ? activate() : this.#moveTo(this.#rows.get(row.folder))),
      [inwards]: () => {
        if (isOpen) this.#moveTo(rows.find(({ folder }) => folder === entry.path));
        else if (entry?.kind === "directory") activate();
      },
      Enter: activate,
      " ": activate,
      Delete: () => entry && this.#listener.remove(entry),
    };
    const action = actions[event.key] ?? (event.key.length === 1 && typeAhead);
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function createRow({ say }: Words, entry?: FileEntry): HTMLElement {
  if (!entry) return element("div", { role: "treeitem", class: "more" }, element("bdi", {}, say("showMore")));
  const name = element("bdi", {}, entry.name);
  const parts =
    entry.kind === "file" ? [icon("file"), name, element("small")] : [icon("chevron"), icon("folder"), name];
  return element("div", { role: "treeitem", title: entry.path }, ...parts);
}
