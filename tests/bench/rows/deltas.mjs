// A client's CPU time for text deltas, with no view and no network, and one subscriber who sees each.

import assert from "node:assert/strict";
import { inTurn, medianOf } from "../harness/measure.mjs";
import { callTimed, openApp } from "../harness/page.mjs";
import { bundle } from "../harness/peers.mjs";
import { shareOfBest } from "../harness/targets.mjs";
import { tokens, writer } from "../harness/texts.mjs";

export default async function deltas({ browser, full }) {
  const files = await bundle("headless.js");
  const measure = (name, { count = 10_000, earlier = 0 }, rounds) =>
    medianOf(rounds, async (scope) => {
      const [words, deltas] = [writer(), tokens(count)];
      const { page } = await openApp(scope, browser, files);
      const history = Array.from({ length: earlier }, () => words(30));
      await page.evaluate((json) => prepare(JSON.parse(json)), JSON.stringify({ name, history, deltas }));
      const { result, ms } = await callTimed(page, "receive", null);
      assert.equal(result.text, deltas.join(""));
      assert.ok(result.updates >= count - 2, `${name} merged its deltas into ${result.updates} updates`);
      return ms;
    });
  const peers = (workload, rounds) =>
    inTurn({ "AI SDK": workload, "AG-UI": workload }, (_, name) => measure(name, workload, rounds));
  const line = async (what, workload, larger) => ({
    ...{ what, unit: "ms", must: shareOfBest(3), aim: shareOfBest(5) },
    ours: await measure("ours", workload, 7),
    peers: await peers(workload, workload.earlier ? (full ? 3 : 1) : 7),
    tenfold: {
      size: larger.size,
      ours: await measure("ours", larger, 1),
      peers: full ? await peers(larger, 1) : {},
    },
  });
  return [
    await line(
      "Client CPU for 10,000 text deltas, from the wire's text",
      {},
      { size: "100,000 deltas", count: 100_000 },
    ),
    await line(
      "The same after 2,000 messages",
      { earlier: 2000 },
      { size: "20,000 messages", earlier: 20_000 },
    ),
  ];
}
