// A PostgreSQL cluster of the test's own, on a loopback port.
// Run as a program, it prints the cluster's URL and keeps it up until its standard input closes.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { chown, mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { findProgram } from "./browser.mjs";
import { until } from "./until.mjs";

const DEBIAN = "/usr/lib/postgresql";
const installed = existsSync(DEBIAN)
  ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin/initdb"))
  : [];
const initdb = installed.findLast(existsSync) ?? findProgram("initdb");

/** The `skip` option of a test that needs PostgreSQL. CI never skips. */
export const withoutPostgres = !initdb && !process.env.CI && "PostgreSQL is not installed";

/** The cluster is removed with the test `t`. `settings` are server parameters. */
export async function startPostgres(t, settings = {}) {
  const folder = await mkdtemp(join(tmpdir(), "chat-postgres-"));
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const account = process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
  if (account.uid) await chown(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder, env: { LC_ALL: "C" } };
  const program = (name) => join(dirname(initdb), name);
  const run = (name, args) => promisify(execFile)(program(name), args, options);
  await run("initdb", ["-D", "data", "-U", "chat", "-A", "trust", "-E", "UTF8", "--no-sync"]);

  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", ...settings };
  let server;
  let databases = 0;
  const postgres = {
    folder,
    account,
    url: (name = "postgres") => `postgres://chat@127.0.0.1:${port}/${name}`,
    get pid() {
      return server.pid;
    },
    sql: async (text, url = postgres.url()) => (await run("psql", ["-XAtc", text, url])).stdout.trim(),
    /** Resolves to the URL of a new, empty database. */
    async createDatabase(clauses = "") {
      const name = `chat_${++databases}`;
      await postgres.sql(`CREATE DATABASE ${name} ${clauses}`);
      return postgres.url(name);
    },
    async start() {
      const flags = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
      server = spawn(program("postgres"), ["-D", "data", ...flags], { ...options, stdio: "ignore" });
      await until(() => postgres.sql("SELECT 1").catch(() => false), 60_000);
    },
    /** As in a crash: the next start has to recover. */
    async stop() {
      if (server.exitCode === null && server.kill("SIGQUIT")) await once(server, "exit");
    },
    async remove() {
      await postgres.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
  t?.after(postgres.remove);
  await postgres.start();
  return postgres;
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

if (process.argv[1] === fileURLToPath(import.meta.url) && !withoutPostgres) {
  const postgres = await startPostgres();
  console.log(postgres.url());
  await once(process.stdin.resume(), "end");
  await postgres.remove();
}
