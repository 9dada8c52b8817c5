// From posting a message to its answer's first token at the client, less the model's own time.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../harness/measure.mjs";
import { startModel } from "../harness/model.mjs";
import { crowd, joinRelay, startBenchRelay, streamToAll } from "../harness/relay.mjs";
import { atMost } from "../harness/targets.mjs";

export default async function firstToken({ scope }) {
  const model = await startModel(scope);
  const relay = await startBenchRelay(scope, model);
  const measure = async () => {
    const times = [];
    for (let round = 0; round < 31; round++) {
      const user = await joinRelay(scope, relay);
      const script = model.script({ deltas: ["Hello", " there"], everyMs: 20 });
      const started = performance.now();
      let arrived;
      const answer = await user.ask(script.prompt, () => {
        arrived ??= performance.now();
      });
      assert.equal(answer, "Hello there");
      times.push(arrived - started - (script.sentAt[0] - script.askedAt));
    }
    return median(times);
  };
  const alone = await measure();
  const others = await crowd(200, async () => (await joinRelay(scope, relay)).ask);
  const [busy] = await Promise.all([sleep(1000).then(measure), streamToAll(model, others, 125)]);
  const tenfold = { size: "beside 200 streams", ours: busy };
  const what = "First token, less the model's time";
  return [{ what, unit: "ms", ours: alone, must: atMost(25), aim: atMost(10), tenfold }];
}
