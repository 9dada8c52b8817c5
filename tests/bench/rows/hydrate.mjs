// From opening the chat on a long stored conversation to its last message on the screen.

import assert from "node:assert/strict";
import { medianOf } from "../harness/measure.mjs";
import { startShop } from "../harness/page.mjs";
import { ECHO, joinRelay } from "../harness/relay.mjs";
import { writer } from "../harness/texts.mjs";

export default async function hydrate({ scope, browser, full }) {
  const { relay, visit } = await startShop(scope, browser, ECHO);
  const words = writer();
  const measure = async (messages) => {
    const { ask, token } = await joinRelay(scope, relay);
    for (let turn = 1; turn <= messages / 2; turn++) {
      await ask(`${words(15)} **${words(2)}** ${words(15)} ${turn}`);
    }
    return medianOf(3, async (scope) => {
      const page = await visit(scope);
      const { ms, length } = await page.evaluate(
        async ({ token, last }) => {
          const overlay = ChatOverlay.mount({ relay: relayUrl, token, session: { id: "s" } });
          await overlay.prefetch();
          const started = performance.now();
          overlay.open();
          const shown = await whenShown("[role=log] p", (line) => line.textContent.endsWith(last));
          return { ms: shown - started, length: overlay.getState().timeline.length };
        },
        { token, last: ` ${messages / 2}, replied.` },
      );
      assert.equal(length, messages);
      return ms;
    });
  };
  // Holding a conversation of 20,000 messages takes minutes.
  const [size, other] = full ? ["20,000 messages", 20_000] : ["200 messages", 200];
  const [ours, tenfold] = [await measure(2000), { size, ours: await measure(other) }];
  return [{ what: "Opening the chat on 2,000 stored messages", unit: "ms", ours, tenfold }];
}
