/** The search box and its results: exact text as the user types, or meaning on Enter. */

import type { ToolProgress } from "../../types/state.ts";
import type { LocalFiles } from "../files.ts";
import { button, element, icon } from "./dom.ts";
import { countOf } from "./labels.ts";

const typingPauseMs = 150;
const maxMatches = 100;

interface Match {
  readonly path: string;
  readonly line: number;
  readonly text: string;
}

export type SearchByMeaning = (
  query: string,
  options: { signal: AbortSignal; progress(progress: ToolProgress): void },
) => Promise<{ passages: Match[]; index: { skipped: number } }>;

export class Search {
  readonly #input = element("input", { type: "search", "aria-label": "Search files", placeholder: "Search" });
  readonly #modes = ["Text", "Meaning"].map((label) => button(label, () => this.#setMode(label)));
  readonly #summary = element("p", { role: "status" });
  readonly #progress = element("progress", { "aria-label": "Search progress" });
  readonly #stop = button("Stop", () => this.#rest());
  readonly #busy = element("div", { class: "busy", hidden: "" }, this.#progress, this.#stop);
  readonly #list = element("ul", { "aria-label": "Search results" });
  readonly form = element(
    "form",
    { role: "search" },
    icon("search"),
    this.#input,
    element("div", { role: "group", "aria-label": "Search by" }, ...this.#modes),
  );
  readonly results = element("div", { class: "results", hidden: "" }, this.#summary, this.#busy, this.#list);
  readonly #files: LocalFiles;
  readonly #searchByMeaning: SearchByMeaning;
  readonly #open: (match: Match) => void;
  #byMeaning = false;
  #running = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(files: LocalFiles, searchByMeaning: SearchByMeaning, open: (match: Match) => void) {
    this.#files = files;
    this.#searchByMeaning = searchByMeaning;
    this.#open = open;
    this.#setMode("Text");
    this.#input.addEventListener("input", () => {
      clearTimeout(this.#timer);
      if (this.#byMeaning || !this.#input.value.trim()) this.#rest();
      else this.#timer = setTimeout(() => this.#run(), typingPauseMs);
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#run();
    });
    for (const node of [this.#input, this.#list])
      node.addEventListener("keydown", (event) => this.#onKey(event as KeyboardEvent));
  }

  /** Follows a change to the files. Searching by meaning is too costly to repeat unasked. */
  refresh(): void {
    if (!this.#byMeaning) this.#run();
  }

  focus(): void {
    this.#input.focus();
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#running.abort();
    this.#busy.hidden = true;
  }

  #rest(): void {
    this.cancel();
    this.results.hidden = !this.#input.value.trim();
    this.#summary.textContent =
      "Press Enter to search by meaning. The first search downloads a model of up to 90 MB.";
    this.#list.replaceChildren();
  }

  #setMode(label: string): void {
    this.#byMeaning = label === "Meaning";
    for (const mode of this.#modes) mode.setAttribute("aria-pressed", `${mode.textContent === label}`);
    this.#run();
  }

  #onKey(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Escape") {
      this.#input.value = "";
      this.#rest();
      this.focus();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const stops: HTMLElement[] = [this.#input, ...this.#list.querySelectorAll("button")];
      stops[stops.indexOf(event.target as HTMLElement) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
      event.preventDefault();
    }
  }

  async #run(): Promise<void> {
    const query = this.#input.value.trim();
    if (!query) return this.#rest();
    this.cancel();
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.results.hidden = false;
    const [summary, rows] = await (this.#byMeaning
      ? this.#findMeaning(query, signal)
      : this.#findText(query)
    ).catch((error: Error): [string, Node[]] => [error.message, []]);
    if (signal.aborted) return;
    this.#busy.hidden = true;
    this.#summary.textContent = summary;
    this.#list.replaceChildren(...rows);
  }

  /** Left to finish when outdated: stopping it would end the worker that the assistant's tasks share. */
  async #findText(query: string): Promise<[string, Node[]]> {
    const { matches, truncated, files_skipped } = await this.#files.grep({
      query,
      ignore_case: true,
      limit: maxMatches,
    });
    const summary = `${truncated ? "The first " : ""}${countOf(matches.length, "result")}${skippedNote(files_skipped)}`;
    return [summary, matches.map((match) => this.#row(match, highlight(match.text.trim(), query)))];
  }

  async #findMeaning(query: string, signal: AbortSignal): Promise<[string, Node[]]> {
    const progress = ({ message = "", done, total }: ToolProgress): void => {
      if (signal.aborted) return;
      if (this.#summary.textContent !== message) this.#summary.textContent = message;
      if (total) this.#progress.value = (done ?? 0) / total;
      else this.#progress.removeAttribute("value");
    };
    this.#list.replaceChildren();
    this.#busy.hidden = false;
    progress({ message: "Searching…" });
    const { passages, index } = await this.#searchByMeaning(query, { signal, progress });
    const summary = `${countOf(passages.length, "passage")}, closest first${skippedNote(index.skipped)}`;
    return [
      summary,
      passages.map((passage) => this.#row(passage, [passage.text.replace(/^#+ (.*)\n/, "$1 · ")])),
    ];
  }

  #row(match: Match, excerpt: (Node | string)[]): HTMLElement {
    const row = button("", () => this.#open(match));
    row.append(
      element("small", {}, `${match.path}:${match.line}`),
      element("span", { dir: "auto" }, ...excerpt),
    );
    return element("li", {}, row);
  }
}

function skippedNote(files: number): string {
  return files ? `. ${countOf(files, "file")} could not be searched as text.` : "";
}

function highlight(text: string, query: string): (Node | string)[] {
  const found = new RegExp(query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu").exec(text);
  if (!found) return [text];
  const lead = text.slice(0, found.index);
  const rest = text.slice(found.index + found[0].length);
  return [lead.length > 40 ? `…${lead.slice(-40)}` : lead, element("mark", {}, found[0]), rest];
}
