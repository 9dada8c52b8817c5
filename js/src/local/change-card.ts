/**
 * What a file change looks like in its card: the plan before approval, and afterwards the change
 * with Undo. Styles are set through the CSSOM and derive from the text colour, so they suit any
 * theme and any Content-Security-Policy.
 */

import type { ToolCall } from "../types/state.ts";
import type { WorkerRequest } from "./host.ts";
import { change, look } from "./operations.ts";
import type { Changed, ChangeSummary, Diff } from "./outputs.ts";

const RULE = "1px solid color-mix(in srgb, currentColor 18%, transparent)";
const VERBS = {
  create: ["Create", "Created"],
  change: ["Change", "Changed"],
  move: ["Move", "Moved"],
  remove: ["Remove", "Removed"],
} as const;
const LINES = {
  kept: { tag: "div", sign: " ", style: "" },
  added: { tag: "ins", sign: "+", style: "background:#22a35a2e" },
  removed: { tag: "del", sign: "−", style: "background:#e5484d2e" },
  gap: { tag: "div", sign: "⋯", style: "" },
} as const;

export async function showPlan(el: HTMLElement, request: WorkerRequest): Promise<void> {
  el.replaceChildren(note("Working out what would change…"));
  const asked = () => box(JSON.stringify(request.args, null, 2));
  const summary = await look<ChangeSummary>({ ...request, op: `preview:${request.op}` }).catch(
    (error: Error) => error,
  );
  if (summary instanceof Error) {
    // The call may yet succeed if it is allowed, so what it asks for is shown in any case.
    return el.replaceChildren(note(`As things stand, this would fail. ${summary.message}`), asked());
  }
  el.replaceChildren(heading(summary, 0));
  if (summary.diff?.lines.length) el.append(...diffView(summary.diff));
  if (summary.diff?.truncated) {
    el.append(element("details", "", element("summary", "cursor:pointer", "The whole request"), asked()));
  }
  if (!summary.undoable) el.append(note("This is too large to undo."));
}

export async function showChange(el: HTMLElement, root: string, call: ToolCall): Promise<void> {
  const id = (call.result?.output as Changed | undefined)?.undo;
  if (!id) return;
  const request = (op: string): WorkerRequest => ({ op, root, caller: "host", args: { id } });
  // An old change, or one made on another device, has no record here and nothing to offer.
  const record = await look<{ summary: ChangeSummary; undone: boolean }>(request("recall")).catch(() => {});
  if (!record) return;

  const status = note(record.undone ? "Undone." : "");
  status.role = "status";
  const undo = element(
    "button",
    `font:inherit;color:inherit;background:none;border:${RULE};border-radius:8px;padding:4px 12px;margin-top:8px;cursor:pointer`,
    "Undo",
  );
  undo.part.add("file-undo");
  undo.ariaDescription = `${VERBS[record.summary.action][1]} ${record.summary.path}`;
  undo.onclick = async () => {
    undo.disabled = true;
    try {
      await change(request("undo"));
      status.textContent = "Undone.";
      undo.remove();
    } catch (error) {
      status.textContent = (error as Error).message;
      undo.disabled = false;
    }
  };
  el.replaceChildren(heading(record.summary, 1));
  if (record.summary.diff?.lines.length) el.append(...diffView(record.summary.diff));
  el.append(...(record.undone ? [] : [undo]), status);
}

function heading({ action, path, from, diff, files }: ChangeSummary, tense: 0 | 1): HTMLElement {
  const name = (text: string) => element("bdi", "font-weight:600", text);
  const line = element("div", "overflow-wrap:anywhere", `${VERBS[action][tense]} `);
  line.append(...(from ? [name(from), " to "] : []), name(path));
  if (files !== null) line.append(` and the ${files === 1 ? "file" : `${files} files`} in it`);
  if (diff && !diff.truncated)
    line.append(" ", element("span", "white-space:nowrap", `+${diff.added} −${diff.removed}`));
  return line;
}

function diffView(diff: Diff): HTMLElement[] {
  const view = box();
  for (const { kind, text } of diff.lines) {
    const { tag, sign, style } = LINES[kind];
    const line = element(tag, `display:flex;gap:1ch;padding:0 8px;text-decoration:none;${style}`);
    line.append(element("span", "user-select:none", sign), element("span", "min-width:0", text));
    view.append(line);
  }
  return diff.truncated ? [view, note("The change is longer than what is shown here.")] : [view];
}

function box(...text: string[]): HTMLElement {
  const view = element(
    "div",
    `font:12px/1.6 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere;max-height:220px;overflow:auto;margin-top:8px;padding:4px ${text.length ? "8px" : 0};border:${RULE};border-radius:8px`,
    ...text,
  );
  view.part.add("file-diff");
  return Object.assign(view, { role: "group", ariaLabel: "The change", tabIndex: 0, dir: "ltr" });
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
