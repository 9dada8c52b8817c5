import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { assertRefused, stage } from "./stage.mjs";

const HELD = { text: ["Hel", "lo"], holdAfter: 1 };

test("an answer streams after its reasoning, and the run goes from thinking to idle", async (t) => {
  const { client, stream, mock } = await stage(t, { profile: 'system_prompt = "Be brief."' });
  const reply = mock.reply({ reasoning: "Hmm.", text: ["Hel", "lo"], holdAfter: 2 });
  const sent = await client.submit("hi", "first");
  await until(() => stream.messages[2]);
  assert.deepEqual(stream.transcript, ["user: hi", "reasoning: Hmm.", "assistant (streaming): Hel"]);
  reply.release();
  await stream.settled(sent);
  assert.equal(stream.transcript[2], "assistant: Hello");
  assert.deepEqual([sent.id, stream.messages[0].id], ["first", "first"]);
  assert.deepEqual(
    stream.events("status.set").map((run) => run.status),
    ["thinking", "streaming", "idle"],
  );
  assert.equal(mock.requests[0].system.includes("Be brief."), true);
  assert.deepEqual(mock.requests[0].tools, []);
});

test("a command id takes effect once, sent together or after a crash", async (t) => {
  const { client, stream, mock, crash } = await stage(t);
  const [sent] = await Promise.all(Array.from({ length: 5 }, () => client.submit("hi", "once")));
  await until(() => stream.run?.status === "idle");
  const after = await crash();
  await client.submit("hi", sent.id);
  assert.equal((await client.snapshot()).ordinal, after.ordinal);
  assert.deepEqual(after.transcript, ["user: hi", "assistant: OK"]);
  assert.equal(mock.requests.length, 1);
});

test("messages sent during a run wait, and are answered in order", async (t) => {
  const { client, stream, mock } = await stage(t);
  const reply = mock.reply(HELD);
  await client.submit("one");
  await client.submit("two", "m2");
  const last = await client.submit("three", "m3");
  assert.deepEqual((await client.snapshot()).run.queued, [
    { id: "m2", text: "two" },
    { id: "m3", text: "three" },
  ]);
  reply.release();
  await stream.settled(last);
  assert.deepEqual(
    stream.messages.map((message) => message.content),
    ["one", "Hello", "two", "OK", "three", "OK"],
  );
  assert.deepEqual(stream.run.queued, []);
  assert.deepEqual(
    mock.requests[1].turns.map((turn) => turn.text),
    ["one", "Hello", "two"],
  );
});

test("leaving cancels nothing, and Stop from another tab closes the provider's connection", async (t) => {
  const { client, stream, mock } = await stage(t);
  const reply = mock.reply(HELD);
  await client.submit("hi");
  await until(() => stream.messages[1]);
  stream.close();
  const tab = client.with({ clientId: "page-2" });
  const second = await tab.follow();
  assert.equal(second.transcript[1], "assistant (streaming): Hel");
  await second.settled(await tab.command("chat.stop", { runId: second.run.runId }));
  assert.equal(await reply.closed, true);
  assert.equal(second.transcript[1], "assistant (stopped): Hel");
  assert.equal(second.run.status, "idle");

  await second.settled(await tab.submit("go on"));
  assert.deepEqual(
    mock.requests[1].turns.map((turn) => turn.text),
    ["hi", "Hel", "go on"],
  );
});

test("a late Stop for an older run is ignored", async (t) => {
  const { client, stream, mock, ask } = await stage(t);
  await ask("one");
  const { runId } = stream.run;
  const reply = mock.reply(HELD);
  const sent = await client.submit("two");
  await client.command("chat.stop", { runId });
  reply.release();
  await stream.settled(sent);
  assert.equal(stream.transcript.at(-1), "assistant: Hello");
});

test("Stop before the first word leaves a history that the model accepts", async (t) => {
  const { client, stream, mock, ask, lastTurn } = await stage(t, { wire: "anthropic" });
  const reply = mock.reply({ text: "never", holdAfter: 0 });
  await client.submit("one");
  await reply.held;
  await stream.settled(await client.command("chat.stop"));
  await ask("two");
  assert.deepEqual(stream.transcript, ["user: one", "user: two", "assistant: OK"]);
  assert.match(lastTurn().text, /one.*two/s);
});

test("a broken answer stays, marked as failed, and Retry asks the same question once", async (t) => {
  const { client, stream, mock, ask } = await stage(t);
  await ask("hi", { text: ["Par", "tial"], end: "close" });
  const { status, runId, error } = stream.run;
  assert.deepEqual([status, error.code, error.retryable], ["error", "MODEL_INTERRUPTED", true]);
  assert.equal(stream.events("error")[0].code, "MODEL_INTERRUPTED");

  await stream.settled(await client.command("chat.retry", { runId }));
  await client.command("chat.retry", { runId });
  await client.command("chat.retry");
  const { transcript, run } = await client.snapshot();
  assert.deepEqual(transcript, ["user: hi", "assistant (failed): Partial", "assistant: OK"]);
  assert.deepEqual([run.status, run.error], ["idle", undefined]);
  assert.deepEqual(mock.requests[1].turns, mock.requests[0].turns);
});

test("an answer that the output limit cut is marked as stopped, and can be retried or followed up", async (t) => {
  const { client, stream, mock, ask } = await stage(t);
  await ask("hi", { text: "Once upon", truncated: true });
  assert.deepEqual([stream.transcript[1], stream.run.status], ["assistant (stopped): Once upon", "idle"]);
  mock.reply({ text: "Twice upon", truncated: true });
  await stream.settled(await client.command("chat.retry"));
  assert.deepEqual(mock.requests[1].turns, mock.requests[0].turns);
  await ask("go on");
  assert.deepEqual(
    mock.requests[2].turns.map(({ text }) => text),
    ["hi", "Twice upon", "go on"],
  );
  assert.equal(stream.transcript.at(-1), "assistant: OK");
});

