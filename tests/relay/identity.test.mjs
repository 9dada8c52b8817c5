import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { createClient, createVisitor, hostToken } from "../support/client.mjs";
import { startPostgres, withoutPostgres } from "../support/postgres.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, calling, HOST_AUTH, HOST_SECRET, stage } from "./stage.mjs";

const now = () => Math.floor(Date.now() / 1000);
const decode = (part) => JSON.parse(Buffer.from(part, "base64url"));
const claim = (user, guest) => user.request("POST", "/visitors/claim", { token: guest.token });

test("a visitor token lasts 90 days, survives a restart, and renews for the same visitor", async (t) => {
  const { client, ask, crash } = await stage(t);
  assert.equal(Math.round((decode(client.token.split(".")[1]).exp - now()) / 86_400), 90);
  await ask("hi");
  await crash();
  const { body } = await client.request("POST", "/visitors");
  assert.equal((await client.with({ token: body.token }).snapshot()).messages.length, 2);
});

test("another relay's visitor token is refused, and renewing it gives a new visitor", async (t) => {
  const [first, second] = await Promise.all([startRelay(t), startRelay(t)]);
  const lost = (await createVisitor(t, first)).with({}, second);
  assertRefused(await lost.post("chat.stop"), 401, "UNAUTHORIZED", /signature/);
  const { body } = await lost.request("POST", "/visitors");
  assert.notEqual(decode(body.token.split(".")[1]).sub, decode(lost.token.split(".")[1]).sub);
});

test("a host's secret turns visitors away, those with an earlier token too", async (t) => {
  const relay = await startRelay(t, { env: { HOST_SECRET } });
  const visitor = await createVisitor(t, relay);
  await relay.kill();
  await relay.configure('[auth]\nsecret_env = "HOST_SECRET"');
  await relay.start();
  assertRefused(await visitor.request("POST", "/visitors"), 403, "ANONYMOUS_DISABLED");
  assertRefused(await visitor.post("chat.stop"), 401, "UNAUTHORIZED");
  await visitor.with({ token: hostToken(HOST_SECRET, { sub: "u1" }) }).submit("hi");
});

test("a bad token is refused with its cause on every route, and never read from the URL", async (t) => {
  const { client } = await stage(t, { config: HOST_AUTH });
  const sign = (claims, header) => hostToken(HOST_SECRET, { sub: "u1", ...claims }, header);
  const visitorHeader = decode(client.token.split(".")[0]);
  for (const [token, code, cause] of [
    [undefined, "UNAUTHORIZED", /none was sent/],
    [sign({ exp: now() - 1 }), "TOKEN_EXPIRED", /expired/],
    [sign({ exp: undefined }), "UNAUTHORIZED", /exp/],
    [sign({ nbf: now() + 600 }), "UNAUTHORIZED", /not valid yet/],
    [sign({ sub: undefined }), "UNAUTHORIZED", /sub/],
    [sign({ sub: "" }), "UNAUTHORIZED", /sub/],
    [hostToken("another secret", { sub: "u1" }), "UNAUTHORIZED", /signature/],
    [sign({}, { alg: "none" }).replace(/[^.]+$/, ""), "UNAUTHORIZED", /JWT|algorithm/],
    [sign({}, { alg: "RS256" }), "UNAUTHORIZED", /algorithm/],
    [sign({}, visitorHeader), "UNAUTHORIZED", /signature/],
  ]) {
    const caller = client.with({ token });
    assertRefused(await caller.post("chat.submit", { text: "hi" }), 401, code, cause);
    assertRefused(await caller.request("GET", `/sessions?token=${client.token}`), 401, code);
    assertRefused(await caller.erase(), 401, code);
    await assert.rejects(caller.socket(), { status: 401, code });
    await assert.rejects(caller.events(), { status: 401, code });
  }
});

test("an issuer and an audience in the config are required of a host's tokens", async (t) => {
  const { user } = await stage(t, { config: `${HOST_AUTH}issuer = "shop"\naudience = "chat"` });
  await user(42, { iss: "shop", aud: ["web", "chat"] }).submit("hi");
  for (const claims of [{}, { iss: "shop" }, { iss: "blog", aud: "chat" }, { iss: "shop", aud: "web" }]) {
    assertRefused(await user("u1", claims).post("chat.stop"), 401, "UNAUTHORIZED", /iss|aud/);
  }
});

