// Live state = snapshot + rest = the JavaScript copy, through the real encoding and the real WASM.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { dist } from "../support/browser.mjs";
import { expectedState, randomHistory, seeded, snapshotAfter } from "./history.mjs";

const { createOverlayStore } = await import(pathToFileURL(join(dist, "index.js")));

const overTheWire = (frame) => JSON.parse(JSON.stringify(frame));
const conversation = ({ messages, widgets, toolCalls, timeline, status, suggestions }) =>
  overTheWire({ messages, widgets, toolCalls, timeline, status, suggestions });

test("any events, cut anywhere and with any reconnects, give the state that the history describes", async () => {
  for (let seed = 1; seed <= 80; seed++) {
    const random = seeded(seed);
    const frames = randomHistory(random, 20 + random(200));
    // A snapshot never falls between frames that share an ordinal.
    const cuts = [...frames.keys()].filter(
      (index) => frames[index].eventOrdinal !== frames[index - 1]?.eventOrdinal,
    );
    const [live, restless] = await Promise.all([createOverlayStore(), createOverlayStore()]);
    const handedOut = [];
    for (const frame of frames) {
      live.applyUIEvent(overTheWire(frame));
      if (random(10) === 0) handedOut.push([live.getState(), conversation(live.getState())]);
    }
    let next = 0;
    for (let reconnects = 1 + random(3); reconnects > 0; reconnects--) {
      const cut = cuts[random(cuts.length)];
      restless.applySnapshot(overTheWire(snapshotAfter(frames.slice(0, cut))));
      // Frames from before the snapshot may still be on their way.
      next = Math.max(0, cut - random(5));
      const end = reconnects === 1 ? frames.length : cut + random(frames.length - cut);
      for (; next < end; next++) restless.applyUIEvent(overTheWire(frames[next]));
    }
    const expected = overTheWire(expectedState(frames));
    assert.deepEqual(conversation(live.getState()), expected, `live, seed ${seed}`);
    assert.deepEqual(conversation(restless.getState()), expected, `reconnected, seed ${seed}`);
    for (const [state, then] of handedOut)
      assert.deepEqual(conversation(state), then, `mutated, seed ${seed}`);

    const before = live.getState();
    live.applySnapshot(overTheWire(snapshotAfter(frames)));
    for (const kind of ["messages", "widgets", "toolCalls"]) {
      for (const [id, item] of Object.entries(live.getState()[kind]))
        assert.equal(item, before[kind][id], `identity, seed ${seed}`);
    }
  }
});

test("a delta changes one message, and in a long history copies none of the others", async () => {
  const store = await createOverlayStore();
  const entities = Array.from({ length: 2000 }, (_, index) => ({
    kind: "Message",
    id: `m${index}`,
    createdOrdinal: index + 1,
    payload: { role: "assistant", content: "", status: index < 1999 ? "complete" : "streaming" },
  }));
  store.applySnapshot({ snapshotOrdinal: "2000", entities });
  const before = store.getState();
  store.applyUIEvent({
    eventOrdinal: "2001",
    name: "message.patch",
    payload: { id: "m1999", textPatch: "hi" },
  });
  const after = store.getState();
  assert.deepEqual([before.messages.m1999.content, after.messages.m1999.content], ["", "hi"]);
  assert.equal(Object.values({ ...after.messages }).at(-1).content, "hi");
  for (const key of ["timeline", "widgets", "toolCalls"]) assert.equal(after[key], before[key]);
  assert.equal(after.messages.m0, before.messages.m0);
});

test("an unknown event, an unknown kind and a malformed payload are skipped", async () => {
  const store = await createOverlayStore();
  store.applySnapshot({ entities: [{ kind: "Hologram", id: "h" }] });
  store.applyUIEvent({ eventOrdinal: "1", name: "hologram.show", payload: {} });
  store.applyUIEvent({ eventOrdinal: "2", name: "message.patch", payload: { id: 7, textPatch: [] } });
  store.applyUIEvent({ event_ordinal: 3, name: "message.patch", payload: { id: "m", text_patch: "kept" } });
  assert.deepEqual(
    store.selectMessages().map(({ content }) => content),
    ["kept"],
  );
});

test("a delta gives the same state by the short way as by the general one", async () => {
  const texts = [
    "plain",
    "plain",
    "café 🥾",
    "\ud83e",
    "\ud83e",
    "\ufffd",
    "",
    "é".repeat(1365),
    "x".repeat(70_000),
  ];
  const events = [
    ...texts.map((textPatch) => ({ payload: { id: "m", textPatch } })),
    { payload: { id: "__proto__", textPatch: "a" } },
    { payload: { id: "__proto__", textPatch: "b" } },
    { payload: { id: "m", textPatch: 7 } },
    { payload: { id: "m", textPatch: "c", mode: "sideways" } },
    { payload: { id: "m", textPatch: "stale" }, eventOrdinal: "1" },
    { payload: { id: "m", textPatch: "d" }, name: "message.patches" },
    { payload: { id: "m", textPatch: "e" }, eventOrdinal: "0099" },
    { payload: { id: "m", textPatch: "f" }, eventOrdinal: "18446744073709551615" },
    { payload: { id: "m", textPatch: "anew", mode: "replace" }, eventOrdinal: "18446744073709551615" },
  ];
  const [short, general] = await Promise.all([createOverlayStore(), createOverlayStore()]);
  for (const [index, event] of events.entries()) {
    const { eventOrdinal, ...rest } = { eventOrdinal: `${index + 1}`, name: "message.patch", ...event };
    short.applyUIEvent({ eventOrdinal, ...rest });
    general.applyUIEvent({ event_ordinal: eventOrdinal, ...rest });
    assert.deepEqual(short.selectMessages(), general.selectMessages(), `event ${index}`);
  }
  assert.deepEqual(
    short.selectMessages().map(({ content }) => content),
    ["anew", "ab"],
  );
});
