import assert from "node:assert/strict";
import { test } from "node:test";
import { startPostgres, withoutPostgres } from "../support/postgres.mjs";
import { soak } from "./soak.mjs";

async function shortSoak(t, database) {
  const report = await soak(t, { database, conversations: 20, seconds: 7, pauseMs: 300 });
  assert.ok(
    report.kills >= 1 && report.messages >= 20 && report.snapshotsChecked >= 20,
    JSON.stringify(report),
  );
}

test("nothing that was seen or acknowledged is lost while a relay on SQLite is killed", (t) => shortSoak(t));

test("nor while a relay on PostgreSQL is killed", { skip: withoutPostgres }, async (t) =>
  shortSoak(t, (await startPostgres(t)).url()),
);
