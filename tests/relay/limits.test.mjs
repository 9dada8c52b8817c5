import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient, createVisitor } from "../support/client.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, stage } from "./stage.mjs";

function assertRateLimited(response) {
  assertRefused(response, 429, "RATE_LIMITED", /try again/);
  const wait = Number(response.headers.get("retry-after"));
  assert.ok(wait >= 1 && wait <= 61 && response.body.retryable);
}

test("messages are limited for each visitor across sessions, but repeats and Stop are not", async (t) => {
  const { client, relay } = await stage(t, { config: "[limits]\nmessages_per_minute = 2" });
  for (const id of ["m1", "m1", "m1", "m2"]) await client.submit("hi", id);
  assertRateLimited(await client.post("chat.submit", { text: "hi" }));
  assertRateLimited(await client.post("chat.retry"));
  assertRateLimited(await client.with({ sessionId: "s2" }).post("chat.submit", { text: "hi" }));
  await client.submit("hi", "m2");
  await client.command("chat.stop");
  await (await createVisitor(t, relay)).submit("hi");
});

test("both rates are limited with no config", async (t) => {
  const relay = await startRelay(t);
  const visitor = await createVisitor(t, relay);
  const accepted = async (send) =>
    (await Promise.all(Array.from({ length: 45 }, send))).filter(({ status }) => status !== 429).length;
  const messages = await accepted(() => visitor.post("chat.submit", { text: "hi" }));
  const visitors = await accepted(() => createClient(t, relay).request("POST", "/visitors"));
  // The allowance refills while the requests are on their way.
  assert.ok(messages >= 20 && messages < 45, `${messages} messages`);
  assert.ok(visitors >= 29 && visitors < 45, `${visitors} visitors`);
});

test("new visitors are limited for each address, whatever it claims, but renewals are not", async (t) => {
  const relay = await startRelay(t, { config: "[limits]\nvisitors_per_minute = 1" });
  const visitor = await createVisitor(t, relay);
  const forwarded = createClient(t, relay, { headers: { "x-forwarded-for": "203.0.113.7" } });
  assertRateLimited(await forwarded.request("POST", "/visitors"));
  assert.equal((await visitor.request("POST", "/visitors")).status, 200);
});

test("behind a trusted proxy the address is the one that it forwards, or its IPv6 network", async (t) => {
  const config = 'trusted_proxies = ["127.0.0.0/8"]\n[limits]\nvisitors_per_minute = 1';
  const relay = await startRelay(t, { config });
  for (const [forwarded, status] of [
    ["203.0.113.7", 200],
    ["203.0.113.8", 200],
    ["203.0.113.9, 203.0.113.7", 429],
    ["2001:db8::1", 200],
    ["2001:db8::2", 429],
  ]) {
    const client = createClient(t, relay, { headers: { "x-forwarded-for": forwarded } });
    assert.equal((await client.request("POST", "/visitors")).status, status, forwarded);
  }
});

test("streams are counted for each address, and one that closes frees its place", async (t) => {
  const { client, stream } = await stage(t, { config: "[limits]\nsockets_per_address = 2" });
  const events = await client.events();
  await assert.rejects(client.socket(), { code: "RATE_LIMITED" });
  await assert.rejects(client.events(), { code: "RATE_LIMITED" });
  for (const open of [events, stream]) {
    open.close();
    await until(() => client.socket().catch(() => false));
  }
});

test("text, context and declarations each have a size limit, which the refusal names", async (t) => {
  const { client, stream } = await stage(t);
  const large = (kilobytes) => "x".repeat(kilobytes * 1024);
  const refused = async (name, payload, cause) =>
    assertRefused(await client.post(name, payload), 413, "TOO_LARGE", cause);
  await refused("chat.submit", { text: "x".repeat(32_001) }, /32000 characters/);
  await refused("chat.submit", { text: "hi", context: { a: large(64) } }, /65536 bytes/);
  await client.command("context.patch", { patch: { a: large(40) } });
  await refused("context.patch", { patch: { b: large(40) } }, /65536 bytes/);
  await refused(
    "session.capabilities",
    { tools: [{ name: "a", input: { title: large(256) } }] },
    /262144 bytes/,
  );
  await stream.settled(await client.submit("🧵".repeat(32_000)));
  assert.deepEqual([stream.messages[1].content, Object.keys(stream.context)], ["OK", ["a"]]);
});

test("the deepest context that is accepted can be stored, read back and sent to the model", async (t) => {
  const { client, ask, stream, crash } = await stage(t);
  const nested = (depth) => (depth ? { a: nested(depth - 1) } : 1);
  assertRefused(await client.post("context.patch", { patch: nested(63) }), 400, "BAD_JSON", /64 levels/);
  await client.command("context.patch", { patch: nested(62) });
  await ask("hi");
  assert.equal(stream.run.status, "idle");
  assert.deepEqual((await crash()).context, nested(62));
});

test("only so many messages may wait for an answer", async (t) => {
  const { client, mock } = await stage(t, { config: "[limits]\nmessages_per_minute = 1000" });
  mock.reply({ text: "…", holdAfter: 0 });
  await Promise.all(Array.from({ length: 51 }, () => client.submit("hi")));
  assertRateLimited(await client.post("chat.submit", { text: "hi" }));
});
