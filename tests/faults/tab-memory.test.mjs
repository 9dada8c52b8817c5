import assert from "node:assert/strict";
import { test } from "node:test";
import { measureTab } from "./tab-memory.mjs";

test("a tab keeps nothing of the turns of a conversation that it has left", async (t) => {
  const [, warm, last] = await measureTab(t, { samples: 3, perSample: 25, startsAnew: true });
  const growth = (name) => last[name] - warm[name];
  // The heap also grows as code is compiled, so its bound is loose. A leak of one object a turn fails the counts.
  assert.ok(growth("listeners") < 25 && growth("nodes") < 25, JSON.stringify([warm, last]));
  assert.ok(growth("wasmKb") <= 256 && growth("heapKb") < 500, JSON.stringify([warm, last]));
});

test("a long conversation costs the runtime little more than its content", async (t) => {
  const [first, last] = await measureTab(t, { samples: 2, perSample: 75 });
  assert.ok((last.wasmKb - first.wasmKb) / 75 < 12, JSON.stringify([first, last]));
});
