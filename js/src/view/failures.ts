/** Failures in a visitor's words. The technical message is for the host page, and shows only under `debug`. */

import type { Failure } from "../types/state.ts";
import { fill, type Strings } from "./strings.ts";

export function isRateLimit(failure: Failure | undefined): boolean {
  return failure?.code.endsWith("RATE_LIMITED") ?? false;
}

/** Fills `{when}` with the time at which a limit lifts. A clock time stays true without a countdown. */
export function withRetryTime(strings: Strings, template: string, failure: Failure | undefined): string {
  const retryAt = failure?.retryAt;
  if (!retryAt) return fill(template, { when: strings.soon });
  const timeStyle = retryAt - Date.now() < 120_000 ? "medium" : "short";
  const time = new Date(retryAt).toLocaleTimeString([], { timeStyle });
  return fill(template, { when: fill(strings.at, { time }) });
}
