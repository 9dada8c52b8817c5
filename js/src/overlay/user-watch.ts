/** Notices that the host has signed in someone else with no page load, before anything goes out in the last user's name. */

import type { Messages } from "./notices.ts";
import { withPatience } from "./patience.ts";

type Answer = Messages["token"];

/** `ask` calls the host's token function. `settle` has the runtime find out anew who is there. */
export function watchUser(ask: () => Promise<Answer>, settle: () => Promise<unknown>) {
  let known: Answer | undefined;
  let asking: Promise<Answer | undefined> | undefined;
  // A host that fails or is slow must not hold up the chat: the runtime then goes on with the token that it has.
  const patiently = <Value>(work: Promise<Value>) => withPatience(work).catch(() => undefined);
  return {
    /** The answer to the runtime's own question. */
    async answer(): Promise<Answer> {
      const answer = await ask();
      if (!answer.error) known = answer;
      return answer;
    },
    /** Commands that are given together share one call. */
    look(): typeof asking {
      if (known) asking ??= patiently(ask()).finally(() => (asking = undefined));
      return asking;
    },
    async follow(seen: Answer | undefined): Promise<void> {
      if (seen && !seen.error && seen.subject !== known?.subject) await patiently(settle());
    },
  };
}
