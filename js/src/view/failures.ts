/** Failures in a visitor's words. The technical message is for the host page, and shows only under `debug`. */

import type { Failure } from "../types/state.ts";
import type { ViewContext } from "./context.ts";

export function isRateLimit(failure: Failure | undefined): boolean {
  return failure?.code.endsWith("RATE_LIMITED") ?? false;
}

export function isOverBudget(failure: Failure | undefined): boolean {
  return failure?.code === "BUDGET_SPENT" || failure?.code === "MODEL_QUOTA";
}

/** Why a run failed, and when it is worth trying again. */
export function explain(view: ViewContext, failure: Failure | undefined): string {
  const { strings } = view;
  if (isOverBudget(failure)) return withRetryTime(view, strings.limitReached, failure, strings.later);
  const sentences: Record<string, string> = {
    MODEL_CONTEXT_FULL: strings.conversationFull,
    MODEL_REFUSED: strings.refused,
    MODEL_TIMEOUT: strings.noAnswer,
    MODEL_UNAVAILABLE: strings.noAnswer,
  };
  const sentence = isRateLimit(failure) ? strings.busy : sentences[`${failure?.code}`];
  return withRetryTime(view, typeof sentence === "string" ? sentence : strings.runFailed, failure);
}

/** Fills `{when}` with the time at which a limit lifts. A clock time stays true without a countdown. */
export function withRetryTime(
  { strings, wording }: ViewContext,
  template: string,
  failure: Failure | undefined,
  unknown = strings.soon,
): string {
  const retryAt = failure?.retryAt;
  if (!retryAt) return wording.fill(template, { when: unknown });
  const timeStyle = retryAt - Date.now() < 120_000 ? "medium" : "short";
  const time = new Date(retryAt).toLocaleTimeString(wording.locale, { timeStyle });
  return wording.fill(template, { when: wording.fill(strings.at, { time }) });
}
