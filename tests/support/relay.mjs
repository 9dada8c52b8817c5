// Runs the real `chat-relay` binary on a loopback port, with a database of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const relayBinary =
  process.env.RELAY_BINARY ?? fileURLToPath(new URL("../../target/debug/chat-relay", import.meta.url));

/**
 * `config` is TOML without `listen`. `files` are written beside it. The relay is ended with the test `t`.
 * `kill` then `start` brings it back on the same port and database.
 */
export async function startRelay(t, { config = "", origins = [], files = {}, env = {} } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "chat-relay-"));
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  let child;
  const relay = {
    folder,
    port: 0,
    log: "",
    get origin() {
      return `http://127.0.0.1:${relay.port}`;
    },
    get url() {
      return `${relay.origin}/assistant`;
    },
    get pid() {
      return child.pid;
    },
    async configure(text) {
      config = text;
      const head = `listen = "127.0.0.1:${relay.port}"\norigins = ${JSON.stringify(origins)}\n`;
      await writeFile(join(folder, "relay.toml"), head + config);
    },
    async start() {
      await relay.configure(config);
      child = spawn(relayBinary, ["serve", "--config", "relay.toml"], { cwd: folder, env });
      relay.port = await new Promise((resolve, reject) => {
        let output = "";
        const read = (chunk) => {
          relay.log += chunk;
          output += chunk;
          const port = /listening on http:\/\/127\.0\.0\.1:(\d+)\D/.exec(output)?.[1];
          if (port) resolve(Number(port));
        };
        child.stdout.on("data", read);
        child.stderr.on("data", read);
        child.on("error", reject);
        child.on("close", () => reject(new Error(`The relay did not start:\n${output}`)));
      });
    },
    /** Resolves to the exit code. */
    async kill(signal = "SIGKILL") {
      if (child.exitCode === null && child.signalCode === null) {
        child.kill(signal);
        await once(child, "exit");
      }
      return child.exitCode;
    },
  };
  t.after(async () => {
    await relay.kill();
    await rm(folder, { recursive: true, force: true });
  });
  await relay.start();
  return relay;
}
