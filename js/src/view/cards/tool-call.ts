/** One tool call: an approval card while it waits, then a line of activity with details on demand. */

import type { ToolDefinition } from "../../types/overlay.ts";
import type { ToolCall, ToolProgress, ToolResult } from "../../types/state.ts";
import { guarded, type ViewContext } from "../context.ts";
import { autoDirection, el, type Icon, icon, scrollable, whenChanged } from "../dom.ts";
import { approvalCard } from "./approval.ts";
import { type CardStrings, cardStrings } from "./strings.ts";
import { asText, toolSubject, toolTitle } from "./tool-words.ts";

const MAX_DETAIL_LENGTH = 20_000;

type Phase = "hidden" | "approval" | "running" | "ended";

export class ToolCallView {
  readonly element = el("div", "tool");
  private readonly progress = el("div", "progress");
  private readonly details = el("details", "details");
  /** Set by the first `update`, before anything reads it. */
  private call!: ToolCall;

  constructor(private readonly view: ViewContext) {
    this.details.ontoggle = () => this.showDetails();
  }

  /** What a screen reader should hear of a request for approval. */
  get spokenText(): string {
    return `${cardStrings(this.view).approval}: ${toolTitle(this.view, this.call)}`;
  }

  update(call: ToolCall): void {
    this.call = call;
    // Output that stays in the browser can arrive after the outcome.
    const hasOutput = call.result?.output !== undefined;
    this.showPhase(phaseOf(call), this.view.host.toolDefinition(call.tool), hasOutput);
    this.showProgress(call.result ? undefined : call.progress);
  }

  private readonly showPhase = whenChanged(
    (phase: Phase, definition: ToolDefinition | undefined, _hasOutput: boolean) => {
      const { call, element, view } = this;
      element.hidden = phase === "hidden";
      element.dataset.status = phase;
      if (phase === "hidden") return element.replaceChildren();
      if (phase === "approval") return element.replaceChildren(approvalCard(view, call));

      // The summary keeps its node, and so the focus, when the call ends.
      const summary = this.details.firstElementChild ?? this.details.appendChild(el("summary", "summary"));
      summary.replaceChildren(...summaryOf(view, call));
      this.showDetails();
      if (!this.details.parentNode) element.replaceChildren(this.details, this.progress);
      this.progress.nextSibling?.remove();
      if (call.result && definition?.renderResult) this.showResult(definition);
    },
  );

  private readonly showProgress = whenChanged((progress: ToolProgress | undefined) => {
    this.progress.hidden = !progress;
    this.progress.replaceChildren(progress?.message ?? "");
    if (!progress?.total) return;
    const bar = this.progress.appendChild(el("progress"));
    bar.ariaLabel = cardStrings(this.view).toolRunning;
    bar.setAttribute("max", `${progress.total}`);
    bar.setAttribute("value", `${progress.done ?? 0}`);
  });

  private showResult(definition: ToolDefinition): void {
    const { host, wording } = this.view;
    const target = this.element.appendChild(el("div", "tool-result"));
    guarded(
      () => definition.renderResult?.(target, this.call, host.overlay, wording),
      (cause) => {
        target.remove();
        host.report("RENDER_FAILED", `renderResult of the tool "${definition.name}" threw: ${cause}`, cause);
      },
    );
  }

  private showDetails(): void {
    this.details.children[1]?.remove();
    if (!this.details.open) return;
    const strings = cardStrings(this.view);
    const { tool, args, result } = this.call;
    const body = this.details.appendChild(el("div", "tool-details"));
    const section = (label: string, value: unknown): void => {
      const text = asText(value);
      const shown = text.length > MAX_DETAIL_LENGTH ? `${text.slice(0, MAX_DETAIL_LENGTH)}…` : text;
      if (text)
        body.append(el("div", "muted", label), scrollable(autoDirection(el("pre", "", shown)), label));
    };
    section(`${strings.toolInput} · ${tool}`, args ?? {});
    section(strings.toolOutput, result?.output);
    section(strings.toolError, result?.error && (result.error.message || result.error.code));
  }
}

function phaseOf({ result, needsApproval, purpose }: ToolCall): Phase {
  if (needsApproval && !result) return "approval";
  // A widget shows its own loading and the outcome of its actions.
  if (purpose === "resolve" || purpose === "action") return "hidden";
  return result ? "ended" : "running";
}

function summaryOf(view: ViewContext, call: ToolCall): Node[] {
  const [shape, outcome] = outcomeOf(cardStrings(view), call.result);
  return [
    shape ? icon(shape) : el("span", "spinner"),
    el("span", "tool-title", toolTitle(view, call)),
    autoDirection(el("span", "tool-subject", toolSubject(call))),
    el("span", call.result?.ok === false ? "mark" : "visually-hidden", outcome),
    icon("chevron"),
  ];
}

function outcomeOf(strings: CardStrings, result: ToolResult | undefined): [Icon | undefined, string] {
  if (!result) return [undefined, strings.toolRunning];
  if (result.ok) return ["check", strings.toolDone];
  const code = result.error?.code;
  if (code === "DENIED") return ["skip", strings.toolDenied];
  if (code === "CANCELLED") return ["skip", strings.toolCancelled];
  return ["alert", code === "OUTCOME_UNKNOWN" ? strings.toolUnknown : strings.toolFailed];
}
