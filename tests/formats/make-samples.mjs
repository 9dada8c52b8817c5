// Makes this version's samples by using the built product. Run it before a release that changes a stored format.
// The samples of a version that has been released must never be made again.
//
//   node tests/formats/make-samples.mjs

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { localPages } from "../local/page.mjs";
import { launchChromium, openPage } from "../support/browser.mjs";
import { startPostgres } from "../support/postgres.mjs";
import { relayBinary } from "../support/relay.mjs";
import { FIRST_FILES, fillChatStorage, fillFileStorage, PEOPLE, withModel } from "./browser-use.mjs";
import { fillDatabase } from "./relay-use.mjs";

const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url)));
const folder = new URL(`samples/${version}/`, import.meta.url);
mkdirSync(folder, { recursive: true });
const save = (name, content) => writeFileSync(new URL(`${name}.gz`, folder), gzipSync(content, { level: 9 }));
const openLocalPage = localPages();

test("SQLite", async (t) => {
  const { relay, expected } = await fillDatabase(t, "sqlite://chat.db");
  execFileSync(relayBinary, ["backup", "copy.db"], { cwd: relay.folder, env: {} });
  save("sqlite.db", readFileSync(join(relay.folder, "copy.db")));
  save("sqlite.json", JSON.stringify(expected));
});

test("PostgreSQL", async (t) => {
  const postgres = await startPostgres(t);
  const { expected } = await fillDatabase(t, postgres.url());
  const flags = ["--inserts", "--no-owner", "--exclude-table-data=chat_leases"];
  const dump = String(execFileSync("pg_dump", [...flags, postgres.url()]));
  // Its settings and psql commands would tie the dump to one version of PostgreSQL.
  save("postgres.sql", dump.replace(/^(SET \w+ = .*;|\\.*|--.*)\n/gm, ""));
  save("postgres.json", JSON.stringify(expected));
});

test("IndexedDB and Web Storage", async (t) => {
  const browser = await launchChromium();
  try {
    for (const person of PEOPLE)
      save(`${person}.json`, await fillChatStorage(t, await openPage(t, browser), person));
  } finally {
    t.after(() => browser.close());
  }
});

test("OPFS", async (t) => {
  const tab = await withModel(t, await openLocalPage(t, { files: FIRST_FILES }));
  save("opfs.json", JSON.stringify(await fillFileStorage(tab)));
});
