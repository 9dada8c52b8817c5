import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { readSnippets } from "../guides/snippets.mjs";
import { findProgram } from "../support/browser.mjs";
import { createClient, createVisitor } from "../support/client.mjs";
import { startMockProvider } from "../support/mock-provider.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, OPERATOR, staff, stage } from "./stage.mjs";

const nginx = findProgram("nginx") ?? ["/usr/sbin/nginx"].find(existsSync);

/** Runs the example with other addresses, and without TLS. */
async function startNginx(t, relay) {
  const placeholder = createServer().listen(0, "127.0.0.1");
  await once(placeholder, "listening");
  const { port } = placeholder.address();
  const example = (await readFile(new URL("../../deploy/nginx.conf", import.meta.url), "utf8"))
    .replace("127.0.0.1:8090", `127.0.0.1:${relay.port}`)
    .replace("443 ssl", `127.0.0.1:${port}`)
    .replace(/ssl_certificate.*/g, "");
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  const config = `daemon off; master_process off; pid nginx.pid; error_log stderr emerg; events {}
    http { access_log off; gzip on; gzip_types *; ${folders.join("")}\n${example} }`;
  await writeFile(join(relay.folder, "nginx.conf"), config);
  await once(placeholder.close(), "close");
  const options = { env: {}, stdio: ["ignore", "ignore", "inherit"] };
  const server = spawn(nginx, ["-e", "stderr", "-p", relay.folder, "-c", "nginx.conf"], options);
  t.after(() => server.kill("SIGKILL"));
  const site = `http://127.0.0.1:${port}`;
  await until(() => fetch(`${site}/chat/`).catch(() => false));
  return { site, origin: `${site}/chat`, url: `${site}/chat/assistant` };
}

test("the nginx example", { skip: !nginx && "needs nginx" }, async (t) => {
  const { folder } = await startRelay(t, { files: { "chat-overlay.js": "// the loader" } });
  const config = `trusted_proxies = ["127.0.0.1"]\ncdn = ${JSON.stringify(folder)}\n${OPERATOR}[limits]\nvisitors_per_minute = 2`;
  const { relay, mock } = await stage(t, { config });
  const proxy = await startNginx(t, relay);
  const visitor = await createVisitor(t, proxy, { headers: { origin: proxy.site } });

  for (const transport of ["follow", "events"]) {
    await t.test(`passes each word on at once to a client that calls ${transport}()`, async () => {
      const client = visitor.with({ sessionId: `${transport}/é 1` });
      const stream = await client[transport]();
      const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
      const sent = await client.submit("hi");
      await until(() => stream.messages[1]?.content === "Hel");
      reply.release();
      await stream.settled(sent);
      assert.deepEqual((await client.snapshot()).transcript, ["user: hi", "assistant: Hello"]);
    });
  }

  await t.test("publishes the script, and not the operator's routes", async () => {
    assert.equal(await (await fetch(`${proxy.origin}/cdn/chat-overlay.js`)).text(), "// the loader");
    for (const path of ["/operator/handoffs", "/readyz", "/assistant/..%2Foperator/handoffs"]) {
      assert.equal((await staff(t, proxy).request("GET", path)).status, 404, path);
    }
  });

  const skip = process.platform !== "linux" && "needs more loopback addresses";
  await t.test("limits each visitor by its own address, whatever it claims", { skip }, async () => {
    const statuses = [];
    for (const [index, host] of [2, 2, 2, 3].entries()) {
      const headers = { "x-forwarded-for": `203.0.113.${index}` };
      const options = { method: "POST", localAddress: `127.0.0.${host}`, headers };
      const [response] = await once(request(`${proxy.url}/visitors`, options).end(), "response");
      statuses.push(response.resume().statusCode);
    }
    assert.deepEqual(statuses, [200, 200, 429, 200]);
  });

  await t.test("leaves the refusals to the relay", async () => {
    assertRefused(await visitor.post("chat.submit", { text: "x".repeat(2 << 20) }), 413, "TOO_LARGE");
    const foreign = createClient(t, proxy, { headers: { origin: "https://other.example" } });
    assertRefused(await foreign.request("POST", "/visitors"), 403, "ORIGIN_NOT_ALLOWED");
  });
});

test("the deployment guide's config and tag give a chat behind nginx", {
  skip: !nginx && "needs nginx",
}, async (t) => {
  const [snippets, mock] = await Promise.all([readSnippets(["docs/guides/deploy.md"]), startMockProvider(t)]);
  const config = snippets["/etc/chat-relay/relay.toml"]
    .replace("/var/lib/chat-relay/", "")
    .replace("/usr/local/share/chat-overlay/cdn", ".");
  const relay = await startRelay(t, {
    config: config + /^base_url.*/m.exec(mock.profile("anthropic"))[0],
    files: { "chat-overlay.js": "// the loader" },
    env: { MODEL_KEY: Object.values(mock.env)[0] },
  });
  const { site } = await startNginx(t, relay);
  const [, script, path] = /src="(.*)" data-relay="(.*)"/.exec(snippets["deployed.html"]);
  assert.equal(await (await fetch(site + script)).text(), "// the loader");
  const visitor = await createVisitor(t, { url: site + path }, { headers: { origin: site } });
  const stream = await visitor.follow();
  await stream.settled(await visitor.submit("hi"));
  assert.deepEqual(stream.transcript, ["user: hi", "assistant: OK"]);
});
