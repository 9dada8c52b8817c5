import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { assertRefused, HOOK_SECRET, HOST_AUTH, OPERATOR, staff, stage, startHooks } from "./stage.mjs";

/** `statuses` are the help desk's first answers. After them it acknowledges. */
async function withDesk(t, { statuses = [], config = "" } = {}) {
  const run = (_, response) => void response.writeHead(statuses.shift() ?? 204).end();
  const desk = await startHooks(t, { desk: { run } });
  const handoff = `[handoff]\nurl = "${desk.origin}/desk"\nsecret_env = "HOOK_SECRET"\n`;
  const staged = await stage(t, { config: HOST_AUTH + OPERATOR + handoff + config });
  return { ...staged, desk, operator: staff(t, staged.relay) };
}

const pathOf = ({ app, principal, sessionId }) =>
  `/operator/sessions/${[app, principal, sessionId].map(encodeURIComponent).join("/")}`;

test("a person is called with the transcript, answers in place of the model, and hands back", async (t) => {
  const { client, stream, mock, ask, desk, operator, lastTurn } = await withDesk(t);
  await ask("my boots leak");
  await client.command("handoff.request", { reason: "refund" });
  const { body, raw, headers } = await desk.request();
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${raw}`;
  const signature = createHmac("sha256", HOOK_SECRET).update(signed).digest("base64");
  assert.equal(headers["webhook-signature"], `v1,${signature}`);
  assert.deepEqual([body.type, body.reason, body.truncated], ["handoff.requested", "refund", false]);
  assert.deepEqual(
    body.transcript.map(({ content }) => content),
    ["my boots leak", "OK"],
  );
  await until(() => stream.run.handoff === "requested");

  await client.submit("order 1042");
  assert.equal((await desk.request(1)).body.message.content, "order 1042");
  const waiting = async () => (await operator.request("GET", "/operator/handoffs")).body.sessions;
  assert.deepEqual((await waiting()).map(pathOf), [pathOf(body)]);
  assert.match(JSON.stringify((await operator.request("GET", pathOf(body))).body), /order 1042/);
  for (const _ of ["sent", "sent again"]) {
    const reply = await operator.request("POST", `${pathOf(body)}/messages`, { id: "r1", text: "Refunded." });
    assert.equal(reply.status, 204);
  }
  await until(() => stream.run.handoff === "joined");
  assert.equal(mock.requests.length, 1);

  assert.equal((await operator.request("POST", `${pathOf(body)}/release`)).status, 204);
  assert.deepEqual(await waiting(), []);
  await ask("what did they say?");
  assert.match(lastTurn().text, /order 1042.*human operator.*Refunded\./s);
  assert.deepEqual(stream.transcript.slice(2), [
    "user: order 1042",
    "operator: Refunded.",
    "user: what did they say?",
    "assistant: OK",
  ]);
});

test("the webhook is repeated under one id until it is acknowledged, also after a crash", async (t) => {
  const { client, desk, crash, relay, mock } = await withDesk(t, { statuses: [500, 302] });
  await client.command("handoff.request");
  await client.command("handoff.request");
  await until(() => relay.log.includes("did not acknowledge"));
  const stream = await crash();
  await until(() => desk.requests[2], 60_000);
  assert.equal(new Set(desk.requests.map(({ headers, raw }) => headers["webhook-id"] + raw)).size, 1);
  await client.submit("anyone?");
  assert.equal((await desk.request(3)).body.type, "handoff.message");
  assert.deepEqual([stream.run.handoff, mock.requests], ["requested", []]);
});

test("a handoff ends the running answer, and queued messages go to the person", async (t) => {
  const { client, stream, mock, desk } = await withDesk(t);
  const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  await client.submit("one");
  await client.submit("two");
  await until(() => stream.messages[1]);
  await client.command("handoff.request");
  assert.equal(await reply.closed, true);
  await desk.request(1);
  assert.deepEqual((await client.snapshot()).transcript, [
    "user: one",
    "assistant (stopped): Hel",
    "user: two",
  ]);
  assert.ok(desk.requests.some(({ body }) => body.message?.content === "two"));
});

test("requests for a person count as messages", async (t) => {
  const { client } = await withDesk(t, { config: "[limits]\nmessages_per_minute = 1" });
  await client.command("handoff.request");
  assertRefused(await client.with({ sessionId: "s2" }).post("handoff.request"), 429, "RATE_LIMITED");
});

test("with no operator set up the request fails, and the model goes on", async (t) => {
  const { client, stream, ask, relay } = await stage(t);
  await client.command("handoff.request");
  await ask("hi");
  assert.deepEqual(
    [stream.calls[0].result.error.code, stream.transcript[1]],
    ["SERVER_UNAVAILABLE", "assistant: OK"],
  );
  assertRefused(await staff(t, relay).request("GET", "/operator/handoffs"), 404, "NOT_FOUND", /key_env/);
});

test("operator routes take only the key, name bad input, and reach ids with any characters", async (t) => {
  const { relay, client, operator, user } = await withDesk(t);
  const key = { app: "default", principal: "user:auth0|a/b é", sessionId: "s/1?%" };
  await user("auth0|a/b é", {}, { sessionId: key.sessionId }).command("handoff.request");
  const post = (client, target, body) => client.request("POST", `${pathOf(target)}/messages`, body);
  for (const token of ["", "wrong", client.token]) {
    assertRefused(await post(staff(t, relay, token), key, { text: "Hi" }), 401, "UNAUTHORIZED");
  }
  assertRefused(await post(operator, key, {}), 400, "INVALID_COMMAND", /`text`/);
  assertRefused(await post(operator, { ...key, sessionId: "none" }, { text: "Hi" }), 404, "NOT_FOUND");
  assertRefused(await operator.request("DELETE", "/operator/principals/u1"), 400, "INVALID_COMMAND", /user:/);
  assert.equal((await post(operator, key, { text: "Hi" })).status, 204);
});
