/** Colours a finished code block when it comes into view. The text stays the same, and is never parsed as HTML. */

import {
  bash,
  c,
  css,
  diff,
  docker,
  go,
  html,
  http,
  ini,
  java,
  js,
  jsdoc,
  json,
  lua,
  make,
  pl,
  py,
  regex,
  rs,
  sql,
  todo,
  toml,
  ts,
  xml,
  yaml,
} from "@speed-highlight/core/languages";
import { type ShjLanguageData, tokenizeWith } from "@speed-highlight/core/tokenize";
import type { ViewContext } from "./context.ts";
import styles from "./styles/highlight.css";

/** Grammars are regular expressions, which could stall the page on more. */
const MAX_LENGTH = 20_000;

const languages = {
  bash,
  c,
  css,
  diff,
  docker,
  go,
  html,
  http,
  ini,
  java,
  js,
  jsdoc,
  json,
  lua,
  make,
  pl,
  py,
  regex,
  rs,
  sql,
  todo,
  toml,
  ts,
  xml,
  yaml,
} as Record<string, ShjLanguageData>;
const ALIASES: Readonly<Record<string, string>> = {
  "c++": "c",
  cpp: "c",
  dockerfile: "docker",
  golang: "go",
  javascript: "js",
  jsonc: "json",
  jsx: "js",
  makefile: "make",
  perl: "pl",
  python: "py",
  rust: "rs",
  scss: "css",
  sh: "bash",
  shell: "bash",
  svg: "xml",
  tsx: "ts",
  typescript: "ts",
  yml: "yaml",
  zsh: "bash",
};

export function highlight(view: ViewContext, code: HTMLElement, language: string): void {
  const name = ALIASES[language.toLowerCase()] ?? language.toLowerCase();
  if (!Object.hasOwn(languages, name) || code.textContent.length > MAX_LENGTH) return;
  if (!view.host.config.theme?.unstyled) view.addStyles(styles);
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    colour(code, name);
  });
  observer.observe(code);
}

function colour(code: HTMLElement, language: string): void {
  const group = document.createElement("span");
  const add = (text: string, type?: string): void => {
    if (!text) return;
    const parent = type ? group.appendChild(document.createElement("span")) : group;
    if (type) parent.part = parent.className = `token-${type}`;
    parent.append(text);
  };
  tokenizeWith(code.textContent, language, add, { languages });
  code.replaceChildren(group);
}