test("an empty reply fails the run visibly, and the next message works", async (t) => {
  const { stream, ask } = await stage(t);
  await ask("hi", {});
  assert.equal(stream.run.error.code, "EMPTY_REPLY");
  await ask("again");
  assert.equal(stream.transcript.at(-1), "assistant: OK");
});

test("the model gets the patched context, with the message's own on top", async (t) => {
  const { client, stream, lastTurn } = await stage(t);
  await client.command("context.patch", { patch: { page: "/boots", cart: { items: 1, coupon: "OLD" } } });
  await client.command("context.patch", { patch: { cart: { items: 2, coupon: null } } });
  await stream.settled(await client.command("chat.submit", { text: "hi", context: { page: "/tents" } }));
  const [, context] = /<page_context>.*?(\{.*\})\s*<\/page_context>/s.exec(lastTurn().text);
  assert.deepEqual(JSON.parse(context), { page: "/tents", cart: { items: 2 } });
  assert.deepEqual(stream.context, { page: "/boots", cart: { items: 2 } });
});

test("half a surrogate pair and a NUL block nothing, also after a restart", async (t) => {
  const { client, stream, lastTurn, crash } = await stage(t);
  await client.command("context.patch", { patch: { "\udc00": "\ud83e" } });
  await stream.settled(await client.submit("cut \ud83e, whole 🧵, nul \0, spelled \\ud83e"));
  const mended = "cut \ufffd, whole 🧵, nul \0, spelled \\ud83e";
  assert.ok(lastTurn().text.includes(mended));
  const after = await crash();
  assert.equal(after.messages[0].content, mended);
  assert.deepEqual(after.context, { "\ufffd": "\ufffd" });
});

test("a bad request gets a typed error and changes nothing, and the conversation goes on", async (t) => {
  const { client, stream, ask } = await stage(t);
  await ask("before");
  const raw = (body) => client.request("POST", "/commands", body);
  const submit = { id: "c", name: "chat.submit", sessionId: "s1", payload: { text: "hi" } };
  const nested = (depth) => `{"payload":${"[".repeat(depth)}${"]".repeat(depth)}}`;

  for (const body of ["", "{", "<html>", Buffer.from([0x22, 0xff, 0x22]), nested(65), nested(100_000)]) {
    assertRefused(await raw(body), 400, "BAD_JSON");
  }
  assertRefused(await raw([]), 400, "INVALID_COMMAND");
  assertRefused(await raw({ ...submit, id: undefined }), 400, "INVALID_COMMAND", /`id`/);
  assertRefused(await raw({ ...submit, sessionId: "x".repeat(201) }), 400, "INVALID_COMMAND", /sessionId/);
  assertRefused(
    await raw({ ...submit, payload: { text: 7 } }),
    400,
    "INVALID_COMMAND",
    /text must be a string/,
  );
  assertRefused(await raw({ ...submit, payload: { text: " \n" } }), 400, "INVALID_COMMAND", /empty/);
  assertRefused(await client.post("context.patch", { patch: [] }), 400, "INVALID_COMMAND", /object/);
  assertRefused(await client.post("chat.dance"), 400, "UNKNOWN_COMMAND", /chat\.dance/);
  assertRefused(await client.post("tool.result", { id: "none", ok: true }), 404, "NOT_FOUND");
  assertRefused(await client.post("chat.stop", {}, stream.messages[1].id), 409, "CONFLICT");
  assertRefused(await raw({ ...submit, filler: "x".repeat(3 << 20) }), 413, "TOO_LARGE");
  assertRefused(await client.with({ token: "nonsense" }).post("chat.stop"), 401, "UNAUTHORIZED");
  assertRefused(await client.request("GET", "/nowhere"), 404, "NOT_FOUND");
  assertRefused(await client.request("GET", "/commands"), 405, "METHOD_NOT_ALLOWED");
  assert.equal((await client.snapshot()).ordinal, stream.ordinal);

  await stream.settled((await raw(`\ufeff${JSON.stringify(submit)}`)).body);
  assert.deepEqual(stream.transcript.slice(2), ["user: hi", "assistant: OK"]);
});

test("conversations are listed latest first, each under its first words", async (t) => {
  const { client, ask } = await stage(t);
  await ask("  Which\ntent?");
  const other = client.with({ sessionId: "s2" });
  await (await other.follow()).settled(await other.submit("🧵".repeat(100)));
  const listed = async () => (await client.sessions()).map(({ id, title }) => [id, title]);
  const titles = [
    ["s2", `${"🧵".repeat(60)}…`],
    ["s1", "Which tent?"],
  ];
  assert.deepEqual(await listed(), titles);
  await ask("And a stove?");
  assert.deepEqual(await listed(), titles.toReversed());
});

test("erasing mid-answer stops the model, resets every tab and leaves a session that works", async (t) => {
  const { client, stream, mock, ask } = await stage(t);
  const reply = mock.reply(HELD);
  await client.submit("secret");
  await until(() => stream.messages[1]);
  assert.equal((await client.erase()).status, 204);
  assert.equal(await reply.closed, true);
  await stream.frame("snapshot", 1);
  assert.deepEqual([stream.entities, await client.sessions()], [[], []]);
  await ask("fresh");
  assert.deepEqual(stream.transcript, ["user: fresh", "assistant: OK"]);
  assert.equal(mock.requests[1].turns.length, 1);
});
