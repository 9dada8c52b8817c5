import assert from "node:assert/strict";
import { test } from "node:test";
import { Timeline } from "../support/timeline.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, stage } from "./stage.mjs";

const kinds = (stream) => stream.frames.map((frame) => Object.keys(frame).join());

test("a socket opens with hello, and a subscription with an empty snapshot that stores nothing", async (t) => {
  const { client, stream } = await stage(t);
  assert.deepEqual(kinds(stream), ["hello", "snapshot", "subscribed"]);
  assert.ok(stream.frames[0].hello.connectionId);
  assert.deepEqual(stream.frames[1].snapshot, { sessionId: "s1", snapshotOrdinal: "0", entities: [] });
  assert.deepEqual(await client.sessions(), []);
});

test("a browser sends its token as a subprotocol, which is not echoed", async (t) => {
  const { client } = await stage(t);
  const protocols = ["sessionstream.v1", `bearer.${client.token}`];
  const stream = await client.with({ token: undefined }).follow({ protocols });
  assert.equal(stream.socket.protocol, "sessionstream.v1");
});

test("snake_case keys and plain numbers are read, and ordinals above 2^53 are echoed exactly", async (t) => {
  const { client, ask } = await stage(t);
  await ask("hi");
  const stream = await client.socket();
  stream.send('{"subscribe":{"session_id":"s1","since_snapshot_ordinal":9007199254740993}}');
  assert.deepEqual(await stream.frame("subscribed"), {
    sessionId: "s1",
    sinceSnapshotOrdinal: "9007199254740993",
  });
  assert.deepEqual(stream.transcript, ["user: hi", "assistant: OK"]);
  const command = { id: "c2", name: "chat.submit", session_id: "s1", payload: { text: "again" } };
  await stream.settled((await client.request("POST", "/commands", command)).body);
  assert.equal(stream.messages[2].id, "c2");
});

test("one socket follows several sessions, and leaves them one at a time", async (t) => {
  const { client, stream, ask } = await stage(t);
  const other = client.with({ sessionId: "a/b ü?" });
  const otherStream = await other.follow();
  const otherFrames = () =>
    stream.frames.filter((frame) => Object.values(frame)[0].sessionId === other.sessionId);
  stream.send({ subscribe: { sessionId: other.sessionId } });
  await stream.frame("subscribed", 1);
  await otherStream.settled(await other.submit("two"));
  await ask("one");
  const folded = otherFrames().reduce((timeline, frame) => timeline.apply(frame), new Timeline());
  assert.deepEqual(folded.entities, (await other.snapshot()).entities);
  assert.deepEqual(stream.transcript, ["user: one", "assistant: OK"]);

  stream.send({ unsubscribe: { sessionId: other.sessionId } });
  assert.deepEqual(await stream.frame("unsubscribed"), { sessionId: other.sessionId });
  await otherStream.settled(await other.submit("unheard"));
  await ask("heard");
  assert.ok(otherFrames().at(-1).unsubscribed);
});

test("subscribing again on the same socket never doubles an event", async (t) => {
  const { client, stream } = await stage(t, { config: "[limits]\nmessages_per_minute = 1000" });
  let count = 0;
  const patching = Array.from({ length: 8 }, async () => {
    while (count < 200) await client.command("context.patch", { patch: { count: ++count } });
  });
  for (let round = 1; count < 200; round++) {
    stream.send({ subscribe: { sessionId: "s1" } });
    await stream.frame("subscribed", round);
  }
  await Promise.all(patching);
  const { ordinal } = await client.command("context.patch", { patch: { last: true } });
  await until(() => stream.ordinal >= BigInt(ordinal));
  const ordinals = stream.all("uiEvent").map((event) => event.eventOrdinal);
  assert.deepEqual(
    ordinals.filter((ordinal, index) => ordinals.indexOf(ordinal) !== index),
    [],
  );
});

test("a bad frame gets an error, and the socket goes on", async (t) => {
  const { stream, ask } = await stage(t);
  const bad = [
    "{",
    "[]",
    "{}",
    '{"shout":{}}',
    '{"subscribe":{"sessionId":7}}',
    '{"subscribe":{"sinceSnapshotOrdinal":-1}}',
  ];
  for (const frame of bad) stream.send(frame);
  stream.socket.send(Buffer.from([1, 2, 3]));
  stream.send({ subscribe: {} });
  await stream.frame("error", bad.length + 1);
  assert.deepEqual(
    stream.all("error").map((error) => error.code),
    [...Array(bad.length + 1).fill("bad_client_frame"), "protocol_error"],
  );
  await ask("hi");
  assert.deepEqual(stream.transcript, ["user: hi", "assistant: OK"]);
});

