import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Timeline } from "../support/timeline.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, calling, hang, object, READ_ONLY, stage, string } from "./stage.mjs";

const words = (count) => Array.from({ length: count }, (_, index) => `word${index} `);
const note = { name: "note", version: "1", schema: object({ title: string, lines: { type: "array" } }) };
const databaseText = ({ folder }) =>
  readdirSync(folder)
    .filter((name) => name.startsWith("chat.db"))
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join("");

test("after kill -9 mid-answer all that was seen is there, and the run can be retried", async (t) => {
  const { client, stream, mock, crash } = await stage(t);
  mock.reply({ text: words(2000), paceMs: 2, holdAfter: Infinity });
  await client.submit("hi");
  await until(() => stream.events("message.patch").length >= 3);
  const after = await crash();
  const [seen, kept] = [stream.messages[1], after.messages[1]];
  assert.ok(kept.content.startsWith(seen.content) && words(2000).join("").startsWith(kept.content));
  assert.deepEqual([kept.id, kept.status], [seen.id, "failed"]);
  const { status, error } = after.run;
  assert.deepEqual([status, error.code, error.retryable], ["error", "RUN_INTERRUPTED", true]);

  await after.settled(await client.command("chat.retry"));
  await after.settled(await client.submit("next"));
  assert.deepEqual(after.transcript.slice(2), ["assistant: OK", "user: next", "assistant: OK"]);
  assert.deepEqual(mock.refusals, []);
});

test("a crash ends a half-streamed widget, and the queued message is then answered", async (t) => {
  const { client, stream, mock, crash } = await stage(t, { page: { widgets: [note] } });
  mock.reply({ ...calling("show_note", ['{"title":"Pack', 'ing"}']), holdAfter: 1 });
  await client.submit("one");
  await until(() => stream.widgets[0]?.props.title === "Pack");
  const queued = await client.submit("two");
  const after = await crash();
  await after.settled(queued);
  assert.deepEqual(after.widgets, [{ ...stream.widgets[0], status: "error" }]);
  assert.deepEqual(after.transcript, ["user: one", "user: two", "assistant: OK"]);
});

test("after a crash a read-only call runs again under its id, and any other is not repeated", async (t) => {
  const tools = { look: { keys: READ_ONLY, run: hang }, pay: { keys: 'approval = "never"', run: hang } };
  const { client, mock, hooks, crash, told } = await stage(t, { tools });
  mock.reply({ calls: [{ name: "look" }, { name: "pay" }] });
  const sent = await client.submit("hi");
  await hooks.request(1);
  const after = await crash();
  const repeat = await hooks.request(2);
  repeat.response.end('{"found":1}');
  await after.settled(sent);
  assert.deepEqual(hooks.requests.map(({ tool }) => tool).sort(), ["look", "look", "pay"]);
  const first = hooks.requests.find(({ tool }) => tool === "look");
  assert.equal(repeat.headers["idempotency-key"], first.headers["idempotency-key"]);
  assert.deepEqual([told()[0], told()[1].code], [{ found: 1 }, "OUTCOME_UNKNOWN"]);
});

test("a snapshot at any point of a turn, or after a restart, equals the live state", async (t) => {
  const tools = { look: { keys: READ_ONLY, run: hang } };
  const { client, stream, mock, hooks, crash } = await stage(t, {
    tools,
    page: { widgets: [note] },
    config: "[limits]\nmessages_per_minute = 1000",
  });
  // A new tab joins whenever the first has seen another commit.
  const joining = new Map();
  stream.socket.on(
    "message",
    () => joining.has(stream.ordinal) || joining.set(stream.ordinal, client.follow()),
  );
  const props = { title: 'A/B "list" ~ 🧵', lines: ["tent", { "a/b~c": [1.5, null, true] }, "stove"] };
  const replies = [
    mock.reply({ reasoning: words(3), text: words(4), ...calling("look"), paceMs: 30, holdAfter: 5 }),
    mock.reply({ text: words(2), ...calling("show_note", props), paceMs: 30, holdAfter: 5 }),
    mock.reply({ text: words(4), paceMs: 30, holdAfter: 2 }),
  ];
  const resumeAt = async (isReached, resume) => {
    await until(isReached);
    await Promise.all(joining.values());
    resume();
  };
  const sent = await client.submit("hi");
  await resumeAt(() => stream.messages[2], replies[0].release);
  await resumeAt(
    () => stream.calls[0] && hooks.requests[0],
    () => hooks.requests[0].response.end("{}"),
  );
  await resumeAt(() => stream.widgets[0]?.props.title, replies[1].release);
  await resumeAt(() => stream.messages[4], replies[2].release);
  await stream.settled(sent);
  assert.deepEqual(stream.widgets[0].props, props);

  const statuses = new Set();
  for (const tab of await Promise.all(joining.values())) {
    const [snapshot] = tab.all("snapshot");
    const atSnapshot = new Timeline().apply({ snapshot });
    const live = stream.frames
      .filter(({ uiEvent }) => uiEvent && BigInt(uiEvent.eventOrdinal) <= atSnapshot.ordinal)
      .reduce((timeline, frame) => timeline.apply(frame), new Timeline());
    assert.deepEqual(atSnapshot.entities, live.entities);
    statuses.add(atSnapshot.run.status);
    await tab.settled(sent);
    assert.deepEqual(tab.entities, stream.entities);
  }
  for (const status of ["streaming", "tool", "idle"]) assert.ok(statuses.has(status), status);
  assert.deepEqual((await crash()).entities, stream.entities);
});

