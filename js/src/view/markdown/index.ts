/**
 * Streaming markdown: CommonMark with GFM's tables, task lists, strikethrough and autolinks, and never HTML.
 *
 * Each character is parsed once, straight into the DOM, so a delta costs the same at any length, finished blocks
 * keep their nodes, and every chunking ends in the same tree.
 *
 * No library does that within the view's 22 KB (this takes 5). markdown-it (38 KB) and marked (22) parse from the
 * start. @lezer/markdown (19) parses the open block again, however long. streaming-markdown (4) drops the marks from
 * `sku_red`, `30*40` and `[1]`. A differential test holds this one to commonmark.js and markdown-it.
 * Reference links stay text, because they would change finished blocks.
 */

import { Blocks } from "./blocks.ts";
import type { Leaf, MarkdownContext, MarkdownOptions } from "./context.ts";

/** No block marker holds any other character, so the first such one settles the line's structure. */
const SETTLES_LINE = /[^-\s\d>#*+_=|:~`.)[\]xX]/;
/** Except that only the line's end tells a fence from a code span. */
const MAY_BE_FENCE = /^[-\s\d>*+.)]*(?:```|~~~)/;

export class MarkdownStream {
  readonly #context: MarkdownContext;
  readonly #blocks: Blocks;
  /** The start of a line whose structure is not settled yet. */
  #held = "";
  #holdsWholeLine = false;
  /** Where the rest of a settled line goes. */
  #leaf: Leaf | undefined;
  #halfCharacter = "";

  constructor(root: HTMLElement, options: MarkdownOptions) {
    this.#context = { ...options, cut: false };
    this.#blocks = new Blocks(root, this.#context);
  }

  write(chunk: string): void {
    const text = this.#halfCharacter + chunk.replaceAll("\r", "");
    this.#halfCharacter = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    const lines = text.slice(0, text.length - this.#halfCharacter.length).split("\n");
    const unfinished = lines.pop() as string;
    for (const line of lines) this.#endLine(line);
    this.#continueLine(unfinished);
  }

  /** `cut` says that the text was stopped or failed before its end. */
  end(cut = false): void {
    this.#context.cut = cut && !!this.#leaf;
    if (this.#leaf || this.#held) this.#endLine("");
    this.#blocks.close();
  }

  #continueLine(text: string): void {
    if (!text) return;
    if (this.#leaf) {
      this.#leaf.write(text);
      return;
    }
    this.#held += text;
    if (this.#holdsWholeLine || !SETTLES_LINE.test(text)) return;
    this.#holdsWholeLine = MAY_BE_FENCE.test(this.#held);
    if (!this.#holdsWholeLine) this.#leaf = this.#blocks.startLine(this.#held);
  }

  #endLine(text: string): void {
    if (text) this.#leaf?.write(text);
    (this.#leaf ?? this.#blocks.startLine(this.#held + text))?.endLine?.();
    this.#leaf = undefined;
    this.#held = "";
    this.#holdsWholeLine = false;
  }
}
