import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { relayBinary } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, HOST_AUTH, OPERATOR, staff, stage } from "./stage.mjs";

const run = promisify(execFile);
const DAY_MS = 24 * 3600 * 1000;

async function chat(client, text, context) {
  const stream = await client.follow();
  await stream.settled(await client.command("chat.submit", { text, context }));
  return stream;
}

async function withTwoUsers(t) {
  const profile = '[profiles.other]\nextends = "default"\npublic = true';
  const staged = await stage(t, { config: HOST_AUTH + OPERATOR, profile });
  const [first, second] = [staged.user("u1"), staged.user("u2")];
  const stream = await chat(first, "boots", { page: "/boots" });
  await chat(first.with({ app: "other" }), "socks");
  await chat(second, "hats");
  return { ...staged, first, second, stream, operator: staff(t, staged.relay) };
}

test("an export has all of one principal's conversations, and for the operator their events", async (t) => {
  const { first, operator } = await withTwoUsers(t);
  const own = (await first.request("GET", "/me")).body;
  const full = (await operator.request("GET", "/operator/principals/user:u1")).body;
  assert.deepEqual(
    own.sessions.map(({ session }) => [session.app, session.title]),
    [
      ["other", "socks"],
      ["default", "boots"],
    ],
  );
  assert.deepEqual(own.sessions[1].snapshot, (await first.request("GET", "/sessions/s1")).body);
  assert.deepEqual(
    full.sessions.map(({ events, ...rest }) => rest),
    own.sessions,
  );
  assert.match(JSON.stringify(full.sessions[1].events), /\/boots/);
  assert.doesNotMatch(JSON.stringify(full), /hats/);
});

for (const [who, erase] of Object.entries({
  "its owner": ({ first }) => first.request("DELETE", "/me"),
  "the operator": ({ operator }) => operator.request("DELETE", "/operator/principals/user:u1"),
})) {
  test(`an erasure by ${who} ends the answer, empties open pages and spares others`, async (t) => {
    const staged = await withTwoUsers(t);
    const { first, second, stream, mock } = staged;
    const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
    await first.submit("more");
    await reply.held;
    assert.ok((await erase(staged)).status < 300);
    assert.equal(await reply.closed, true);
    await until(() => stream.entities.length === 0);
    assert.deepEqual((await first.request("GET", "/me")).body.sessions, []);
    assert.equal((await second.sessions()).length, 1);
  });
}

test("an erasure whose caller hangs up is done wholly or not at all", async (t) => {
  const { relay, user } = await stage(t, { config: HOST_AUTH });
  let erased = 0;
  for (let attempt = 0; erased < 3; attempt++) {
    assert.ok(attempt < 40, "no erasure began");
    const client = user(`u${attempt}`);
    const stream = await chat(client, "boots");
    const socket = connect(relay.port, "127.0.0.1");
    await once(socket, "connect");
    socket.write(
      `DELETE /assistant/me HTTP/1.1\r\nHost: relay\r\nAuthorization: Bearer ${client.token}\r\n\r\n`,
    );
    // Each attempt hangs up a little later.
    await setTimeout(attempt);
    socket.destroy();
    if ((await client.sessions()).length > 0) continue;
    await until(() => stream.entities.length === 0);
    erased++;
  }
});

test("conversations are erased once they have been unchanged for the retention period", async (t) => {
  const { client, relay } = await stage(t, { config: "retention_days = 30" });
  const ages = { old: 31, recent: 29 };
  for (const sessionId in ages) await chat(client.with({ sessionId }), sessionId);
  const sessions = await client.sessions();
  await relay.kill("SIGTERM");
  // SQLite stores such a time as six bytes, big-endian.
  const stored = (time) => Buffer.from(time.toString(16).padStart(12, "0"), "hex").toString("latin1");
  const path = join(relay.folder, "chat.db");
  let file = await readFile(path, "latin1");
  for (const { id, updatedAt } of sessions) {
    file = file.replaceAll(stored(updatedAt), () => stored(updatedAt - ages[id] * DAY_MS));
  }
  await writeFile(path, file, "latin1");
  await relay.start();
  await until(() => relay.log.includes("erased after the retention period"));
  assert.deepEqual(
    (await client.sessions()).map(({ id }) => id),
    ["recent"],
  );
});

test("a backup that is taken in mid-answer restores the conversations and the visitors' tokens", async (t) => {
  const { client, stream, relay, mock, ask } = await stage(t);
  await ask("one");
  const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  const sent = await client.submit("two");
  await until(() => stream.messages[3]);
  const backUp = () => run(relayBinary, ["backup", "copy.db"], { cwd: relay.folder, env: {} });
  await backUp();
  await assert.rejects(backUp(), /copy\.db exists/);
  reply.release();
  await stream.settled(sent);
  assert.equal(stream.transcript[3], "assistant: Hello");

  await relay.kill();
  const file = (name) => join(relay.folder, name);
  assert.equal((await stat(file("copy.db"))).mode & 0o077, 0);
  for (const name of ["chat.db-wal", "chat.db-shm"]) await rm(file(name));
  await rename(file("copy.db"), file("chat.db"));
  await relay.start();
  const { transcript } = await client.snapshot();
  assert.deepEqual(transcript, ["user: one", "assistant: OK", "user: two", "assistant (failed): Hel"]);
});

const skip = !existsSync("/usr/bin/prlimit") && "needs prlimit";
test("a full disk gives 503, shows nothing unsaved, and service resumes by itself", { skip }, async (t) => {
  const { client, stream, relay, mock, crash } = await stage(t);
  const limitFiles = (bytes) => run("/usr/bin/prlimit", [`--pid=${relay.pid}`, `--fsize=${bytes}:`]);
  const readiness = async () => (await fetch(`${relay.origin}/readyz`)).status;
  const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  await client.submit("one");
  await until(() => stream.messages[1]);

  await limitFiles((await stat(join(relay.folder, "chat.db-wal"))).size);
  reply.release();
  assert.equal(await stream.closed(), 1013);
  assert.equal(stream.messages[1].content, "Hel");
  for (const sessionId of ["s1", "s2"]) {
    assertRefused(
      await client.with({ sessionId }).post("chat.submit", { text: "two" }, "m2"),
      503,
      "UNAVAILABLE",
    );
  }
  assert.equal(await readiness(), 503);

  await limitFiles("unlimited");
  assert.equal(await readiness(), 200);
  await (await client.follow()).settled(await client.submit("two", "m2"));
  const { transcript } = await crash();
  assert.deepEqual(transcript, ["user: one", "assistant (failed): Hel", "user: two", "assistant: OK"]);
  assert.equal((await client.sessions()).length, 1);
});
