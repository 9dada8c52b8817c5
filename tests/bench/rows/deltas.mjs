// A client's CPU time for text deltas, with no view and no network, and one subscriber who sees each.

import assert from "node:assert/strict";
import { inTurn, medianOf } from "../harness/measure.mjs";
import { callTimed, openApp } from "../harness/page.mjs";
import { bundle } from "../harness/peers.mjs";
import { shareOfBest } from "../harness/targets.mjs";
import { tokens, writer } from "../harness/texts.mjs";

export default async function deltas({ browser, full }) {
  const files = await bundle("headless.js");
  const measure = (name, count, earlier, rounds) =>
    medianOf(rounds, async (scope) => {
      const [words, deltas] = [writer(), tokens(count)];
      const { page } = await openApp(scope, browser, files);
      const history = Array.from({ length: earlier }, () => words(30));
      await page.evaluate((json) => prepare(JSON.parse(json)), JSON.stringify({ name, history }));
      const { result, ms } = await callTimed(page, "receive", deltas);
      assert.equal(result.text, deltas.join(""));
      assert.ok(result.updates >= count - 2, `${name} merged its deltas into ${result.updates} updates`);
      return ms;
    });
  const peers = (...load) => inTurn({ "AI SDK": 0, "AG-UI": 0 }, (_, name) => measure(name, ...load));
  const line = async (what, earlier, size, tenfold) => ({
    ...{ what, unit: "ms", must: shareOfBest(3), aim: shareOfBest(5) },
    ours: await measure("ours", 10_000, earlier, 5),
    peers: await peers(10_000, earlier, full || !earlier ? 3 : 1),
    tenfold: {
      size,
      ours: await measure("ours", ...tenfold, 3),
      peers: full ? await peers(...tenfold, 1) : {},
    },
  });
  return [
    await line("Client CPU for 10,000 text deltas", 0, "100,000 deltas", [100_000, 0]),
    await line("The same after 2,000 messages", 2000, "20,000 messages", [10_000, 20_000]),
  ];
}