test("both kinds of stream close when their token expires, and not before", async (t) => {
  const { user } = await stage(t, { config: HOST_AUTH });
  const exp = now() + 4;
  const brief = user("u1", { exp });
  const streams = [brief.follow(), brief.events(), user("u1", { exp: 9e11 }).follow()];
  const [socket, events, lasting] = await Promise.all(streams);
  assert.equal(await socket.closed(), 4401);
  assert.ok(Date.now() >= exp * 1000 - 5);
  await events.closed();
  await lasting.settled(await user("u1").submit("hi"));
});

test("someone else's session id shows nothing and changes nothing", async (t) => {
  const { client, stream, mock, hooks, relay, user } = await stage(t, {
    config: HOST_AUTH,
    tools: { pay: {} },
  });
  mock.reply(calling("pay"));
  await client.submit("private", "m1");
  const call = await until(() => stream.calls[0]);
  const before = await client.snapshot();
  const visitorId = decode(client.token.split(".")[1]).sub;

  for (const other of [await createVisitor(t, relay), user(visitorId), user(`visitor:${visitorId}`)]) {
    const seen = await other.follow();
    assert.deepEqual([seen.entities, await other.sessions()], [[], []]);
    await other.command("chat.stop", { runId: stream.run.runId });
    assertRefused(await other.post("tool.approval", { id: call.id, approved: true }), 404, "NOT_FOUND");
    assertRefused(await other.post("tool.result", { id: call.id, ok: true }), 404, "NOT_FOUND");
    await seen.settled(await other.submit("mine", "m1"));
    assert.deepEqual(seen.transcript, ["user: mine", "assistant: OK"]);
    await other.erase();
  }
  assert.deepEqual((await client.snapshot()).entities, before.entities);
  assert.deepEqual(hooks.requests, []);
});

test("a guest who signs in mid-answer keeps the conversation, and the guest token loses it", async (t) => {
  const { client, stream, mock, user } = await stage(t, { config: HOST_AUTH });
  const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  const sent = await client.submit("hi");
  await until(() => stream.messages[1]);
  assert.equal((await claim(user("u1"), client)).status, 204);
  await stream.closed();
  const signedIn = await user("u1").follow();
  reply.release();
  await signedIn.settled(sent);
  assert.deepEqual(signedIn.transcript, ["user: hi", "assistant: Hello"]);
  assert.deepEqual([(await client.snapshot()).entities, await client.sessions()], [[], []]);
});

test("signing in while words are being stored loses none of them", async (t) => {
  const { relay, mock, user } = await stage(t, { config: HOST_AUTH });
  const text = Array.from({ length: 100 }, (_, index) => `${index} `);
  for (let round = 0; round < 10; round++) {
    const [guest, member] = [await createVisitor(t, relay), user(`u${round}`)];
    const stream = await guest.follow();
    const reply = mock.reply({ text, paceMs: 1, holdAfter: Infinity });
    const sent = await guest.submit("hi");
    await until(() => stream.messages[1]);
    const patches = [1, 2, 3].map((count) => guest.command("context.patch", { patch: { count } }));
    await Promise.all([claim(member, guest), ...patches]);
    const signedIn = await member.follow();
    reply.release();
    assert.equal(await reply.closed, false, "the relay hung up on the model");
    await signedIn.settled(sent);
    assert.deepEqual(signedIn.transcript, ["user: hi", `assistant: ${text.join("")}`]);
  }
});

for (const [engine, skip, database] of [
  ["SQLite", false, () => ""],
  ["PostgreSQL", withoutPostgres, async (t) => `database = "${(await startPostgres(t)).url()}"\n`],
]) {
  test(`on ${engine}, a page that subscribes in the instant of sign-in does not interrupt the answer`, {
    skip,
  }, async (t) => {
    const { relay, mock, user } = await stage(t, { config: (await database(t)) + HOST_AUTH });
    for (let round = 0; round < 15; round++) {
      const [guest, member] = [await createVisitor(t, relay), user(`u${round}`)];
      const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
      const sent = await guest.submit("hi");
      await reply.held;
      const sockets = [await guest.socket(), await member.socket()];
      const claimed = claim(member, guest);
      for (const socket of sockets)
        for (let count = 0; count < 60; count++) socket.send({ subscribe: { sessionId: "s1" } });
      await Promise.all([claimed, ...Array.from({ length: 20 }, () => member.snapshot())]);
      for (const socket of sockets) socket.close();
      const signedIn = await member.follow();
      reply.release();
      await signedIn.settled(sent);
      assert.deepEqual(signedIn.transcript, ["user: hi", "assistant: Hello"], `round ${round}`);
    }
  });
}

