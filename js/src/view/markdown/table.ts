/** GFM tables, filled cell by cell. */

import { append, type Leaf, type MarkdownContext } from "./context.ts";
import { Inline } from "./inline.ts";

const CELL_BORDER = /(?<!\\)\|/;

function cells(line: string): string[] {
  return line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(CELL_BORDER);
}

/** Each column's alignment, if `line` is the delimiter row for `header`. */
export function columnAlignments(header: string, line: string): string[] | undefined {
  if (!/^(?!- )[-|: \t]+$/.test(line) || !line.includes("|") || !header.includes("|")) return undefined;
  const rules = cells(line).map((cell) => cell.trim());
  if (rules.length !== cells(header).length || !rules.every((rule) => /^:?-+:?$/.test(rule)))
    return undefined;
  return rules.map((rule) => {
    if (rule.endsWith(":")) return rule[0] === ":" ? "center" : "right";
    return rule[0] === ":" ? "left" : "";
  });
}

export class Table implements Leaf {
  readonly #table = document.createElement("table");
  #body: HTMLElement | undefined;
  #row = append(append(this.#table, "thead"), "tr");
  #column = 0;
  #cell: Inline | undefined;
  #atLineStart = true;
  /** A backslash that may turn out to escape a pipe. */
  #held = "";

  constructor(
    parent: HTMLElement,
    header: string,
    private readonly alignments: readonly string[],
    private readonly context: MarkdownContext,
  ) {
    parent.append(context.frame(this.#table, ""));
    this.write(header);
    this.endLine();
  }

  startLine(): void {
    this.#body ??= append(this.#table, "tbody");
    this.#row = append(this.#body, "tr");
    this.#column = 0;
    this.#atLineStart = true;
  }

  write(text: string): void {
    let source = this.#atLineStart ? text.replace(/^\|/, "") : this.#held + text;
    this.#atLineStart = false;
    this.#held = source.endsWith("\\") ? "\\" : "";
    if (this.#held) source = source.slice(0, -1);
    for (const [index, piece] of source.split(CELL_BORDER).entries()) {
      if (index > 0) this.#endCell();
      this.#fill(piece.replaceAll("\\|", "|"));
    }
  }

  endLine(): void {
    this.#fill(this.#held);
    this.#held = "";
    if (this.#cell) this.#endCell();
  }

  #fill(text: string): void {
    if (this.#cell) this.#cell.write(text);
    else if (text.trim()) this.#startCell()?.write(text.trimStart());
  }

  /** Cells beyond the header's are dropped, as GFM says. */
  #startCell(): Inline | undefined {
    const alignment = this.alignments[this.#column];
    if (alignment === undefined) return undefined;
    const cell = append(this.#row, this.#body ? "td" : "th");
    if (alignment) cell.setAttribute("align", alignment);
    this.#cell = new Inline(cell, this.context);
    return this.#cell;
  }

  #endCell(): void {
    (this.#cell ?? this.#startCell())?.end();
    this.#cell = undefined;
    this.#column++;
  }
}
