import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { calling, HOOK_SECRET, HOST_AUTH, hang, READ_ONLY, stage, unreachable } from "./stage.mjs";

function assertSigned({ headers, raw }, key) {
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${raw}`;
  assert.equal(
    headers["webhook-signature"],
    `v1,${createHmac("sha256", key).update(signed).digest("base64")}`,
  );
  assert.ok(Math.abs(headers["webhook-timestamp"] - Date.now() / 1000) < 300);
}

test("a webhook is signed, names the token's user, and has the call's id as its idempotency key", async (t) => {
  const { mock, hooks, user } = await stage(t, { config: HOST_AUTH, tools: { look: { keys: READ_ONLY } } });
  const member = user("u1");
  const stream = await member.follow();
  const context = { principal: "user:admin" };
  mock.reply(calling("look", { q: "café 🧵" }));
  await stream.settled(await member.command("chat.submit", { text: "hi", context }));
  const [request] = hooks.requests;
  const [{ id: callId }] = stream.calls;
  assertSigned(request, HOOK_SECRET);
  assert.equal(request.headers["idempotency-key"], callId);
  assert.match(request.headers["user-agent"], /^chat-relay\//);
  const args = { q: "café 🧵" };
  assert.deepEqual(request.body, {
    args,
    principal: "user:u1",
    app: "default",
    sessionId: "s1",
    callId,
    context,
  });
});

test("the page gets a webhook's output, or with show_output off only its sources and no failure's words", async (t) => {
  const hidden = `${READ_ONLY}show_output = false`;
  const output = {
    margin: "INTERNAL",
    sources: [{ title: "Returns", url: "https://shop.example/r", row: "INTERNAL" }],
  };
  const failing = (error) => ({
    keys: hidden,
    run: (_, response) => void response.writeHead(400).end(JSON.stringify(error)),
  });
  const { client, stream, ask, told } = await stage(t, {
    tools: {
      look: { keys: hidden, run: () => output },
      count: { keys: hidden, run: () => ["INTERNAL"] },
      broken: failing({ message: "INTERNAL" }),
      gone: failing({ code: "SOLD_OUT", message: "None left." }),
      open: { keys: READ_ONLY, run: () => ({ price: 19 }) },
    },
  });
  await ask("hi", { calls: ["look", "count", "broken", "gone", "open"].map((name) => ({ name })) });
  assert.deepEqual([told()[0], told()[1], told()[2].message], [output, ["INTERNAL"], "INTERNAL"]);
  assert.deepEqual(
    stream.calls.map(({ result }) => result.output ?? result.error?.message ?? result.ok),
    [
      { sources: [{ title: "Returns", url: "https://shop.example/r" }] },
      true,
      "The tool failed.",
      "None left.",
      { price: 19 },
    ],
  );
  const { body: exported } = await client.request("GET", "/me");
  assert.doesNotMatch(JSON.stringify([stream.frames, exported]), /INTERNAL/);
});

test("no pattern of a webhook's schema goes unchecked", async (t) => {
  const tool = (pattern) => ({
    keys: `${READ_ONLY}input = { properties = { q = { pattern = '${pattern}' } } }`,
  });
  await assert.rejects(
    stage(t, { tools: { look: tool("a(?!b)") } }),
    /line \d+: tool "look".*cannot check.*a\(\?!b\)/,
  );

  const { ask, told, hooks } = await stage(t, {
    tools: { long: tool("^.{1,1000}$"), costly: tool("1[01]{1000}x") },
  });
  const counting = Array.from({ length: 4000 }, (_, number) => number.toString(2)).join("");
  for (const [name, q, cause] of [
    ["long", "x".repeat(1001), /text that matches/],
    ["costly", counting, /too long to be checked/],
  ]) {
    await ask("hi", calling(name, { q }));
    assert.match(told()[0].message ?? "", cause);
  }
  await ask("hi", calling("long", { q: "é".repeat(1000) }));
  assert.equal(hooks.requests.length, 1);
});

test("a whsec_ secret signs with the bytes that it encodes", async (t) => {
  const key = Buffer.from("00ff10e2a4b6c8d0112233445566778899aabbccddeeff01", "hex");
  const env = { HOOK_SECRET: `whsec_${key.toString("base64")}` };
  const { hooks, ask } = await stage(t, { env, tools: { look: { keys: READ_ONLY } } });
  await ask("hi", calling("look"));
  assertSigned(hooks.requests[0], key);
});

test("a product command's idempotency key differs between users, whatever id their pages choose", async (t) => {
  const { hooks, user } = await stage(t, {
    config: HOST_AUTH,
    profile: 'commands = ["pay"]',
    tools: { pay: {} },
  });
  for (const name of ["u1", "u2"]) await user(name).command("pay", {}, "command-1");
  await hooks.request(1);
  assert.equal(new Set(hooks.requests.map(({ headers }) => headers["idempotency-key"])).size, 2);
});

test("each way that a webhook fails becomes one typed result, and the run goes on", async (t) => {
  const answer = (status, body, headers) => (_, response) =>
    void response.writeHead(status, headers).end(body);
  const cases = {
    empty: [answer(204), undefined],
    bom: [answer(200, '\ufeff{"a":1}\r\n'), undefined],
    refusal: [answer(422, '{"code":"OUT_OF_STOCK","message":"None left."}'), "OUT_OF_STOCK", /None left/],
    crash: [answer(500, '{"message":"at db.js:12"}'), "TOOL_FAILED", /^(?!.*db\.js).*500/],
    gateway: [answer(504, "<html>"), "OUTCOME_UNKNOWN", /may have taken effect/],
    html: [answer(200, "<html>"), "TOOL_FAILED", /JSON/],
    redirect: [answer(307, "", { location: "/empty" }), "TOOL_FAILED", /307/],
    huge: [answer(200, JSON.stringify("x".repeat(2 << 20))), "TOOL_FAILED", /1048576 bytes/],
    deep: [answer(200, "[".repeat(100) + "]".repeat(100)), "TOOL_FAILED", /64 levels/],
    dropped: [(_, response) => void response.destroy(), "OUTCOME_UNKNOWN", /may have taken effect/],
  };
  const tools = Object.fromEntries(
    Object.entries(cases).map(([name, [run]]) => [name, { keys: READ_ONLY, run }]),
  );
  const { stream, hooks, ask, told } = await stage(t, {
    tools: { ...tools, down: { keys: READ_ONLY, url: unreachable } },
  });
  await ask("hi", { calls: [...Object.keys(cases), "down"].map((name) => ({ name })) });
  for (const [index, [name, [, code, cause]]] of Object.entries(cases).entries()) {
    assert.equal(told()[index].code, code, name);
    if (cause) assert.match(told()[index].message, cause);
  }
  assert.equal(told().at(-1).code, "SERVER_UNAVAILABLE");
  assert.deepEqual(
    [hooks.requests.length, stream.transcript[1]],
    [Object.keys(cases).length, "assistant: OK"],
  );
});

test("a webhook that hangs is abandoned at its timeout", async (t) => {
  const pay = { keys: 'approval = "never"\ntimeout_seconds = 1', run: hang };
  const { hooks, ask, told } = await stage(t, { tools: { pay } });
  await ask("hi", calling("pay"));
  assert.equal(told()[0].code, "TIMEOUT");
  assert.match(told()[0].message, /may have taken effect/);
  await until(() => hooks.requests.every((request) => request.aborted));
});
