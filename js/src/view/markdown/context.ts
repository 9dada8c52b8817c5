/** What the parts of the markdown renderer share. */

import type { UrlPolicy } from "../url-policy.ts";

export interface MarkdownOptions {
  readonly urls: UrlPolicy;
  /** Returns what stands in the document for a code block or a table: it, or a frame around it. */
  frame(block: HTMLElement, language: string): HTMLElement;
  /** Hears of each code block that names its language, once it is whole. */
  onCode?(code: HTMLElement, language: string): void;
}

export interface MarkdownContext extends MarkdownOptions {
  /** The text broke off in mid-line, so a URL at its very end may be partial. */
  cut: boolean;
}

/** A block that holds text. A line arrives as `startLine`, any number of `write`s, and `endLine`. */
export interface Leaf {
  startLine?(): void;
  write(text: string): void;
  endLine?(): void;
  close?(): void;
}

export function append<Tag extends keyof HTMLElementTagNameMap>(
  parent: Node,
  tag: Tag,
): HTMLElementTagNameMap[Tag] {
  return parent.appendChild(document.createElement(tag));
}

/** How far back in plain text a token can begin: the local part of an email address. */
export const LOOKBEHIND = 64;
const TEXT_NODE_LENGTH = 2048;

/** Adds to `node`, or to a new one. Appending copies a node's text, so long ones are split. */
export function appendText(parent: Node, node: Text | undefined, text: string): Text {
  const target = node ?? parent.appendChild(new Text());
  target.appendData(text);
  if (target.length <= TEXT_NODE_LENGTH) return target;
  const at = target.length - LOOKBEHIND;
  return target.splitText(/[\udc00-\udfff]/.test(target.substringData(at, 1)) ? at - 1 : at);
}
