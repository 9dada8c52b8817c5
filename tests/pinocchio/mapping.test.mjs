import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { dist } from "../support/browser.mjs";

const { createChatOverlay } = await import(pathToFileURL(join(dist, "index.js")));
const { pinocchioPreset } = await import(pathToFileURL(join(dist, "pinocchio.js")));

/** The state after a snapshot and some events, through the preset's public mapping. */
async function reduce(t, snapshot, events = []) {
  let connection;
  const connect = (handlers) => {
    connection = handlers;
    handlers.onSnapshot(snapshot);
  };
  const overlay = createChatOverlay({
    ...pinocchioPreset(),
    transport: { connect, send() {} },
    session: { id: "s1" },
  });
  t.after(overlay.destroy);
  await overlay.hydrate();
  for (const event of events) connection.onEvent(event);
  await new Promise(setImmediate);
  return overlay.getState();
}

const numbered = (events, after = 0) =>
  events.map(([name, payload], index) => ({ eventOrdinal: `${after + index + 1}`, name, payload }));
const entity = (at, payload) => ({
  kind: "ChatMessage",
  id: `m${at}`,
  createdOrdinal: `${at}`,
  lastEventOrdinal: `${at}`,
  payload,
});
const said = ({ messages }) =>
  Object.values(messages).map(({ role, content, status }) => [role, content, status]);

const folder = process.env.CONFORMANCE_DIR;
test("a Go server's recorded frames and its snapshot give the same state", {
  skip: !folder && "needs CONFORMANCE_DIR",
}, async (t) => {
  const read = (name) => readFile(join(folder, "sessionstream", name), "utf8");
  const frames = (await read("live.jsonl")).trim().split("\n").map(JSON.parse);
  const events = frames.flatMap(({ uiEvent }) => uiEvent ?? []);
  const live = await reduce(t, frames.find(({ snapshot }) => snapshot).snapshot, events);
  const hydrated = await reduce(t, JSON.parse(await read("snapshot.json")).snapshot);

  assert.deepEqual(said(live), [
    ["user", "hello wide world", "complete"],
    ["assistant", "Answer: hello wide world", "complete"],
  ]);
  assert.deepEqual(live.widgets.w1.props, { k: null, o: { b: 2 }, products: [2] });
  const { w2: removed, ...widgets } = live.widgets;
  assert.equal(removed.status, "removed");
  assert.deepEqual(hydrated.widgets, widgets);
  assert.deepEqual(hydrated.messages, live.messages);
  assert.deepEqual(live.toolCalls.t1.result.output, { ok: true });
  assert.deepEqual(hydrated.toolCalls, live.toolCalls);
  assert.deepEqual([live.status, hydrated.status], ["idle", "idle"]);
});

test("reasoning streams, a patch may replace, and an end without text keeps the text", async (t) => {
  const state = await reduce(
    t,
    {},
    numbered([
      ["ChatReasoningSegmentStarted", { messageId: "r" }],
      ["ChatReasoningPatch", { messageId: "r", text: "Let me " }],
      ["ChatReasoningPatch", { messageId: "r", text: "think", offset: "7" }],
      ["ChatReasoningSegmentFinished", { messageId: "r" }],
      ["ChatTextSegmentStarted", { messageId: "empty" }],
      ["ChatTextSegmentFinished", { messageId: "empty" }],
      ["ChatTextPatch", { messageId: "a", text: "Draft" }],
      ["ChatTextPatch", { messageId: "a", text: "Better", mode: "CHAT_STREAM_PATCH_MODE_SNAPSHOT" }],
      ["ChatRunFailed", { error: "The provider is down" }],
    ]),
  );
  assert.deepEqual(said(state), [
    ["reasoning", "Let me think", "complete"],
    ["assistant", "Better", "failed"],
  ]);
  assert.deepEqual([state.status, state.runError.message], ["error", "The provider is down"]);
});

test("a snapshot in mid-answer goes on streaming, and one that ends in an error shows it", async (t) => {
  const failed = [entity(2, { role: "error", content: "Down" }), entity(1, { role: "user", content: "Hi" })];
  const afterError = await reduce(t, { snapshotOrdinal: "2", entities: failed });
  assert.deepEqual([said(afterError), afterError.runError.message], [[["user", "Hi", "complete"]], "Down"]);

  const snapshot = {
    snapshotOrdinal: "3",
    entities: [...failed, entity(3, { content: "Hel", streaming: true })],
  };
  assert.equal((await reduce(t, snapshot)).status, "streaming");
  const rest = numbered(
    [
      ["ChatTextPatch", { messageId: "m3", text: "lo" }],
      ["ChatRunStopped", {}],
    ],
    3,
  );
  assert.deepEqual(said(await reduce(t, snapshot, rest)).at(-1), ["assistant", "Hello", "stopped"]);
});

test("a widget patch takes any key as a key, and may change the status", async (t) => {
  const { widgets } = await reduce(
    t,
    {},
    numbered([
      ["ChatWidgetInstanceStarted", { instanceId: "w", widgetName: "Card" }],
      [
        "ChatWidgetInstancePatched",
        { instanceId: "w", patch: { "a/b": 1, "~": 2 }, status: "WIDGET_STATUS_ERROR" },
      ],
    ]),
  );
  assert.deepEqual([widgets.w.props, widgets.w.status], [{ "a/b": 1, "~": 2 }, "error"]);
});
