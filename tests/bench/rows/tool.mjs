// A browser tool's round trip: from the model's call to the model's next request, which holds the result.
// The relay commits the call and the result, and the page writes both to IndexedDB.

import assert from "node:assert/strict";
import { median } from "../harness/measure.mjs";
import { startShop } from "../harness/page.mjs";

export default async function tool({ scope, browser }) {
  const { model, visit } = await startShop(scope, browser);
  const measure = async (bytes) => {
    const page = await visit(scope);
    await page.evaluate((bytes) => {
      const run = () => ({ text: "x".repeat(bytes) });
      ChatOverlay.defineTool("read", {
        description: "Reads",
        input: { type: "object" },
        readOnly: true,
        run,
      });
      ChatOverlay.mount({ relay: relayUrl }).open();
    }, bytes);
    const times = [];
    while (times.length < 11) {
      const script = model.script({ tool: "read", deltas: ["{}"] });
      await page.evaluate((prompt) => ChatOverlay.instance.send(prompt), script.prompt);
      const { at, content } = await script.result;
      assert.equal(JSON.parse(content).text.length, bytes);
      times.push(at - script.sentAt[0]);
      await page.waitForFunction(() => ChatOverlay.instance.getState().status === "idle");
    }
    return median(times);
  };
  const [ours, tenfold] = [await measure(1000), { size: "10 KB", ours: await measure(10_000) }];
  return [{ what: "A browser tool's round trip, with 1 KB of output", unit: "ms", ours, tenfold }];
}
