/** The block structure of CommonMark: which containers a line continues, and which block its text goes to. */

import { append, type Leaf, type MarkdownContext } from "./context.ts";
import { CodeBlock, Heading, Paragraph } from "./leaves.ts";
import { Line } from "./line.ts";
import { columnAlignments, Table } from "./table.ts";

/** Markers nested deeper than this stay text. */
const MAX_DEPTH = 16;

interface Container {
  readonly element: HTMLElement;
  /** The indentation that continues a list item. A quote has none. */
  readonly indent?: number;
  /** The latest list in it, which an item with the same kind of marker joins. */
  list?: { readonly element: HTMLElement; readonly kind: string };
}

export class Blocks {
  /** The root, then the open quotes and list items, outermost first. */
  readonly #containers: Container[];
  /** How many of them the current line continues. */
  #depth = 1;
  #leaf: Leaf | undefined;

  constructor(
    root: HTMLElement,
    private readonly context: MarkdownContext,
  ) {
    this.#containers = [{ element: root, indent: 0 }];
  }

  /**
   * Takes a whole line, or enough of one to settle its structure, and returns the block that the rest belongs to.
   */
  startLine(text: string): Leaf | undefined {
    const line = new Line(text);
    this.#depth = 1;
    while (this.#continues(this.#containers[this.#depth], line)) this.#depth++;

    const leaf = this.#continuedLeaf();
    if (leaf instanceof CodeBlock && (leaf.fence || line.indent > 3 || !line.content)) {
      return this.#continueCode(leaf, line);
    }
    while (this.#depth <= MAX_DEPTH && this.#openContainer(line));
    return this.#route(line);
  }

  /** Closes the open leaf and the containers that this line did not continue. Returns the innermost one left. */
  close(): Container {
    this.#leaf?.close?.();
    this.#leaf = undefined;
    this.#containers.length = this.#depth;
    return this.#containers[this.#depth - 1] as Container;
  }

  #continues(container: Container | undefined, line: Line): boolean {
    if (!container) return false;
    if (container.indent === undefined) return line.takeQuoteMarker();
    if (line.content ? line.indent < container.indent : !container.element.firstChild) return false;
    line.skip(line.content ? container.indent : line.indent);
    return true;
  }

  #continuedLeaf(): Leaf | undefined {
    return this.#depth === this.#containers.length ? this.#leaf : undefined;
  }

  #continueCode(code: CodeBlock, line: Line): Leaf | undefined {
    const { content, indent } = line;
    if (code.fence && indent < 4 && content.startsWith(code.fence) && /^(?:`+|~+)[ \t]*$/.test(content)) {
      this.close();
      return undefined;
    }
    line.skip(code.indent);
    if (code.fence || content) return this.#feed(code, line.rest);
    code.blankLines += `${line.rest}\n`;
    return undefined;
  }

  #openContainer(line: Line): boolean {
    if (!line.takeQuoteMarker()) return this.#openItem(line);
    this.#depth = this.#containers.push({ element: append(this.close().element, "blockquote") });
    return true;
  }

  #openItem(line: Line): boolean {
    const { content, indent } = line;
    const [marker, number] = /^(?:[-+*]|(\d{1,9})[.)])(?=[ \t]|$)/.exec(content) ?? [];
    if (!marker || indent > 3 || isRule(content)) return false;
    const empty = !/[^ \t]/.test(content.slice(marker.length));
    // A wrapped sentence can start with "1990." or be a lone dash.
    if (this.#continuedLeaf() instanceof Paragraph && (empty || Number(number ?? 1) !== 1)) return false;

    line.takeMarker(marker.length);
    const gap = empty || line.indent > 4 ? 1 : line.indent;
    line.skip(gap);

    const parent = this.close();
    const kind = marker.slice(-1);
    if (parent.list?.kind !== kind || parent.list.element !== parent.element.lastChild) {
      parent.list = { element: append(parent.element, number ? "ol" : "ul"), kind };
      if (Number(number ?? 1) !== 1) parent.list.element.setAttribute("start", `${Number(number)}`);
    }
    const element = append(parent.list.element, "li");
    this.#depth = this.#containers.push({ element, indent: indent + marker.length + gap });
    return true;
  }

  #route(line: Line): Leaf | undefined {
    const { content, indent } = line;
    if (!content) {
      this.close();
      return undefined;
    }
    if (indent < 4) {
      if (this.#takeMarkupLine(content, indent)) return undefined;
      const [opening, hashes] = /^(#{1,6})(?:[ \t]+|$)/.exec(content) ?? [];
      if (opening && hashes) {
        const heading = new Heading(this.close().element, hashes.length, this.context);
        return this.#feed(heading, content.slice(opening.length));
      }
    }
    // A paragraph also takes a line that lacks the markers of its containers.
    if (this.#leaf instanceof Paragraph) return this.#feed(this.#leaf, content);
    if (indent > 3) {
      line.skip(4);
      return this.#feed(new CodeBlock(this.close().element, "", 4, "", this.context), line.rest);
    }
    const leaf = this.#continuedLeaf();
    return leaf instanceof Table ? this.#feed(leaf, content) : this.#openParagraph(content);
  }

  /** Handles a line that is all markup: a fence, a rule, an underline or a table's delimiter row. */
  #takeMarkupLine(content: string, indent: number): boolean {
    const leaf = this.#continuedLeaf();
    if (leaf instanceof Paragraph && this.#convert(leaf, content)) return true;
    const fence = /^(?:`{3,}(?=[^`]|$)(?!.*`)|~{3,})/s.exec(content)?.[0];
    if (fence) {
      const language = /\S{1,32}/.exec(content.slice(fence.length))?.[0] ?? "";
      this.#leaf = new CodeBlock(this.close().element, fence, indent, language, this.context);
      return true;
    }
    if (!isRule(content)) return false;
    append(this.close().element, "hr");
    return true;
  }

  #convert(paragraph: Paragraph, content: string): boolean {
    const alignments = columnAlignments(paragraph.lastLine, content);
    if (!alignments && !/^(?:=+|-+)[ \t]*$/.test(content)) return false;
    this.#leaf = undefined;
    if (alignments) {
      paragraph.closeWithoutLastLine();
      this.#leaf = new Table(this.close().element, paragraph.lastLine, alignments, this.context);
    } else {
      paragraph.becomeHeading(content[0] === "=" ? 1 : 2);
    }
    return true;
  }

  #openParagraph(content: string): Leaf {
    const { element, indent } = this.close();
    const task = indent && !element.firstChild && /^\[([ xX])\][ \t]+(?=[^ \t])/.exec(content);
    if (!task) return this.#feed(new Paragraph(element, this.context), content);
    const box = append(element, "input");
    box.type = "checkbox";
    box.disabled = true;
    box.defaultChecked = task[1] !== " ";
    const paragraph = new Paragraph(element, this.context);
    box.ariaLabelledByElements = [element.lastElementChild as Element];
    element.className = "chat-task";
    return this.#feed(paragraph, content.slice(task[0].length));
  }

  #feed(leaf: Leaf, text: string): Leaf {
    this.#leaf = leaf;
    leaf.startLine?.();
    leaf.write(text);
    return leaf;
  }
}

function isRule(content: string): boolean {
  return /^([-*_])[ \t]*(?:\1[ \t]*){2,}$/.test(content);
}
