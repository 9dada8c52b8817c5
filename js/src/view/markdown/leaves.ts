/** Paragraphs, headings and code blocks. */

import { append, appendText, type Leaf, type MarkdownContext } from "./context.ts";
import { Inline } from "./inline.ts";

const MAX_HIDDEN_HEADER = 500;

export class Paragraph implements Leaf {
  /** The next line can turn this one into a table's header. */
  lastLine = "";
  #earlierLines = "";
  readonly #element: HTMLElement;
  readonly #inline: Inline;

  constructor(
    parent: HTMLElement,
    private readonly context: MarkdownContext,
  ) {
    this.#element = append(parent, "p");
    this.#inline = new Inline(this.#element, context);
  }

  startLine(): void {
    if (!this.lastLine) return;
    this.#earlierLines += `${this.lastLine}\n`;
    this.lastLine = "";
    this.#inline.write("\n");
  }

  write(text: string): void {
    this.lastLine += text;
    // A first line that starts with a pipe is nearly always a header: don't flash its source.
    const header =
      !this.#earlierLines && this.lastLine.length < MAX_HIDDEN_HEADER && this.lastLine[0] === "|";
    this.#element.hidden = header;
    this.#inline.write(text);
  }

  close(): void {
    this.#element.hidden = false;
    this.#inline.end();
  }

  becomeHeading(level: number): void {
    this.close();
    const heading = document.createElement(`h${level}`);
    while (this.#element.firstChild) heading.append(this.#element.firstChild);
    this.#element.replaceWith(heading);
  }

  closeWithoutLastLine(): void {
    if (this.#earlierLines) {
      this.#element.replaceChildren();
      const inline = new Inline(this.#element, this.context);
      inline.write(this.#earlierLines.slice(0, -1));
      inline.end();
    } else {
      this.#element.remove();
    }
  }
}

export class Heading implements Leaf {
  readonly #element: HTMLElement;
  readonly #inline: Inline;
  #ending = " ";

  constructor(parent: HTMLElement, level: number, context: MarkdownContext) {
    this.#element = append(parent, `h${level}` as "h1");
    this.#inline = new Inline(this.#element, context);
  }

  write(text: string): void {
    this.#ending = (this.#ending + text).slice(-32);
    this.#inline.write(text);
  }

  endLine(): void {
    this.#inline.end();
    const closing = /[ \t](#+[ \t]*)$/.exec(this.#ending)?.[1];
    const last = this.#element.lastChild;
    if (closing && last instanceof Text) last.data = last.data.slice(0, -closing.length);
  }
}

/** Lines go into groups that are laid out apart, so a new line costs the same in a block of any length. */
const LINES_PER_GROUP = 40;

export class CodeBlock implements Leaf {
  readonly #code: HTMLElement;
  #group: HTMLElement;
  #text: Text | undefined;
  #lines = 0;
  /** In an indented block these count only if more code follows. */
  blankLines = "";

  /** `fence` is empty for an indented block; `indent` is what each line loses. */
  constructor(
    parent: HTMLElement,
    readonly fence: string,
    readonly indent: number,
    private readonly language: string,
    private readonly context: MarkdownContext,
  ) {
    const block = document.createElement("pre");
    this.#code = append(block, "code");
    if (language) this.#code.className = `language-${language}`;
    this.#group = append(this.#code, "span");
    parent.append(context.frame(block, language));
  }

  startLine(): void {
    if (++this.#lines % LINES_PER_GROUP === 0) {
      this.#group = append(this.#code, "span");
      this.#text = undefined;
    }
    this.write(this.blankLines);
    this.blankLines = "";
  }

  write(text: string): void {
    if (text) this.#text = appendText(this.#group, this.#text, text);
  }

  endLine(): void {
    this.write("\n");
  }

  close(): void {
    if (this.language) this.context.onCode?.(this.#code, this.language);
  }
}