test("a claim overwrites none of the user's conversations, and needs a user and a visitor", async (t) => {
  const { client, ask, user } = await stage(t, { config: HOST_AUTH });
  const member = user("u1");
  await member.submit("as a member");
  await ask("as a guest");
  assertRefused(await claim(client, client), 400, "INVALID_COMMAND");
  assertRefused(await claim(user("u2"), member), 400, "INVALID_COMMAND");
  for (const _ of ["once", "again"]) assert.equal((await claim(member, client)).status, 204);
  const opening = async ({ id }) => (await member.with({ sessionId: id }).snapshot()).messages[0].content;
  assert.deepEqual((await Promise.all((await member.sessions()).map(opening))).sort(), [
    "as a guest",
    "as a member",
  ]);
  assert.equal(await opening({ id: "s1" }), "as a member");
});

test("a profile is open only if it is public or the token names it, and has its own sessions", async (t) => {
  const profiles = `
    [profiles.help]
    extends = "default"
    public = true
    [profiles.staff]
    extends = "help"
    system_prompt = "For staff."`;
  const { client, user, mock } = await stage(t, { config: HOST_AUTH + profiles });
  await client.with({ app: "help" }).command("chat.stop");
  for (const caller of [client, user("u1"), user("u1", { apps: ["help", "missing"] })]) {
    for (const app of ["staff", "missing"]) {
      assertRefused(await caller.with({ app }).post("chat.stop"), 403, "APP_NOT_ALLOWED");
      assertRefused(await caller.request("GET", `/sessions/s1?app=${app}`), 403, "APP_NOT_ALLOWED");
      await assert.rejects(caller.with({ app }).socket(), { code: "APP_NOT_ALLOWED" });
    }
  }
  const staff = user("u1", { apps: ["staff"] }, { app: "staff" });
  await (await staff.follow()).settled(await staff.submit("hi"));
  assert.match(mock.requests[0].system, /For staff\./);
  assert.deepEqual(await staff.with({ app: "default" }).sessions(), []);
});

test("only the listed origins and the relay's own may call it, by HTTP or by socket", async (t) => {
  const relay = await startRelay(t, { origins: ["https://Shop.example:443/", "https://*.brand.example"] });
  const visitor = await createVisitor(t, relay);
  for (const origin of ["https://shop.example", "https://eu.brand.example", relay.origin]) {
    const page = visitor.with({ headers: { origin } });
    await page.command("chat.stop");
    await page.follow();
  }
  for (const origin of [
    "http://shop.example",
    "https://shop.example:8443",
    "https://shop.example.other.example",
    "https://otherbrand.example",
    "null",
  ]) {
    const page = visitor.with({ headers: { origin } });
    const refused = await page.request("POST", "/visitors");
    assertRefused(refused, 403, "ORIGIN_NOT_ALLOWED", /`origins`/);
    assert.equal(refused.headers.get("access-control-allow-origin"), "*", "the page can read why");
    assertRefused(await page.post("chat.stop"), 403, "ORIGIN_NOT_ALLOWED");
    await assert.rejects(page.socket(), { code: "ORIGIN_NOT_ALLOWED" });
    await assert.rejects(page.events(), { code: "ORIGIN_NOT_ALLOWED" });
  }
});

test("a page is the relay's own only under a name that nobody else can point at it", async (t) => {
  const relay = await startRelay(t, {
    origins: ["http://intranet.example:8090"],
    config: 'trusted_proxies = ["127.0.0.1"]',
  });
  for (const [origin, status] of [
    ["http://localhost:8090", 200],
    ["http://shop.localhost", 200],
    ["http://192.168.1.7:8090", 200],
    ["http://[::1]:8090", 200],
    ["https://shop.example", 200],
    ["http://intranet.example:8090", 200],
    ["http://other.example:8090", 403],
    ["http://localhost.other.example:8090", 403],
    ["http://127.0.0.1.other.example:8090", 403],
  ]) {
    // A page can send the proxy's header too.
    const headers = { origin, host: new URL(origin).host, "x-forwarded-for": "203.0.113.7" };
    const [response] = await once(
      request(`${relay.url}/visitors`, { method: "POST", headers }).end(),
      "response",
    );
    assert.equal(response.resume().statusCode, status, origin);
  }
});

test("a preflight needs no token, and allows the token's header and DELETE", async (t) => {
  const relay = await startRelay(t, { origins: ["https://shop.example"] });
  const headers = {
    origin: "https://shop.example",
    "access-control-request-method": "DELETE",
    "access-control-request-headers": "authorization,content-type",
  };
  const response = await createClient(t, relay, { headers }).request("OPTIONS", "/sessions/s1");
  assert.equal(response.status, 200);
  assert.match(response.headers.get("access-control-allow-headers"), /authorization/);
  assert.match(response.headers.get("access-control-allow-methods"), /DELETE/);
});
