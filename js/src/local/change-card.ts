/**
 * What a file change looks like in its card: the plan before approval, and afterwards the change
 * with Undo. Styles are set through the CSSOM and derive from the text colour, so they suit any
 * theme and any Content-Security-Policy.
 */

import type { ToolCall } from "../types/state.ts";
import type { WorkerRequest } from "./host.ts";
import { change, look } from "./operations.ts";
import type { Changed, ChangeSummary, Diff } from "./outputs.ts";
import type { Words } from "./strings.ts";

const RULE = "1px solid color-mix(in srgb, currentColor 18%, transparent)";
const LINES = {
  kept: { tag: "div", sign: " ", style: "" },
  added: { tag: "ins", sign: "+", style: "background:#22a35a2e" },
  removed: { tag: "del", sign: "−", style: "background:#e5484d2e" },
  gap: { tag: "div", sign: "⋯", style: "" },
} as const;

export async function showPlan(el: HTMLElement, words: Words, request: WorkerRequest): Promise<void> {
  const { say, explain } = words;
  el.replaceChildren(note(say("planning")));
  const asked = () => box(words, JSON.stringify(request.args, null, 2));
  const summary = await look<ChangeSummary>({ ...request, op: `preview:${request.op}` }).catch(
    (error: Error) => error,
  );
  if (summary instanceof Error) {
    // The call may yet succeed if it is allowed, so what it asks for is shown in any case.
    return el.replaceChildren(note(say("wouldFail", { reason: explain(summary) })), asked());
  }
  el.replaceChildren(heading(words, summary, ""));
  if (summary.diff?.lines.length) el.append(...diffView(words, summary.diff));
  if (summary.diff?.truncated) {
    el.append(element("details", "", element("summary", "cursor:pointer", say("wholeRequest")), asked()));
  }
  if (!summary.undoable) el.append(note(say("notUndoable")));
}

export async function showChange(el: HTMLElement, words: Words, root: string, call: ToolCall): Promise<void> {
  const { say, explain } = words;
  const id = (call.result?.output as Changed | undefined)?.undo;
  if (!id) return;
  const request = (op: string): WorkerRequest => ({ op, root, caller: "host", args: { id } });
  // An old change, or one made on another device, has no record here and nothing to offer.
  const record = await look<{ summary: ChangeSummary; undone: boolean }>(request("recall")).catch(() => {});
  if (!record) return;

  const status = note(record.undone ? say("undone") : "");
  status.role = "status";
  const undo = element(
    "button",
    `font:inherit;color:inherit;background:none;border:${RULE};border-radius:8px;padding:4px 12px;margin-top:8px;cursor:pointer`,
    say("undo"),
  );
  undo.part.add("file-undo");
  undo.ariaDescription = say(`${record.summary.action}Done`, {
    path: record.summary.path,
    from: record.summary.from ?? "",
  });
  undo.onclick = async () => {
    undo.disabled = true;
    try {
      await change(request("undo"));
      status.textContent = say("undone");
      undo.remove();
    } catch (error) {
      status.textContent = explain(error);
      undo.disabled = false;
    }
  };
  el.replaceChildren(heading(words, record.summary, "Done"));
  if (record.summary.diff?.lines.length) el.append(...diffView(words, record.summary.diff));
  el.append(...(record.undone ? [] : [undo]), status);
}

function heading(
  { say }: Words,
  { action, path, from, diff, files }: ChangeSummary,
  tense: "" | "Done",
): HTMLElement {
  const names: Record<string, string | null> = { "{path}": path, "{from}": from };
  const parts = say(`${action}${tense}`)
    .split(/(\{path\}|\{from\})/)
    .map((part, index) => (index % 2 ? element("bdi", "font-weight:600", names[part] ?? "") : part));
  const line = element("div", "overflow-wrap:anywhere", ...parts);
  if (files !== null) line.append(` ${say("filesInIt", { count: files })}`);
  if (diff && !diff.truncated)
    line.append(" ", element("bdi", "white-space:nowrap", `+${diff.added} −${diff.removed}`));
  return line;
}

function diffView(words: Words, diff: Diff): HTMLElement[] {
  const view = box(words);
  for (const { kind, text } of diff.lines) {
    const { tag, sign, style } = LINES[kind];
    const line = element(tag, `display:flex;gap:1ch;padding:0 8px;text-decoration:none;${style}`);
    line.append(element("span", "user-select:none", sign), element("span", "min-width:0", text));
    view.append(line);
  }
  return diff.truncated ? [view, note(words.say("longerChange"))] : [view];
}

function box({ say }: Words, ...text: string[]): HTMLElement {
  const view = element(
    "div",
    `font:12px/1.6 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere;max-height:220px;overflow:auto;margin-top:8px;padding:4px ${text.length ? "8px" : 0};border:${RULE};border-radius:8px`,
    ...text,
  );
  view.part.add("file-diff");
  return Object.assign(view, { role: "group", ariaLabel: say("theChange"), tabIndex: 0, dir: "ltr" });
}

function note(text: string): HTMLElement {
  return element("div", "margin-top:6px;overflow-wrap:anywhere", text);
}

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  style: string,
  ...content: (string | Node)[]
) {
  const made = document.createElement(tag);
  made.style.cssText = style;
  made.append(...content);
  return made;
}
