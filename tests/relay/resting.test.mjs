// A conversation that pages only follow is not in memory, and they cannot tell.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startPostgres, withoutPostgres } from "../support/postgres.mjs";
import { until } from "../support/until.mjs";
import { calling, HOST_AUTH, secondRelay, staff, stage } from "./stage.mjs";

const CONFIG = `${HOST_AUTH}[metrics]\nkey_env = "STAFF_KEY"\n`;

const rests = (t, relay) =>
  until(async () =>
    /^chat_resting_sessions 1$/m.test((await staff(t, relay).request("GET", "/metrics")).body),
  );

/** The page has come back to its conversation after a restart. */
async function resting(t, options, ...replies) {
  const set = await stage(t, { config: CONFIG, ...options });
  await set.ask("hi", ...replies);
  const stream = await set.crash();
  await rests(t, set.relay);
  return { ...set, stream };
}

test("the next message has its history, arrives as events, and a repeated one has no effect", async (t) => {
  const { client, stream, mock } = await resting(t, {}, { text: "Hello" });
  await client.submit("hi", stream.messages[0].id);
  await stream.settled(await client.submit("more"));
  assert.deepEqual(stream.transcript, ["user: hi", "assistant: Hello", "user: more", "assistant: OK"]);
  assert.deepEqual([mock.requests.length, mock.requests[1].turns.length], [2, 3]);
  assert.equal(stream.all("snapshot").length, 1);
  assert.deepEqual(stream.entities, (await client.follow()).entities);
});

test("a page that leaves and comes back has it kept in memory, not read each time", async (t) => {
  const { relay, stream } = await resting(t);
  stream.send({ unsubscribe: { sessionId: "s1" } });
  await stream.frame("unsubscribed");
  stream.send({ subscribe: { sessionId: "s1" } });
  await stream.frame("subscribed", 1);
  const { body } = await staff(t, relay).request("GET", "/metrics");
  assert.match(body, /^chat_sessions 1$/m);
  assert.match(body, /^chat_resting_sessions 0$/m);
});

test("an approval that waits can still be given", async (t) => {
  const { relay, mock, client, hooks, ...set } = await stage(t, { config: CONFIG, tools: { refund: {} } });
  mock.reply(calling("refund"));
  await client.submit("Refund it");
  const { id } = await until(() => set.stream.calls[0]);
  const stream = await set.crash();
  await rests(t, relay);
  await stream.settled(await client.command("tool.approval", { id, approved: true }));
  assert.deepEqual([hooks.requests.length, stream.transcript.at(-1)], [1, "assistant: OK"]);
});

test("erasing it empties the page, which can start again", async (t) => {
  const { client, stream } = await resting(t);
  await client.erase();
  await until(() => stream.messages.length === 0);
  await stream.settled(await client.submit("anew"));
  assert.deepEqual(stream.transcript, ["user: anew", "assistant: OK"]);
});

test("a guest who signs in takes it along, and the guest's stream ends", async (t) => {
  const { client, stream, user } = await resting(t);
  await user("u1").request("POST", "/visitors/claim", { token: client.token });
  await stream.closed();
  assert.deepEqual((await user("u1").follow()).transcript, ["user: hi", "assistant: OK"]);
  assert.deepEqual((await client.snapshot()).entities, []);
});

test("what another relay adds arrives as events", { skip: withoutPostgres }, async (t) => {
  const config = `database = "${(await startPostgres(t)).url()}"\n${CONFIG}`;
  const set = await resting(t, { config });
  const far = set.client.with({}, await secondRelay(t, set));
  await set.stream.settled(await far.submit("more"));
  assert.deepEqual(set.stream.transcript, ["user: hi", "assistant: OK", "user: more", "assistant: OK"]);
  assert.equal(set.stream.all("snapshot").length, 1);
  assert.deepEqual(set.stream.entities, (await far.follow()).entities);
});
