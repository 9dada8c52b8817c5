// The relay opens the databases of earlier releases, and every conversation goes on.

import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { startPostgres, withoutPostgres } from "../support/postgres.mjs";
import { until } from "../support/until.mjs";
import { NOTE, SESSIONS, stageOn } from "./relay-use.mjs";
import { assertKept, readJsonSample, readSample, releases } from "./samples.mjs";

async function assertWhole(t, database, { madeAt, snapshots, titles, notice, guestToken }) {
  const { owner, client: guest, mock, hooks, desk } = await stageOn(t, database);
  const client = owner("finished");
  for (const id of SESSIONS)
    assertKept((await client.request("GET", `/sessions/${id}`)).body, snapshots[id], id);
  assert.deepEqual(Object.fromEntries((await client.sessions()).map(({ id, title }) => [id, title])), titles);
  assert.equal((await client.request("GET", "/sessions/finished/attachments/note")).body, NOTE);

  // Only a token whose signature matches gets as far as its expiry.
  const { body } = await guest.with({ token: guestToken }).request("GET", "/sessions");
  assert.ok(body.sessions || body.code === "TOKEN_EXPIRED", body.message);

  const stream = await client.follow();
  await client.submit("Find boots", "m1");
  await client.command("chat.select", { messageId: "m3", edit: 1 });
  await stream.settled(await client.submit("Thanks"));
  assert.deepEqual(stream.transcript.slice(-4), [
    "user: In red?",
    "assistant: No red.",
    "user: Thanks",
    "assistant: OK",
  ]);
  assert.deepEqual([mock.requests.length, mock.refusals], [1, []]);
  assert.match(
    JSON.stringify(mock.requests[0].body),
    /Size 42.*Find boots.*Looking.*19\.99.*Trail boot.*pick.*No red/,
  );

  const approval = await owner("approval").follow();
  const { id } = snapshots.approval.entities.find(({ kind }) => kind === "ToolCall");
  await approval.settled(await owner("approval").command("tool.approval", { id, approved: true }));
  assert.deepEqual(
    hooks.requests.map(({ body }) => body.args),
    [{ order: 7 }],
  );

  const cut = await owner("cut").follow();
  await until(() => cut.run?.status === "error");
  assert.deepEqual(cut.transcript, ["user: Go on", "assistant (failed): Half an answer"]);

  // The notice is due by the clock of the machine that made the sample.
  if (Date.now() > madeAt) assertKept((await until(() => desk.requests[0], 60_000)).body, notice);
}

for (const release of releases) {
  test(`the SQLite database of ${release} is whole`, async (t) => {
    const folder = await mkdtemp(join(tmpdir(), "chat-sample-"));
    await writeFile(join(folder, "chat.db"), readSample(release, "sqlite.db"));
    try {
      await assertWhole(t, `sqlite://${join(folder, "chat.db")}`, readJsonSample(release, "sqlite.json"));
    } finally {
      t.after(() => rm(folder, { recursive: true }));
    }
  });

  test(`the PostgreSQL dump of ${release} is whole`, { skip: withoutPostgres }, async (t) => {
    const postgres = await startPostgres(t);
    await postgres.sql(String(readSample(release, "postgres.sql")));
    await assertWhole(t, postgres.url(), readJsonSample(release, "postgres.json"));
  });
}
