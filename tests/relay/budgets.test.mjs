import assert from "node:assert/strict";
import { test } from "node:test";
import { createVisitor } from "../support/client.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, calling, HOST_AUTH, hang, READ_ONLY, reconfigure, stage } from "./stage.mjs";

const DAY_MS = 24 * 3600 * 1000;
const limited = (t, limits, options) => stage(t, { config: `${HOST_AUTH}[limits]\n${limits}`, ...options });
const costing = (tokens) => ({ text: "OK", usage: { input: tokens - 10, output: 10 } });
const send = (client) => client.post("chat.submit", { text: "hi" });

// Budgets start afresh at midnight UTC, so no test may run across it.
test.beforeEach(() => until(() => DAY_MS - (Date.now() % DAY_MS) > 60_000, 70_000));

test("a visitor's budget counts reported usage, outlasts a crash and an erasure, and says when it ends", async (t) => {
  const { ask, client, crash, relay, mock } = await limited(t, "model_tokens_per_visitor_per_day = 1000");
  await ask("one", costing(999));
  await ask("two", costing(11));
  await crash();
  await client.request("DELETE", "/me");
  const refused = await send(client.with({ sessionId: "s2" }));
  assertRefused(refused, 429, "RATE_LIMITED", /today's limit.*try again in \d+ (hours|minutes|seconds)/);
  const untilMidnight = (DAY_MS - (Date.now() % DAY_MS)) / 1000;
  assert.ok(Math.abs(refused.headers.get("retry-after") - untilMidnight) < 30);
  assert.equal(mock.requests.length, 2);
  await (await createVisitor(t, relay)).submit("hi");
});

test("the total budget stops everyone, until the config raises it", async (t) => {
  const { ask, relay, user } = await limited(t, "model_tokens_per_day = 1000");
  await ask("one", costing(1000));
  assertRefused(await send(user("u1")), 429, "RATE_LIMITED", /assistant has reached its limit/);
  await reconfigure(relay, (text) => text.replace("per_day = 1000", "per_day = 2000"));
  await user("u1").submit("hi");
});

test("new visitor tokens do not get round an address's budget, which spares signed-in users", async (t) => {
  const { ask, relay, user } = await limited(t, "model_tokens_per_address_per_day = 1000");
  await ask("one", costing(1000));
  assertRefused(await send(await createVisitor(t, relay)), 429, "RATE_LIMITED");
  await user("u1").submit("hi");
});

test("a run ends when its own steps have spent the budget", async (t) => {
  const tools = { look: { keys: READ_ONLY } };
  const { ask, stream, mock } = await limited(t, "model_tokens_per_visitor_per_day = 1000", { tools });
  await ask("hi", { ...calling("look"), usage: { input: 1000 } });
  assert.deepEqual([stream.run.error.code, mock.requests.length], ["BUDGET_SPENT", 1]);
});

test("a stopped answer counts, with its prompt and its output so far", async (t) => {
  const limits = "model_tokens_per_visitor_per_day = 1000\nmessages_per_minute = 10000";
  const { client, stream, mock } = await limited(t, limits);
  mock.reply({ text: ["word ".repeat(500), "more"], holdAfter: 1 });
  await client.submit("word ".repeat(500));
  await until(() => stream.messages[1]);
  await stream.settled(await client.command("chat.stop"));
  // A retry of another run starts nothing, so asking costs nothing.
  const { body } = await until(async () => {
    const response = await client.post("chat.retry", { runId: "none" });
    return response.status === 429 && response;
  });
  assert.match(body.message, /today's limit/);
});

test("a request that the provider refused costs nothing", async (t) => {
  const { ask, stream } = await limited(t, "model_tokens_per_visitor_per_day = 100");
  await ask("word ".repeat(500), { status: 400 });
  await ask("hi");
  assert.equal(stream.transcript.at(-1), "assistant: OK");
});

test("requests that start together cannot all pass a budget that the first of them spends", async (t) => {
  const tools = { look: { keys: READ_ONLY, run: hang } };
  const model = { fallback: () => ({ text: "OK", holdAfter: 0 }) };
  const { mock, hooks, user } = await limited(t, "model_tokens_per_day = 1000", { tools, model });
  const streams = [];
  for (let index = 0; index < 30; index++) {
    mock.reply({ ...calling("look"), usage: { input: 1, output: 1 } });
    streams.push(await user(`u${index}`).follow());
    await user(`u${index}`).submit("hi");
    await hooks.request(index);
  }
  for (const { response } of hooks.requests) response.end(JSON.stringify("word ".repeat(1000)));
  const refused = () => streams.filter(({ run }) => run.error?.code === "BUDGET_SPENT").length;
  await until(() => refused() + mock.requests.length === 60);
  assert.equal(refused(), 29);
});

for (const [fault, reply, profile] of [
  ["times out", { text: "OK", holdAfter: 0 }, "first_token_timeout_seconds = 1"],
  ["is filtered", { raw: 'data: {"choices":[{"index":0,"delta":{},"finish_reason":"content_filter"}]}\n\n' }],
]) {
  test(`a request that ${fault} before any output still counts`, async (t) => {
    const { ask, client } = await limited(t, "model_tokens_per_visitor_per_day = 100", { profile });
    await ask("word ".repeat(500), reply);
    assertRefused(await send(client), 429, "RATE_LIMITED", /today's limit/);
  });
}

test("one visitor cannot take all the runs, and a place is free again when its answer ends", async (t) => {
  const { client, stream, mock, user } = await limited(t, "concurrent_runs = 2");
  const replies = [0, 1].map(() => mock.reply({ text: "OK", holdAfter: 0 }));
  const sent = await client.submit("one");
  await replies[0].held;
  assertRefused(await send(client.with({ sessionId: "s2" })), 429, "RATE_LIMITED", /other chats/);
  await user("u1").submit("two");
  const refused = await send(user("u2"));
  assertRefused(refused, 429, "RATE_LIMITED", /very busy.*try again/);
  assert.ok(refused.headers.get("retry-after") > 0);
  replies[0].release();
  await stream.settled(sent);
  await user("u2").submit("three");
});

test("a run that goes on after an approval waits for a place", async (t) => {
  const config = `${HOST_AUTH}[limits]\nconcurrent_runs_per_visitor = 1`;
  const { client, stream, mock, hooks, user } = await stage(t, { config, tools: { pay: {} } });
  mock.reply(calling("pay"));
  const sent = await client.submit("buy it");
  const { id } = await until(() => stream.calls[0]);
  const other = mock.reply({ text: "OK", holdAfter: 0 });
  await client.with({ sessionId: "s2" }).submit("meanwhile");
  await other.held;
  await client.command("tool.approval", { id, approved: true });
  const bystander = await user("u1").follow();
  await bystander.settled(await user("u1").submit("hi"));
  assert.equal(hooks.requests.length, 0);
  other.release();
  await stream.settled(sent);
  assert.deepEqual([hooks.requests.length, stream.run.status], [1, "idle"]);
});

test("a page that sends megabytes is slowed down, but can still stop, and others go on", async (t) => {
  const { client, user } = await limited(t, "");
  const large = () => client.post("chat.stop", { padding: "x".repeat(1_000_000) });
  assertRefused(
    await until(() => large().then((response) => response.status !== 202 && response)),
    429,
    "RATE_LIMITED",
    /too much data/,
  );
  await client.command("chat.stop");
  await user("u1").submit("word ".repeat(2000));
});
