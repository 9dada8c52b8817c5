import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { assertRefused, calling, OPERATOR, READ_ONLY, STAFF_KEY, stage } from "./stage.mjs";

async function converse(t, options) {
  const set = await stage(t, options);
  const { client, stream, mock } = set;
  return {
    ...set,
    async run(name, payload, ...replies) {
      for (const reply of replies) mock.reply(reply);
      const accepted = await client.command(name, payload);
      await stream.settled(accepted);
      assert.deepEqual(mock.refusals, []);
      return accepted.id;
    },
    async select(messageId, version) {
      await client.command("chat.select", { messageId, ...version });
      return (await client.snapshot()).transcript;
    },
    history: () => mock.requests.at(-1).turns.map(({ text }) => text),
  };
}

test("an edit starts a branch, and the model's history follows the one that is shown", async (t) => {
  const { run, select, history, stream, client } = await converse(t);
  await run("chat.submit", { text: "one" }, { text: "1" });
  const two = await run("chat.submit", { text: "two" }, { text: "2" });
  await run("chat.submit", { text: "three" }, { text: "3" });

  const edit = await run("chat.submit", { text: "deux", replaces: two }, { text: "II" });
  assert.deepEqual(history(), ["one", "1", "deux"]);
  assert.deepEqual(stream.transcript, ["user: one", "assistant: 1", "user: deux", "assistant: II"]);
  assert.deepEqual(stream.messages[2].edits, { shown: 2, count: 2 });

  assert.equal((await select(edit, { edit: 1 })).at(-1), "assistant: 3");
  await run("chat.submit", { text: "four" }, { text: "4" });
  assert.deepEqual(history(), ["one", "1", "two", "2", "three", "3", "four"]);
  assert.deepEqual(stream.messages[2].edits, { shown: 1, count: 2 });
  assert.deepEqual(stream.entities, (await client.snapshot()).entities);
});

test("a regenerated answer keeps the old one, whose calls come back with their results", async (t) => {
  const { run, select, stream, mock } = await converse(t, { tools: { look: { keys: READ_ONLY } } });
  const question = await run("chat.submit", { text: "stock?" }, calling("look"), { text: "Plenty" });
  await run("chat.regenerate", { messageId: stream.messages[1].id }, { text: "No idea" });
  assert.equal(mock.requests.at(-1).turns.length, 1);
  assert.deepEqual([stream.transcript, stream.calls], [["user: stock?", "assistant: No idea"], []]);
  assert.deepEqual(stream.messages[0].answers, { shown: 2, count: 2 });

  await select(question, { answer: 1 });
  await run("chat.submit", { text: "sure?" }, { text: "Yes" });
  const [, asked, answered] = mock.requests.at(-1).turns;
  assert.equal(answered.results[0].id, asked.calls[0].id);
  assert.equal(stream.calls[0].result.ok, true);
});

test("forks within forks survive a crash", async (t) => {
  const { run, select, crash, client } = await converse(t);
  const first = await run("chat.submit", { text: "a" }, { text: "a1" });
  await run("chat.regenerate", {}, { text: "a2" });
  const second = await run("chat.submit", { text: "b" }, { text: "b1" });
  await run("chat.submit", { text: "B", replaces: second }, { text: "B1" });
  await run("chat.submit", { text: "A", replaces: first }, { text: "A1" });
  const before = await client.snapshot();

  assert.deepEqual((await crash()).entities, before.entities);
  const texts = async (...choice) => (await select(...choice)).map((line) => line.split(": ")[1]).join(" ");
  assert.equal(await texts(first, { edit: 1 }), "a a2 B B1");
  assert.equal(await texts(second, { edit: 1 }), "a a2 b b1");
  assert.equal(await texts(first, { answer: 1 }), "a a1");
  assert.equal(await texts(first, { answer: 2 }), "a a2 b b1");
});

