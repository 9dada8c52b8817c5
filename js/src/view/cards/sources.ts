/** What the tools found, cited under the answer. Everything here comes from a tool's output, never from the model. */

import type { ToolCall } from "../../types/state.ts";
import { revealPage, type ViewContext } from "../context.ts";
import { button, el, icon } from "../dom.ts";
import { createLink } from "../url-policy.ts";
import { cardStrings } from "./strings.ts";
import { members } from "./tool-words.ts";

const SHOWN_AT_FIRST = 4;
const MAX_SOURCES = 50;
const FILE = "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zv5h5";
const GLOBE = "M12 3a9 9 0 1 0 .01 0M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18";

interface Source {
  readonly title?: string;
  readonly url?: string;
  readonly path?: string;
  readonly line?: number;
}

export function citeSources(view: ViewContext, calls: readonly ToolCall[]): HTMLElement | undefined {
  const sources = new Map<string, Source>();
  for (const entry of calls.flatMap(entriesOf)) {
    const source = toSource(view, members(entry));
    const key = source.url ?? source.path ?? source.title;
    // A file is cited once, at its first match.
    if (key && !sources.has(key) && sources.size < MAX_SOURCES) sources.set(key, source);
  }
  if (sources.size === 0) return undefined;

  const strings = cardStrings(view);
  const chips = Array.from(sources.values(), (source) => chipFor(view, source));
  const rest = chips.length > SHOWN_AT_FIRST + 1 ? chips.splice(SHOWN_AT_FIRST) : [];
  const element = el("div", "sources", el("span", "muted", strings.sources), ...chips);
  element.role = "group";
  element.ariaLabel = strings.sources;
  const showRest = (): void => {
    more.replaceWith(...rest);
    rest.find((chip) => chip.tabIndex === 0)?.focus();
  };
  const more = button(
    "text-button",
    showRest,
    view.wording.fill(strings.moreSources, { count: rest.length }),
  );
  if (rest.length) element.append(more);
  return element;
}

function entriesOf({ tool, purpose, result }: ToolCall): unknown[] {
  if (!result?.ok || purpose !== "model") return [];
  const output = members(result.output);
  if (tool === "opfs.read_text") return [output];
  const entries = tool === "wasm.run_task" ? (output.matches ?? output.passages) : output.sources;
  return Array.isArray(entries) ? entries : [];
}

function toSource({ urls }: ViewContext, { title, url, path, line }: Record<string, unknown>): Source {
  const text = (value: unknown): string | undefined => (typeof value === "string" && value) || undefined;
  return {
    title: text(title)?.slice(0, 200),
    url: urls.linkUrl(text(url)),
    path: text(path),
    line: typeof line === "number" && Number.isInteger(line) && line > 0 ? line : undefined,
  };
}

function chipFor(view: ViewContext, { title, url, path, line }: Source): HTMLElement {
  const words = (name: string, note?: string): HTMLElement[] =>
    [name, note].flatMap((text) => (text ? el("bdi", "", text) : []));
  if (url) {
    const link = createLink(url);
    link.className = "chat-source";
    link.part = "source";
    link.title = url;
    // The host shows where a title really leads.
    link.append(icon("globe", GLOBE), ...words(title ?? link.host + link.pathname, title && link.hostname));
    return link;
  }
  if (!path) return el("span", "source", ...words(title ?? ""));

  const { wording } = view;
  const strings = cardStrings(view);
  const open = (): void => {
    const request = new CustomEvent("chat-overlay:open-file", { detail: { path, line }, cancelable: true });
    if (dispatchEvent(request)) view.toast(wording.fill(strings.noExplorer, { path }));
    else revealPage(view);
  };
  const name = title ?? path.slice(path.lastIndexOf("/") + 1);
  const place = line ? wording.fill(strings.line, { line }) : undefined;
  const chip = button("source", open, icon("file", FILE), ...words(name, place));
  chip.title = path;
  return chip;
}
