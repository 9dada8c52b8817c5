// WebKitGTK over WebDriver, on a virtual display. It has no OPFS, which makes it a real test of life without one.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "./browser.mjs";
import { until } from "./until.mjs";

/** Debian's packages webkit2gtk-driver and xvfb. */
export const hasWebKit = Boolean(findProgram("WebKitWebDriver") && findProgram("xvfb-run"));

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Opens a window until the test `t` ends. It has Playwright's `goto` and `evaluate`, with JSON values. */
export async function openWebKitPage(t) {
  const [port, home] = await Promise.all([freePort(), mkdtemp(join(tmpdir(), "webkit-"))]);
  // A process group of its own, so that the display, the driver and the browser end together.
  const driver = spawn("xvfb-run", ["-a", "WebKitWebDriver", `--port=${port}`], {
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home },
    detached: true,
    stdio: "ignore",
  });
  const exited = once(driver, "exit");
  t.after(async () => {
    if (driver.exitCode === null) process.kill(-driver.pid);
    await exited;
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
  });

  async function send(path, body) {
    const init = body && { method: "POST", body: JSON.stringify(body) };
    const { value } = await (await fetch(`http://127.0.0.1:${port}${path}`, init)).json();
    if (value?.error) throw new Error(`WebKit: ${value.error}: ${value.message}`);
    return value;
  }
  await until(() => send("/status").catch(() => {}), 60_000);
  const { sessionId } = await send("/session", { capabilities: {} });
  return {
    goto: (url) => send(`/session/${sessionId}/url`, { url }),
    evaluate: (run, argument = null) =>
      send(`/session/${sessionId}/execute/sync`, {
        script: `return (${run})(arguments[0])`,
        args: [argument],
      }),
  };
}