test("an edit stops the running answer, which stays in its own branch and can be retried there", async (t) => {
  const { run, select, client, stream, mock, history } = await converse(t);
  const slow = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  const { id } = await client.submit("hi");
  await until(() => stream.messages[1]);
  await run("chat.submit", { text: "hey", replaces: id }, { text: "Hey" });
  assert.equal(await slow.closed, true);
  assert.deepEqual(history(), ["hey"]);
  assert.deepEqual(await select(id, { edit: 1 }), ["user: hi", "assistant (stopped): Hel"]);
  await run("chat.retry", {}, { text: "Hello" });
  assert.deepEqual(history(), ["hi"]);
});

test("what cannot be edited, regenerated or selected is refused and changes nothing", async (t) => {
  const { run, client, stream, mock } = await converse(t);
  assertRefused(await client.post("chat.regenerate", {}), 404, "NOT_FOUND");
  const messageId = await run("chat.submit", { text: "hi" }, { text: "Hello" });
  const answer = stream.messages[1].id;
  assertRefused(await client.post("chat.submit", { text: "x", replaces: answer }), 404, "NOT_FOUND");
  assertRefused(await client.post("chat.regenerate", { messageId: "nobody" }), 404, "NOT_FOUND");
  for (const version of [{}, { edit: 2 }, { edit: 1, answer: 1 }])
    assertRefused(
      await client.post("chat.select", { messageId, ...version }),
      400,
      "INVALID_COMMAND",
      /1 to 1/,
    );

  mock.reply({ text: "…", holdAfter: 0 });
  await client.submit("running");
  await client.submit("queued");
  assertRefused(await client.post("chat.regenerate", { messageId }), 409, "CONFLICT", /waiting/);
  assert.deepEqual((await client.snapshot()).transcript, ["user: hi", "assistant: Hello", "user: running"]);
});

test("regenerating counts against the rate of messages", async (t) => {
  const { run, client } = await converse(t, { config: "[limits]\nmessages_per_minute = 1" });
  await run("chat.submit", { text: "hi" });
  assertRefused(await client.post("chat.regenerate", {}), 429, "RATE_LIMITED");
});

test("feedback shows on the message, and reaches the operator's export from any branch", async (t) => {
  const { run, client, stream, relay } = await converse(t, { config: OPERATOR });
  const question = await run("chat.submit", { text: "2+2?" }, { text: "5" });
  const messageId = stream.messages[1].id;
  assertRefused(await client.post("message.rate", { messageId: question, rating: "up" }), 404, "NOT_FOUND");
  assertRefused(
    await client.post("message.rate", { messageId, rating: "down", comment: "x".repeat(2001) }),
    413,
    "TOO_LARGE",
  );
  await client.command("message.rate", { messageId, rating: "up" });
  await client.command("message.rate", { messageId, rating: "none" });
  assert.equal((await client.snapshot()).messages[1].feedback, undefined);
  const feedback = { rating: "down", comment: "It is 4" };
  await client.command("message.rate", { messageId, ...feedback });
  assert.deepEqual((await client.snapshot()).messages[1].feedback, feedback);
  await run("chat.regenerate", {}, { text: "4" });

  const { principal } = (await client.request("GET", "/me")).body;
  const headers = { authorization: `Bearer ${STAFF_KEY}` };
  const response = await fetch(`${relay.origin}/operator/principals/${encodeURIComponent(principal)}`, {
    headers,
  });
  const [session] = (await response.json()).sessions;
  assert.deepEqual(session.feedback, [{ ...feedback, messageId, answer: "5" }]);
  assert.equal(session.otherBranches[0][0].payload.content, "5");
});

test("a title is the first message until it is renamed, and later messages leave it", async (t) => {
  const { run, client, crash } = await converse(t);
  const titles = async () => (await client.sessions()).map(({ title }) => title);
  assertRefused(await client.post("session.rename", { title: "Early" }), 404, "NOT_FOUND");
  await run("chat.submit", { text: "Any boots?" });
  assert.deepEqual(await titles(), ["Any boots?"]);
  for (const title of [" \n", "x".repeat(201)])
    assertRefused(await client.post("session.rename", { title }), 400, "INVALID_COMMAND", /1 to 200/);
  await client.command("session.rename", { title: " Winter\r\nboots " });
  await crash();
  await client.submit("In red?");
  assert.deepEqual(await titles(), ["Winter boots"]);
});
