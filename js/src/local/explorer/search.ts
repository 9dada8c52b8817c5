/** The search box and its results: exact text as the user types, or meaning on Enter. */

import type { ToolProgress } from "../../types/state.ts";
import type { LocalFiles } from "../files.ts";
import type { Words } from "../strings.ts";
import { button, element, icon, setAttributes } from "./dom.ts";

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
  readonly #input = element("input", { type: "search" });
  readonly #modes = [false, true].map((byMeaning) => button("", () => this.#setMode(byMeaning)));
  readonly #modeGroup = element("div", { role: "group" }, ...this.#modes);
  readonly #summary = element("p", { role: "status" });
  readonly #progress = element("progress");
  readonly #stop = button("", () => this.#rest());
  readonly #busy = element("div", { class: "busy", hidden: "" }, this.#progress, this.#stop);
  readonly #list = element("ul");
  readonly form = element("form", { role: "search" }, icon("search"), this.#input, this.#modeGroup);
  readonly results = element("div", { class: "results", hidden: "" }, this.#summary, this.#busy, this.#list);
  readonly #files: LocalFiles;
  readonly #words: Words;
  readonly #searchByMeaning: SearchByMeaning;
  readonly #open: (match: Match) => void;
  #byMeaning = false;
  #running = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    files: LocalFiles,
    words: Words,
    searchByMeaning: SearchByMeaning,
    open: (match: Match) => void,
  ) {
    this.#files = files;
    this.#searchByMeaning = searchByMeaning;
    this.#open = open;
    this.#words = words;
    const { say } = words;
    setAttributes(this.#input, { "aria-label": say("searchFiles"), placeholder: say("search") });
    this.#modeGroup.ariaLabel = say("searchBy");
    this.#modes[0]?.append(say("byText"));
    this.#modes[1]?.append(say("byMeaning"));
    this.#progress.ariaLabel = say("searchProgress");
    this.#stop.append(say("stop"));
    this.#list.ariaLabel = say("searchResults");
    this.#setMode(false);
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
    this.#summary.textContent = this.#words.say("meaningHint");
    this.#list.replaceChildren();
  }

  #setMode(byMeaning: boolean): void {
    this.#byMeaning = byMeaning;
    for (const [index, mode] of this.#modes.entries()) mode.ariaPressed = `${index === +byMeaning}`;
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
    ).catch((error: Error): [string, Node[]] => [this.#words.explain(error), []]);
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
    const summary = this.#summarize(truncated ? "firstResults" : "results", matches.length, files_skipped);
    return [summary, matches.map((match) => this.#row(match, highlight(match.text.trim(), query)))];
  }

  async #findMeaning(query: string, signal: AbortSignal): Promise<[string, Node[]]> {
    const progress = ({ message = "", done, total }: ToolProgress): void => {
      if (signal.aborted) return;
      const step = message ? this.#words.say("step", { message }) : this.#words.say("searching");
      if (this.#summary.textContent !== step) this.#summary.textContent = step;
      if (total) this.#progress.value = (done ?? 0) / total;
      else this.#progress.removeAttribute("value");
    };
    this.#list.replaceChildren();
    this.#busy.hidden = false;
    progress({});
    const { passages, index } = await this.#searchByMeaning(query, { signal, progress });
    const summary = this.#summarize("passages", passages.length, index.skipped);
    return [
      summary,
      passages.map((passage) => this.#row(passage, [passage.text.replace(/^#+ (.*)\n/, "$1 · ")])),
    ];
  }

  #summarize(found: "results" | "firstResults" | "passages", count: number, skipped: number): string {
    const summary = this.#words.say(found, { count });
    return skipped ? this.#words.say("unsearched", { summary, count: skipped }) : summary;
  }

  #row(match: Match, excerpt: (Node | string)[]): HTMLElement {
    const row = button("", () => this.#open(match));
    row.append(
      element("small", {}, element("bdi", {}, `${match.path}:${match.line}`)),
      element("span", { dir: "auto" }, ...excerpt),
    );
    return element("li", {}, row);
  }
}

function highlight(text: string, query: string): (Node | string)[] {
  const found = new RegExp(query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu").exec(text);
  if (!found) return [text];
  const lead = text.slice(0, found.index);
  const rest = text.slice(found.index + found[0].length);
  return [lead.length > 40 ? `…${lead.slice(-40)}` : lead, element("mark", {}, found[0]), rest];
}
