import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { launchChromium, openPage } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { execute, holdConversation, inRepository, installPackage, startScriptedRelay } from "./consumer.mjs";

const next = "node_modules/next/dist/bin/next";
const env = { PATH: process.env.PATH, NEXT_TELEMETRY_DISABLED: "1" };

/** The relay must know the site's origin, and the site the relay's, so one of them needs its port ahead. */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

test("a Next.js production build holds a conversation, which a navigation leaves open", async (t) => {
  const { folder: cwd, tarball, remove } = await installPackage();
  let server;
  t.after(async () => {
    if (server?.kill("SIGKILL")) await once(server, "exit");
    await remove();
  });
  await cp(inRepository("tests/packaging/next"), cwd, { recursive: true });
  await execute("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", tarball], { cwd });
  const { stdout, stderr } = await execute(process.execPath, [join(cwd, next), "build"], { cwd, env });
  assert.doesNotMatch(stdout + stderr, /chat-overlay/, "the build has nothing to say about the package");

  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const relay = await startScriptedRelay(t, origin);
  server = spawn(process.execPath, [next, "start", "--hostname", "127.0.0.1", "--port", `${port}`], {
    cwd,
    env: { ...env, CHAT_RELAY: relay.url },
    stdio: "ignore",
  });
  await until(
    () =>
      fetch(origin).then(
        ({ ok }) => ok,
        () => false,
      ),
    60_000,
  );

  const browser = await launchChromium();
  const page = await openPage(t, browser);
  t.after(() => browser.close());
  let sockets = 0;
  page.on("websocket", () => sockets++);
  await page.goto(origin);
  await holdConversation(page);
  await page.getByRole("link", { name: "See the boots" }).click();
  await page.getByRole("heading", { name: "All our boots" }).waitFor();
  assert.ok(await page.getByText("9 letters, counted").isVisible());
  assert.equal(sockets, 1);
});
