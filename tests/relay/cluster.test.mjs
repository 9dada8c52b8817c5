// Two relay processes on one real PostgreSQL, with no sticky routing.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres, withoutPostgres } from "../support/postgres.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, calling, HOST_AUTH, hang, READ_ONLY, secondRelay, stage } from "./stage.mjs";

/** `client` and `stream` are on the first relay; `far` and `farStream` are the same page on the second. */
async function cluster(t, database, { config = "", ...options } = {}) {
  const first = await stage(t, { config: `database = "${database}"\n${config}`, ...options });
  const other = await secondRelay(t, first);
  const far = first.client.with({}, other);
  return { ...first, other, far, farStream: await far.follow() };
}

async function startAnswer({ mock, client, farStream }) {
  const reply = mock.reply({ text: ["Seen ", "unseen"], holdAfter: 1 });
  const accepted = await client.submit("hi");
  await until(() => farStream.messages[1]?.content === "Seen ");
  return { reply, accepted };
}

/** The signal takes effect only once a thread is scheduled to take it, and the others run until then. */
async function pause({ pid }) {
  process.kill(pid, "SIGSTOP");
  await until(() => execFileSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).includes("T"));
}

describe("two relays on PostgreSQL", { skip: withoutPostgres, concurrency: 4 }, () => {
  let postgres;
  before(async () => {
    postgres = await startPostgres();
  });
  after(() => postgres.remove());
  const fresh = async (t, options) => cluster(t, await postgres.createDatabase(), options);
  async function muteDatabase() {
    const database = await postgres.createDatabase();
    const mute = "CREATE FUNCTION public.pg_notify(text, text) RETURNS void LANGUAGE sql AS ''";
    await postgres.sql(
      `${mute}; ALTER DATABASE ${database.split("/").at(-1)} SET search_path = public, pg_catalog`,
      database,
    );
    return database;
  }

  test("a command to one streams to a socket on the other, and its repeat there has no effect", async (t) => {
    const nodes = await fresh(t);
    const { reply, accepted } = await startAnswer(nodes);
    await nodes.far.submit("hi", accepted.id);
    reply.release();
    await Promise.all([nodes.stream.settled(accepted), nodes.farStream.settled(accepted)]);
    assert.deepEqual(nodes.farStream.transcript, ["user: hi", "assistant: Seen unseen"]);
    assert.deepEqual(nodes.farStream.entities, nodes.stream.entities);
    assert.equal(nodes.mock.requests.length, 1);
  });

  test("events still cross when notifications do not", async (t) => {
    const database = await muteDatabase();
    const { client, farStream } = await cluster(t, database);
    await farStream.settled(await client.submit("hi"));
    assert.deepEqual(farStream.transcript, ["user: hi", "assistant: OK"]);
  });

  test("Stop on one closes the provider connection of the other", async (t) => {
    const nodes = await fresh(t);
    const { reply } = await startAnswer(nodes);
    await nodes.stream.settled(await nodes.far.command("chat.stop"));
    assert.equal(await reply.closed, true);
    assert.deepEqual(nodes.stream.transcript, ["user: hi", "assistant (stopped): Seen "]);
  });

  test("commands to both at once, during an answer, each take effect once and cost no text", async (t) => {
    const { mock, client, far, stream, farStream } = await fresh(t);
    const words = Array.from({ length: 150 }, (_, index) => `w${index} `);
    const reply = mock.reply({ text: words, paceMs: 10, holdAfter: Infinity });
    const accepted = await client.submit("hi");
    const patches = Array.from({ length: 30 }, (_, index) => ({ patch: { [`k${index}`]: index } }));
    await Promise.all(
      patches.map((patch, index) => (index % 2 ? client : far).command("context.patch", patch)),
    );
    reply.release();
    await Promise.all([stream.settled(accepted), farStream.settled(accepted)]);
    assert.deepEqual(farStream.transcript, ["user: hi", `assistant: ${words.join("")}`]);
    assert.equal(Object.keys(farStream.context).length, 30);
    assert.deepEqual(farStream.entities, stream.entities);
  });

  test("an approval given on both at once runs the tool once", async (t) => {
    const { mock, hooks, client, far, farStream } = await fresh(t, { tools: { "order.cancel": {} } });
    mock.reply(calling("order__cancel"));
    const accepted = await client.submit("cancel it");
    const { id } = await until(() => farStream.calls.find((call) => call.needsApproval));
    await Promise.all([far, client].map((node) => node.command("tool.approval", { id, approved: true })));
    await farStream.settled(accepted);
    assert.equal(hooks.requests.length, 1);
    assert.deepEqual(farStream.transcript, ["user: cancel it", "assistant: OK"]);
  });

  test("a page whose socket is on the other relay keeps its call past the grace period, and answers there", async (t) => {
    const page = { tools: [{ name: "slow", approval: "never", timeoutMs: 60_000 }] };
    const nodes = await fresh(t, { page, profile: "tool_grace_seconds = 3\n" });
    nodes.stream.close();
    nodes.mock.reply(calling("slow"));
    const accepted = await nodes.client.submit("go");
    const { id } = await until(() => nodes.farStream.calls[0]);
    await sleep(5000);
    await nodes.far.command("tool.result", { id, ok: true, output: { n: 1 } });
    await nodes.farStream.settled(accepted);
    assert.deepEqual(nodes.told(), [{ n: 1 }]);
  });

  test("budgets are shared", async (t) => {
    const { ask, far } = await fresh(t, { config: "[limits]\nmodel_tokens_per_visitor_per_day = 1000\n" });
    await ask("hi", { text: "Costly", usage: { input: 900, output: 200 } });
    assertRefused(await far.post("chat.submit", { text: "more" }), 429, "RATE_LIMITED", /today's limit/);
  });

  test("signing in or erasing on one relay reaches the streams of the other", async (t) => {
    const { ask, client, user, other } = await fresh(t, { config: HOST_AUTH });
    await ask("hi");
    const member = user("7");
    const farMember = await member.with({}, other).follow();
    assert.equal((await member.request("POST", "/visitors/claim", { token: client.token })).status, 204);
    await until(() => farMember.messages.length === 2);
    await member.erase();
    await until(() => farMember.messages.length === 0);
  });

  for (const [news, isMute, next] of [
    ["a notification", false, ({ stream }) => stream.closed()],
    [
      "the guest's next request",
      true,
      async ({ client }) => assert.deepEqual((await client.snapshot()).entities, []),
    ],
    [
      "a conflict with the user's command",
      true,
      (_, member) => member.command("context.patch", { patch: { a: 1 } }),
    ],
  ]) {
    test(`an answer goes on when its guest signs in on the other relay, as ${news} tells`, async (t) => {
      const nodes = await cluster(t, await (isMute ? muteDatabase() : postgres.createDatabase()), {
        config: HOST_AUTH,
      });
      const { client, stream, other, user } = nodes;
      const { reply, accepted } = await startAnswer(nodes);
      const member = user("7").with({}, other);
      assert.equal((await member.request("POST", "/visitors/claim", { token: client.token })).status, 204);
      await next(nodes, member);
      reply.release();
      const signedIn = await member.follow();
      await Promise.all([signedIn.settled(accepted), stream.closed()]);
      assert.deepEqual(signedIn.transcript, ["user: hi", "assistant: Seen unseen"]);
      assert.deepEqual([(await client.snapshot()).entities, await client.sessions()], [[], []]);
    });
  }

  test("killing the relay that runs a turn ends it within 20 s, with nothing seen lost", async (t) => {
    const nodes = await fresh(t);
    const { accepted } = await startAnswer(nodes);
    await nodes.relay.kill();
    await until(() => nodes.farStream.run.status === "error", 20_000);
    assert.deepEqual(nodes.farStream.transcript, ["user: hi", "assistant (failed): Seen "]);
    await nodes.farStream.settled(await nodes.far.command("chat.retry"));
    assert.equal(nodes.farStream.transcript.at(-1), "assistant: OK");
    assert.equal(nodes.farStream.messages[0].id, accepted.id);
  });

  test("a read-only tool of a killed relay is resumed by the other, under the same key", async (t) => {
    let attempts = 0;
    const run = () => (++attempts === 1 ? hang() : { found: 1 });
    const { mock, hooks, client, relay, farStream } = await fresh(t, {
      tools: { find: { keys: READ_ONLY, run } },
    });
    mock.reply(calling("find"));
    const accepted = await client.submit("find it");
    await hooks.request();
    await relay.kill();
    await farStream.settled(accepted);
    assert.deepEqual(farStream.calls[0].result.output, { found: 1 });
    assert.equal(hooks.requests[1].body.callId, hooks.requests[0].body.callId);
  });

  test("an answer that is silent for longer than a lease goes on", async (t) => {
    const nodes = await fresh(t);
    const { reply, accepted } = await startAnswer(nodes);
    await sleep(12_000);
    reply.release();
    await nodes.farStream.settled(accepted);
    assert.equal(nodes.farStream.transcript[1], "assistant: Seen unseen");
  });

  test("a relay paused past its lease writes nothing afterwards, even if nobody took over", async (t) => {
    const database = await postgres.createDatabase();
    const nodes = await cluster(t, database);
    const { reply } = await startAnswer(nodes);
    await nodes.other.kill();
    await pause(nodes.relay);
    reply.release();
    const liveLeases = "SELECT count(*) FROM chat_leases WHERE expires_at > now()";
    await until(async () => (await sleep(500)) ?? (await postgres.sql(liveLeases, database)) === "0");
    process.kill(nodes.relay.pid, "SIGCONT");
    await until(async () => (await nodes.client.snapshot()).run.status === "error");
    assert.deepEqual((await nodes.client.snapshot()).transcript, ["user: hi", "assistant (failed): Seen "]);
    assert.equal(
      await postgres.sql("SELECT count(*) FROM chat_events WHERE body LIKE '%unseen%'", database),
      "0",
    );
  });
});

describe("a PostgreSQL that fails", { skip: withoutPostgres }, () => {
  const readiness = async (relay) => (await fetch(`${relay.origin}/readyz`)).status;
  const accepts = (client, text, id) =>
    until(async () => (await client.post("chat.submit", { text }, id)).status === 202);

  test("a restart gives 503 and no false acknowledgement, and service resumes by itself", async (t) => {
    const postgres = await startPostgres(t);
    const { ask, client, far, relay } = await cluster(t, postgres.url());
    await ask("before");
    await postgres.stop();
    for (const node of [client, far])
      assertRefused(await node.post("chat.submit", { text: "during" }, "m2"), 503, "UNAVAILABLE");
    assert.equal(await readiness(relay), 503);
    await postgres.start();
    await accepts(far, "during", "m2");
    await until(async () => (await readiness(relay)) === 200);
    const stream = await client.follow();
    await stream.settled(await client.submit("during", "m2"));
    assert.deepEqual(stream.transcript, ["user: before", "assistant: OK", "user: during", "assistant: OK"]);
  });

  test("a full disk gives 503 and no false acknowledgement, and service resumes by itself", async (t) => {
    const disk = await mkdtemp(join(tmpdir(), "chat-disk-"));
    try {
      execFileSync("mount", ["-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], { stdio: "ignore" });
    } catch {
      await rm(disk, { recursive: true });
      return t.skip("this user cannot mount a small disk");
    }
    t.after(() => {
      execFileSync("umount", ["--lazy", disk]);
      return rm(disk, { recursive: true });
    });
    const postgres = await startPostgres(t);
    await chown(disk, postgres.account.uid, postgres.account.gid);
    await postgres.sql(`CREATE TABLESPACE small LOCATION '${disk}'`);
    const { ask, client, far } = await cluster(t, await postgres.createDatabase("TABLESPACE small"));
    await ask("before");

    await assert.rejects(writeFile(join(disk, "filler"), Buffer.alloc(24 << 20)), { code: "ENOSPC" });
    const long = randomBytes(15_000).toString("hex");
    for (const node of [client, far])
      assertRefused(await node.post("chat.submit", { text: long }, "m2"), 503, "UNAVAILABLE");
    assert.deepEqual((await far.snapshot()).transcript, ["user: before", "assistant: OK"]);
    await rm(join(disk, "filler"));
    await accepts(client, long, "m2");
    await until(async () => (await far.snapshot()).transcript[3] === "assistant: OK");
  });
});
