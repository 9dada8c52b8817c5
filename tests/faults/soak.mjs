// Many conversations against a real relay that is killed every few seconds.
//
//   node tests/faults/soak.mjs [--postgres] [--conversations 200] [--seconds 600] [--no-kills]

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { createVisitor } from "../support/client.mjs";
import { startPostgres } from "../support/postgres.mjs";
import { startRelay } from "../support/relay.mjs";

const ANSWER = Array.from({ length: 30 }, (_, index) => `word${index}`).join(" ");
/** Then the visitor starts a new one, so the number in memory stays the same. */
const TURNS_PER_CONVERSATION = 8;
/** Longer than a lease, which a killed relay's answers outlive on PostgreSQL. */
const PATIENCE_MS = 90_000;

/** Resolves to counts, and to the relay's resident megabytes at each kill. Rejects if anything seen is lost. */
export async function soak(t, { database, conversations, seconds, kills = true, pauseMs = 6000 }) {
  const relay = await startRelay(t, {
    config: `database = "${database ?? "sqlite://chat.db"}"
      [limits]
      messages_per_minute = 1000
      visitors_per_minute = 100000
      sockets_per_address = 100000
      [profiles.default]
      provider = "scripted"
      script = "rules.toml"`,
    files: { "rules.toml": `pace_ms = 40\n[[rule]]\n[[rule.step]]\ntext = "${ANSWER}"\n` },
  });
  const report = { kills: 0, messages: 0, cutAnswers: 0, snapshotsChecked: 0, megabytes: [] };
  const end = Date.now() + seconds * 1000;
  const visitors = [];
  while (visitors.length < conversations) visitors.push(await createVisitor({ after() {} }, relay));

  async function disturb() {
    while (Date.now() < end) {
      await sleep(randomInt(2000, 6000));
      report.megabytes.push(Math.round(execFileSync("ps", ["-o", "rss=", "-p", `${relay.pid}`]) / 1024));
      if (!kills) continue;
      await relay.kill();
      await relay.start();
      report.kills++;
    }
  }
  async function visit(visitor) {
    while (Date.now() < end)
      await converse(visitor.with({ sessionId: randomUUID() }), { end, pauseMs, report });
  }
  await Promise.all([disturb(), ...visitors.map(visit)]);
  return report;
}

async function converse(client, { end, pauseMs, report }) {
  const acknowledged = [];
  let stream = await persist(() => follow(client));
  async function reconnect() {
    const seen = stream.messages;
    stream.close();
    stream = await persist(() => follow(client));
    assertKept(seen, stream.messages);
    report.snapshotsChecked++;
  }

  while (acknowledged.length < TURNS_PER_CONVERSATION && Date.now() < end) {
    await sleep(randomInt(pauseMs));
    const id = randomUUID();
    const { ordinal } = await persist(() => client.submit("hello", id));
    acknowledged.push(id);
    const deadline = Date.now() + PATIENCE_MS;
    while (stream.ordinal < BigInt(ordinal) || !["idle", "error"].includes(stream.run.status)) {
      assert.ok(Date.now() < deadline, "a run never ended");
      await (stream.ended ? reconnect() : sleep(100));
    }
  }

  await reconnect();
  stream.close();
  const [asked, answers] = ["user", "assistant"].map((role) =>
    stream.messages.filter((one) => one.role === role),
  );
  assert.deepEqual(
    asked.map(({ id }) => id),
    acknowledged,
  );
  for (const { status, content } of answers) {
    assert.ok(
      status === "complete" ? content === ANSWER : status === "failed" && ANSWER.startsWith(content),
      content,
    );
  }
  report.messages += asked.length;
  report.cutAnswers += answers.filter(({ status }) => status === "failed").length;
}

/** Gives up as soon as the socket closes, where `client.follow` would wait on. */
async function follow(client) {
  const stream = await client.socket();
  stream.send({ subscribe: { sessionId: client.sessionId } });
  while (!stream.all("subscribed").length) {
    assert.ok(!stream.ended, "the socket closed");
    await sleep(50);
  }
  return stream;
}

function assertKept(seen, stored) {
  for (const [index, { id, content }] of seen.entries()) {
    assert.equal(stored[index]?.id, id, "a message that was seen is gone");
    assert.ok(stored[index].content.startsWith(content), "text that was seen is gone");
  }
}

async function persist(attempt) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(randomInt(200, 1000));
    }
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { values } = parseArgs({
    options: {
      postgres: { type: "boolean" },
      "no-kills": { type: "boolean" },
      conversations: { type: "string", default: "200" },
      seconds: { type: "string", default: "600" },
    },
  });
  const cleanups = [];
  const t = { after: (cleanup) => cleanups.unshift(cleanup) };
  try {
    const database = values.postgres && (await startPostgres(t)).url();
    const [conversations, seconds] = [values.conversations, values.seconds].map(Number);
    console.log(
      JSON.stringify(await soak(t, { database, conversations, seconds, kills: !values["no-kills"] })),
    );
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
  for (const cleanup of cleanups) await cleanup();
  process.exit();
}