test("a socket is limited in its frames' size and in its sessions", async (t) => {
  const { stream } = await stage(t);
  for (let number = 2; number <= 33; number++) stream.send({ subscribe: { sessionId: `s${number}` } });
  const { sessionId, message } = await stream.frame("error");
  assert.equal(sessionId, "s33");
  assert.match(message, /32 sessions/);
  stream.send({ ping: { nonce: "x".repeat(17_000) } });
  await stream.closed();
  assert.deepEqual(stream.all("pong"), []);
});

test("a ping gets a pong with its nonce", async (t) => {
  const { stream } = await stage(t);
  stream.send({ ping: { nonce: "n-1" } });
  assert.deepEqual(await stream.frame("pong"), { nonce: "n-1" });
});

test("WebSocket's own pings and close are answered between large frames", async (t) => {
  const { stream, ask } = await stage(t);
  const [pongs, long] = [[], "word ".repeat(20_000)];
  stream.socket.on("pong", (data) => pongs.push(String(data)));
  await ask("hi", { text: long });
  for (let round = 0; round < 20; round++) {
    stream.send({ subscribe: { sessionId: "s1" } });
    stream.socket.ping(`${round}`);
  }
  await stream.frame("subscribed", 20);
  await until(() => pongs.at(-1) === "19");
  assert.deepEqual(stream.transcript, ["user: hi", `assistant: ${long}`]);
  stream.socket.close(4000);
  await stream.closed();
  assert.equal(stream.closeCode, 4000);
});

test("the heartbeat closes a silent socket, and keeps one that answers and an event stream", async (t) => {
  const { client, stream } = await stage(t, { config: "heartbeat_seconds = 1" });
  const [events, silent] = await Promise.all([client.events(), client.follow({ answersPings: false })]);
  await silent.closed();
  assert.ok(silent.all("ping").length <= 2);
  await Promise.all([stream.frame("ping", 3), events.frame("ping", 3)]);
});

test("server-sent events carry the same frames as the socket", async (t) => {
  const { client, stream, mock } = await stage(t);
  const events = await client.events();
  mock.reply({ text: ["line one\r\n", "\ndata: not a frame\n\n", "café 東京 🧵"], bytewise: true });
  const sent = await client.submit("hi");
  await Promise.all([stream.settled(sent), events.settled(sent)]);
  assert.equal(events.messages[1].content, "line one\r\n\ndata: not a frame\n\ncafé 東京 🧵");
  assert.deepEqual(events.frames.slice(1), stream.frames.slice(1));
  assert.equal(events.headers.get("content-type"), "text/event-stream");
  assert.equal(events.headers.get("x-accel-buffering"), "no");
});

test("a request for the socket that lost its upgrade names the proxy", async (t) => {
  const { client } = await stage(t);
  assertRefused(await client.request("GET", "/ws"), 400, "UPGRADE_REQUIRED", /proxy/);
});

test("a reader that has stalled holds up nobody, and is told to hydrate again", async (t) => {
  const config = "heartbeat_seconds = 300\n[limits]\nmessages_per_minute = 1000";
  const { client, stream } = await stage(t, { config });
  const stalled = await client.follow();
  stalled.socket.pause();
  // Each patch sends the whole context, so these fill the kernel's buffers and then the relay's backlog.
  await client.command("context.patch", { patch: { filler: "x".repeat(60_000) } });
  const total = 480;
  for (let count = 1; count <= total; count++) await client.command("context.patch", { patch: { count } });
  await until(() => stream.context?.count === total);
  assert.equal(stream.events("context.set").length, total + 1);

  stalled.socket.resume();
  assert.equal(await stalled.closed(), 1013);
  assert.equal(stalled.frames.at(-1).error.code, "hydration_buffer_overflow");
  const counts = stalled.events("context.set").map(({ context }) => context.count ?? 0);
  assert.deepEqual(counts, [...counts.keys()]);
  assert.equal((await client.follow()).context.count, total);
});
