// A local tool's first call, which fetches and compiles its module and starts its worker, and its second.

import assert from "node:assert/strict";
import { medianOf } from "../harness/measure.mjs";
import { startShop } from "../harness/page.mjs";

export default async function worker({ scope, browser }) {
  const { visit } = await startShop(scope, browser);
  const measure = async (scope) => {
    const page = await visit(scope);
    const [cold, warm] = await page.evaluate(async () => {
      const { localTools } = await ChatOverlay.load("local");
      const overlay = ChatOverlay.mount({ relay: relayUrl, tools: localTools() });
      await overlay.hydrate();
      const call = async () => {
        const args = { query: "boots", documents: [{ path: "a.md", text: "map\nboots" }] };
        const started = performance.now();
        const { matches } = await overlay.tools.call("wasm.run_task", { task: "grep", args });
        return { ms: performance.now() - started, line: matches[0].line };
      };
      return [await call(), await call()];
    });
    assert.deepEqual([cold.line, warm.line], [2, 2]);
    return { cold: cold.ms, warm: warm.ms };
  };
  // The first visit has the CDN compress its files.
  await medianOf(1, measure);
  const { cold, warm } = await medianOf(5, measure);
  return [
    { what: "A worker's cold start: the first `grep` of a small text", unit: "ms", ours: cold },
    { what: "The second one", unit: "ms", ours: warm },
  ];
}
