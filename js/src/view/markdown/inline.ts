/**
 * Inline markdown, parsed left to right into the DOM as it arrives.
 *
 * Text is committed once. An opening mark is a text node, and its closer wraps the nodes after it. A token that more
 * input could still change (a code span, a link's destination, a bare URL) waits in `buffer` and is shown only as a
 * preview, never as a link. Tokens and open marks are bounded, which bounds the work for each character.
 */

import { createLink } from "../url-policy.ts";
import { append, appendText, LOOKBEHIND, type MarkdownContext } from "./context.ts";
import {
  bareUrlEnd,
  decode,
  ESCAPE,
  ESCAPE_PREFIX,
  flanking,
  LINK_TAIL,
  LINK_TAIL_PREFIX,
  trimUrl,
} from "./syntax.ts";

const MAX_TOKEN_LENGTH = 4096;
const MAX_OPENERS = 32;
const TOKEN_START = /[\\`*_~[\]<&@]|!(?=\[|$)|(?<=(?<![a-z\d])https?):|(?<=(?<![a-z\d./@])www)\./gi;

interface Opener {
  readonly node: Text;
  /** What is left of the run: `**`, `[`, `![` and so on. */
  marks: string;
  readonly length: number;
  readonly closes: boolean;
  /** A `[` that cannot start a link any more, since links do not nest. */
  spent?: boolean;
}

/** The number of characters that a token took, or 0 if it must wait for more. */
type Taken = number;

export class Inline {
  /** The last few committed characters, then from `at` the ones that wait. */
  #buffer = "";
  #at = 0;
  #text: Text | undefined;
  #preview: ChildNode | undefined;
  readonly #openers: Opener[] = [];

  constructor(
    private readonly parent: HTMLElement,
    private readonly context: MarkdownContext,
  ) {}

  write(text: string): void {
    this.#buffer += text;
    this.#scan(false);
  }

  end(): void {
    this.#scan(true);
    this.#abandon(0);
  }

  #scan(ended: boolean): void {
    this.#preview?.remove();
    const buffer = this.#buffer;
    while (this.#at < buffer.length) {
      TOKEN_START.lastIndex = this.#at;
      const start = TOKEN_START.exec(buffer)?.index ?? buffer.length;
      this.#at += this.#literal(buffer.slice(this.#at, start));
      if (start === buffer.length) break;
      const rest = buffer.slice(start, start + MAX_TOKEN_LENGTH);
      const taken = this.#token(rest, !ended && rest.length < MAX_TOKEN_LENGTH);
      if (!taken) break;
      this.#at += taken;
    }
    const committed = Math.max(0, this.#at - LOOKBEHIND);
    this.#buffer = buffer.slice(committed);
    this.#at -= committed;
  }

  /** `growing` says that `rest` may yet get longer. */
  #token(rest: string, growing: boolean): Taken {
    switch (rest[0]) {
      case "\\":
      case "&":
        return this.#escape(rest, growing);
      case "`":
        return this.#code(rest, growing);
      case "!":
        if (rest[1]) return this.#open("![", true);
        return growing ? this.#wait(rest) : this.#literal(rest);
      case "[":
        return this.#open("[", true);
      case "]":
        return this.#closeBracket(rest, growing);
      case "<":
        return this.#angleBracket(rest, growing);
      case "@":
        return this.#email(rest, growing);
      case ":":
      case ".":
        return this.#bareUrl(rest, growing);
      default:
        return this.#emphasis(rest, growing);
    }
  }

  #literal(text: string): Taken {
    if (text) this.#text = appendText(this.parent, this.#text, text);
    return text.length;
  }

  #add<Added extends Node>(node: Added): Added {
    this.#text = undefined;
    return this.parent.appendChild(node);
  }

  #wait(shown: string, tag: "span" | "code" = "span"): Taken {
    this.#preview = append(this.parent, tag);
    this.#preview.textContent = shown;
    return 0;
  }

  #before(length: number): string {
    return this.#buffer.slice(Math.max(0, this.#at - length), this.#at);
  }

  #escape(rest: string, growing: boolean): Taken {
    const found = ESCAPE.exec(rest)?.[0];
    if (!found) return growing && ESCAPE_PREFIX.test(rest) ? 0 : this.#literal(rest.charAt(0));
    this.#literal(decode(found));
    return found.length;
  }

  #code(rest: string, growing: boolean): Taken {
    const runs = /`+/g;
    const fence = runs.exec(rest)?.[0] ?? "";
    for (let run = runs.exec(rest); run; run = runs.exec(rest)) {
      if (run[0] !== fence || (growing && runs.lastIndex === rest.length)) continue;
      const code = rest.slice(fence.length, run.index).replaceAll("\n", " ");
      const padded = code.startsWith(" ") && code.endsWith(" ") && code.trim();
      this.#add(document.createElement("code")).append(padded ? code.slice(1, -1) : code);
      return runs.lastIndex;
    }
    if (!growing) return this.#literal(fence);
    return rest === fence ? 0 : this.#wait(rest.slice(fence.length).replace(/`$/, ""), "code");
  }

  #emphasis(rest: string, growing: boolean): Taken {
    const run = /^(?:\*+|_+|~+)/.exec(rest)?.[0] ?? "";
    if (growing && run === rest) return 0;
    const [after = ""] = rest.slice(run.length, run.length + 2);
    const { opens, closes } = flanking(run, [...this.#before(2)].pop() ?? "", after);
    let marks = run;
    while (closes && marks) {
      const index = this.#openers.findLastIndex((opener) => pairs(opener, run, opens));
      const opener = this.#openers[index];
      if (!opener) break;
      const used = Math.min(2, marks.length, opener.marks.length);
      this.#wrap(index, document.createElement(run === "~~" ? "del" : used === 2 ? "strong" : "em"), used);
      marks = marks.slice(used);
    }
    // A lone mark is often meant literally, so it stays visible while it is open.
    if (opens && marks) this.#open(marks, marks.length > 1, run.length, closes);
    else this.#literal(marks);
    return run.length;
  }

  #open(marks: string, hidden: boolean, length = 0, closes = false): Taken {
    if (this.#openers.length === MAX_OPENERS) this.#abandon(0, 1);
    this.#openers.push({ node: this.#add(new Text(hidden ? "" : marks)), marks, length, closes });
    return marks.length;
  }

  /** Openers that will get no closer become the text that they were. */
  #abandon(from: number, count = MAX_OPENERS): void {
    for (const { node, marks } of this.#openers.splice(from, count)) node.data = marks;
  }

  /** Moves all that follows an opener into `element`, spending `used` of its marks. */
  #wrap(index: number, element: HTMLElement, used: number): void {
    this.#abandon(index + 1);
    const opener = this.#openers[index] as Opener;
    while (opener.node.nextSibling) element.append(opener.node.nextSibling);
    this.#add(element);
    opener.marks = opener.marks.slice(used);
    opener.node.data = opener.marks;
    if (!opener.marks) this.#openers.pop()?.node.remove();
  }

  #closeBracket(rest: string, growing: boolean): Taken {
    const index = this.#openers.findLastIndex(({ marks }) => marks.endsWith("["));
    const opener = this.#openers[index];
    if (!opener) return this.#literal("]");
    const tail = opener.spent ? null : LINK_TAIL.exec(rest);
    if (!tail) {
      if (growing && !opener.spent && LINK_TAIL_PREFIX.test(rest)) return 0;
      this.#abandon(index, 1);
      return this.#literal("]");
    }
    const url = decode(tail[1] ?? tail[2] ?? "");
    const element = opener.marks === "[" ? this.#link(index, url) : this.#image(index, url);
    if (tail[3]) element.title = decode(tail[3].slice(1, -1));
    return tail[0].length;
  }

  #link(index: number, url: string): HTMLElement {
    const link = this.#linkOrSpan(url);
    this.#wrap(index, link, 1);
    for (const inner of link.querySelectorAll("a")) inner.replaceWith(...inner.childNodes);
    for (const opener of this.#openers) opener.spent = opener.marks === "[";
    return link;
  }

  /** An image that may not load leaves its description. */
  #image(index: number, url: string): HTMLElement {
    const description = document.createElement("span");
    this.#wrap(index, description, 2);
    const source = this.context.urls.imageUrl(url);
    if (!source) return description;
    const image = new Image();
    image.alt = description.textContent ?? "";
    image.loading = "lazy";
    image.referrerPolicy = "same-origin";
    image.src = source;
    description.replaceWith(image);
    return image;
  }

  #linkOrSpan(url: string): HTMLElement {
    const href = this.context.urls.linkUrl(url);
    return href ? createLink(href) : document.createElement("span");
  }

  #angleBracket(rest: string, growing: boolean): Taken {
    // A table row cannot hold a line end, so models write this one.
    const lineBreak = this.parent instanceof HTMLTableCellElement && /^<br ?\/?>/i.exec(rest)?.[0];
    if (lineBreak) {
      this.#literal("\n");
      return lineBreak.length;
    }
    const [all, url, address] = /^<(?:([a-z][a-z\d+.-]+:[^\s<>]*)|([\w.+-]+@[a-z\d.-]+))>/i.exec(rest) ?? [];
    const href = all && this.context.urls.linkUrl(url ?? `mailto:${address}`);
    if (href) {
      this.#add(createLink(href)).append(all.slice(1, -1));
      return all.length;
    }
    return growing && /^<(?:[^\s<>]*|br \/?)$/i.test(rest) ? this.#wait(rest) : this.#literal("<");
  }

  #bareUrl(rest: string, growing: boolean): Taken {
    const end = bareUrlEnd(rest);
    if (growing && end === rest.length) return this.#wait(rest);
    const [, failedLink, head = ""] = /(\]\(\s*<?)?(https?|www)$/i.exec(this.#before(16)) ?? [];
    const tail = trimUrl(rest.slice(0, end));
    const partial = failedLink || (end === rest.length && (this.context.cut || end === MAX_TOKEN_LENGTH));
    if (!/^(?::\/\/|\.)[\p{L}\d[]/u.test(tail)) return this.#literal(rest.charAt(0));
    if (partial) return this.#literal(rest.slice(0, end));
    return this.#autolink(head, tail, tail[0] === "." ? "https://" : "");
  }

  #email(rest: string, growing: boolean): Taken {
    if (growing && /^@[a-z\d.-]{0,255}$/i.test(rest)) return this.#wait(rest);
    const domain = /^@(?:[a-z\d-]+\.)+[a-z]{2,}/i.exec(rest.slice(0, 256))?.[0];
    const name = domain && /\w[\w.+-]*$/.exec(this.#text?.data.slice(-LOOKBEHIND) ?? "")?.[0];
    if (!name || (this.context.cut && domain === rest)) return this.#literal("@");
    return this.#autolink(name, domain, "mailto:");
  }

  /** Links `head`, which is already on the page as text, together with `tail`. */
  #autolink(head: string, tail: string, scheme: string): Taken {
    if (!this.#text?.data.endsWith(head)) return this.#literal(tail);
    this.#text.deleteData(this.#text.length - head.length, head.length);
    this.#add(this.#linkOrSpan(scheme + head + tail)).append(head + tail);
    return tail.length;
  }
}

/** CommonMark's "multiple of three" rule, which keeps `*a**b**c*` nested. */
function pairs(opener: Opener, run: string, runOpens: boolean): boolean {
  if (opener.marks[0] !== run[0]) return false;
  return !(opener.closes || runOpens) || (opener.length + run.length) % 3 !== 0 || run.length % 3 === 0;
}