test("a finished message or widget replaces its deltas in storage", async (t) => {
  const { client, stream, mock, relay } = await stage(t, { page: { widgets: [note] } });
  const widget = calling("show_note", ['{"title":"T', '","lines":[]}']);
  const reply = mock.reply({ text: ["Hel", "lo"], ...widget, holdAfter: 3 });
  const sent = await client.submit("hi");
  await until(() => stream.widgets[0]?.props.title);
  assert.match(databaseText(relay), /messageGrew|widgetGrew/);
  reply.release();
  await stream.settled(sent);
  await relay.kill("SIGTERM");
  assert.deepEqual(databaseText(relay).match(/messageGrew|widgetGrew/g), null);
});

test("after a clean stop the one database file holds everything, so it can be copied", async (t) => {
  const { client, stream, relay, ask } = await stage(t);
  await ask("hi");
  await relay.kill("SIGTERM");
  rmSync(join(relay.folder, "chat.db-wal"), { force: true });
  await relay.start();
  assert.deepEqual((await client.snapshot()).entities, stream.entities);
});

test("an erased conversation leaves no text in the database's files", async (t) => {
  const { client, relay, ask } = await stage(t);
  await ask("my passport is X99-ERASE-ME");
  assert.ok(databaseText(relay).includes("X99-ERASE-ME"));
  await client.erase();
  assert.equal(databaseText(relay).includes("X99-ERASE-ME"), false);
});

test("on SIGTERM the running answer finishes, new messages are put off and queued ones are kept", async (t) => {
  const { client, stream, mock, relay } = await stage(t);
  const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  await client.submit("one");
  const queued = await client.submit("two");
  await reply.held;
  const status = async (path) => (await fetch(relay.origin + path)).status;
  assert.equal(await status("/readyz"), 200);

  const exited = relay.kill("SIGTERM");
  await until(async () => (await status("/readyz")) === 503);
  assert.equal(await status("/healthz"), 200);
  const refused = await client.post("chat.submit", { text: "three" });
  assertRefused(refused, 503, "UNAVAILABLE");
  assert.equal(refused.body.retryable, true);
  await client.submit("two", queued.id);
  reply.release();
  assert.deepEqual([await stream.closed(), await exited], [1012, 0]);
  assert.deepEqual(stream.transcript, ["user: one", "assistant: Hello"]);
  assert.deepEqual([stream.run.status, stream.run.queued.map(({ text }) => text)], ["idle", ["two"]]);

  await relay.start();
  const after = await client.follow();
  await after.settled(queued);
  assert.deepEqual(after.transcript.slice(2), ["user: two", "assistant: OK"]);
});

test("an answer that outlasts the drain time is cut short and can be retried", async (t) => {
  const { client, stream, mock, relay } = await stage(t, { config: "drain_seconds = 0" });
  const events = await client.events();
  mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  await client.submit("hi");
  await until(() => stream.messages[1]);
  assert.equal(await relay.kill("SIGTERM"), 0);
  await events.closed();
  await relay.start();
  const { transcript, run } = await client.snapshot();
  assert.deepEqual([transcript[1], run.error.retryable], ["assistant (failed): Hel", true]);
});
