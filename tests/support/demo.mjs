// Runs the real `chat-demo` binary on a loopback port, with a database of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { dist } from "./browser.mjs";

const demoBinary =
  process.env.DEMO_BINARY ?? fileURLToPath(new URL("../../target/debug/chat-demo", import.meta.url));

/** The demo is ended with the test `t`. `restart(args)` brings it back on the same port and database. */
export async function startDemo(t, { args = [], env = {} } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "chat-demo-"));
  let child;
  let port = "0";

  async function stop() {
    if (child.exitCode !== null || child.signalCode !== null || !child.pid) return;
    child.kill("SIGKILL");
    await once(child, "exit");
  }

  async function start(args) {
    child = spawn(
      demoBinary,
      ["--port", port, "--dist", dist, "--database", join(folder, "demo.db"), ...args],
      {
        env,
      },
    );
    port = await new Promise((resolve, reject) => {
      let output = "";
      const read = (chunk) => {
        demo.log += chunk;
        output += chunk;
        const found = /at http:\/\/localhost:(\d+)\n/.exec(output)?.[1];
        if (found) resolve(found);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("error", reject);
      child.on("close", () => reject(new Error(`The demo did not start:\n${output}`)));
    });
  }

  const demo = {
    folder,
    stop,
    log: "",
    get origin() {
      return `http://127.0.0.1:${port}`;
    },
    async restart(args = []) {
      await stop();
      await start(args);
    },
  };
  t.after(async () => {
    await stop();
    await rm(folder, { recursive: true, force: true });
  });
  await start(args);
  return demo;
}
