import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { calling, reconfigure, stage } from "./stage.mjs";

const script = fileURLToPath(new URL("../support/mcp-server.mjs", import.meta.url));
const MCP_TOKEN = "mcp-token-77c1e0";
const ALLOWED =
  'tools = ["st*", "photo", "fail", "flood", "wait", "crash", "grow", "added", "pattern", "order"]';
const child = (...args) => `command = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify(args)}\n`;
const listings = (relay) => relay.log.split("listed its tools").length - 1;

async function startHttpServer(t, port = 0) {
  const server = spawn(process.execPath, [script, "http", port], { env: { MCP_TOKEN } });
  const exited = once(server, "exit");
  const stop = () => server.kill() && exited;
  t.after(stop);
  port = Number(await once(server.stdout, "data"));
  return { port, stop, keys: `url = "http://127.0.0.1:${port}/mcp"\ntoken_env = "MCP_TOKEN"\n` };
}

async function withServer(t, keys, { isUp = true, ...options } = {}) {
  const config = `[limits]\nmessages_per_minute = 10000\n[mcp.shop]\n${keys}\n${ALLOWED}`;
  const staged = await stage(t, { config, env: { MCP_TOKEN }, ...options });
  if (isUp) await until(() => listings(staged.relay), 60_000);
  /** Has the model call the tool, and gives what it was told. */
  const call = async (name, args) => {
    await staged.ask("go", calling(`shop__${name}`, args));
    return staged.told()[0];
  };
  /** The server's own counts, asked in another session. */
  const status = async () => {
    const other = staged.client.with({ sessionId: "other" });
    const stream = await other.follow();
    staged.mock.reply(calling("shop__status"));
    await stream.settled(await other.submit("status"));
    stream.close();
    return staged.told()[0];
  };
  return { ...staged, call, status };
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const transports = { child: () => child(script), HTTP: async (t) => (await startHttpServer(t)).keys };
for (const [name, start] of Object.entries(transports)) {
  test(`an MCP server over ${name}`, async (t) => {
    const { call, status, offered, relay, client, stream, mock, ask, told } = await withServer(
      t,
      await start(t),
    );

    await t.test("offers the allowed tools whose schemas are usable, and checks arguments", async () => {
      assert.deepEqual(await call("stock", { sku: "café 🧵" }), { sku: "café 🧵", left: 3 });
      assert.ok(offered().includes("shop__order"));
      assert.ok(!offered().includes("shop__admin") && !offered().includes("shop__pattern"));
      assert.match(relay.log, /MCP tool is skipped.*pattern/);
      assert.equal((await call("admin")).code, "UNKNOWN_TOOL");
      assert.equal((await call("stock", { sku: 5 })).code, "INVALID_ARGS");
      assert.match(
        (await call("stock", { sku: "a--b" })).message,
        /pattern/,
        "the server checks its lookbehind",
      );
    });

    await t.test("gives text, errors and oversized output as one result each", async () => {
      assert.deepEqual(await call("photo"), { text: "A boot\n[image left out]" });
      const { code, message } = await call("fail");
      assert.deepEqual([code, message], ["TOOL_FAILED", "The warehouse is closed."]);
      assert.doesNotMatch(JSON.stringify(stream.frames), /warehouse|A boot/, "the page gets neither");
      assert.match((await call("flood")).message, /output is over/);
    });

    await t.test("runs a tool that is not read-only only once it is approved", async () => {
      mock.reply(calling("shop__order"));
      const sent = await client.submit("buy");
      const { id } = await until(() => stream.calls.find((call) => call.needsApproval));
      assert.equal((await status()).orders, 0);
      await client.command("tool.approval", { id, approved: true });
      await stream.settled(sent);
      assert.deepEqual([told(), stream.calls.at(-1).result.output], [[{ text: "Order 1" }], undefined]);
    });

    await t.test("is told of Stop, and serves others meanwhile", async () => {
      const { request } = mock.reply(calling("shop__wait"));
      await client.submit("wait");
      await request;
      await until(async () => (await status()).waiting === 1);
      await stream.settled(await client.command("chat.stop"));
      await until(async () => (await status()).cancelled === 1);
    });

    await t.test("is not told who asks", async () => {
      assert.doesNotMatch(JSON.stringify(await status()), /visitor:/);
    });

    await t.test("can add a tool later", async () => {
      await call("grow");
      await until(() => ask("hi").then(() => offered().includes("shop__added")));
    });
  });
}

test("a child gets only the named variables, outlasts a reload, and ends with its table or the relay", async (t) => {
  const { relay, status, offered, ask, call, stream } = await withServer(
    t,
    `${child(script)}env = ["MCP_TOKEN"]`,
  );
  const first = await status();
  assert.deepEqual(
    first.variables.filter((name) => !name.startsWith("__CF")),
    ["MCP_TOKEN"],
  );
  await reconfigure(relay, (text) => `${text}\nsystem_prompt = "New."`);
  assert.equal((await status()).pid, first.pid);

  await reconfigure(relay, (text) =>
    text.replace(ALLOWED, 'tools = ["status"]\nsend_principal = true\nshow_output = true'),
  );
  await until(() => listings(relay) === 2 && !isRunning(first.pid), 60_000);
  assert.deepEqual(await call("status"), stream.calls[0].result.output);
  await ask("hi");
  assert.deepEqual(offered(), ["conversation__summarize", "shop__status"]);
  const second = await status();
  assert.match(second.meta["chat-overlay/call"].principal, /^visitor:/);
  assert.equal(await relay.kill("SIGTERM"), 0);
  assert.equal(isRunning(second.pid), false);
  assert.doesNotMatch(relay.log, /own log/);
});

test("a child that dies in a call is started again", async (t) => {
  const { call, relay } = await withServer(t, child(script));
  assert.equal((await call("crash")).code, "OUTCOME_UNKNOWN");
  await until(() => listings(relay) === 2, 60_000);
  assert.equal((await call("stock", { sku: "a" })).left, 3);
});

test("an HTTP server may be down at the start, and die later", async (t) => {
  const first = await startHttpServer(t);
  await first.stop();
  const profile = 'commands = ["shop.stock"]';
  const { call, relay, client, stream } = await withServer(t, first.keys, { isUp: false, profile });
  assert.match(relay.log, /MCP server is unavailable/);
  await client.command("shop.stock", { sku: "a" });
  assert.equal((await until(() => stream.calls[0]?.result)).error.code, "SERVER_UNAVAILABLE");

  const second = await startHttpServer(t, first.port);
  await until(() => listings(relay) === 1, 60_000);
  assert.equal((await call("stock", { sku: "a" })).left, 3);
  const logged = relay.log.length;
  assert.equal((await call("crash")).code, "OUTCOME_UNKNOWN");
  await second.stop();
  await until(() => relay.log.includes("MCP server is unavailable", logged));
  assert.equal((await call("stock", { sku: "a" })).code, "SERVER_UNAVAILABLE");
  await startHttpServer(t, first.port);
  assert.equal((await call("stock", { sku: "a" })).left, 3);
  assert.ok(!relay.log.includes(MCP_TOKEN));
});

test("the config can overrule the server on what is read-only, and limit a call's time", async (t) => {
  const keys = `${child(script)}read_only = ["wait", "status"]\ntimeout_seconds = 2`;
  const { call, status, mock, client, stream } = await withServer(t, keys);
  assert.equal((await call("wait")).code, "TIMEOUT");
  await until(async () => (await status()).cancelled === 1);
  mock.reply(calling("shop__stock", { sku: "a" }));
  await client.submit("stock?");
  await until(() => stream.calls.at(-1).needsApproval);
});

test("a child that cannot start is logged with its cause, and the relay serves", async (t) => {
  const config = `[mcp.a]\ncommand = "./missing"\n${ALLOWED}\n[mcp.b]\n${child("gone.mjs")}${ALLOWED}`;
  const { relay, ask, stream } = await stage(t, { config });
  await until(() => /cannot start .*missing/.test(relay.log) && /Cannot find module/.test(relay.log));
  await ask("hi");
  assert.equal(stream.transcript[1], "assistant: OK");
});

test("a table needs an allowlist and exactly one transport", async (t) => {
  for (const [config, cause] of [
    ['[mcp.a]\ncommand = "x"', /list the tools/],
    [`[mcp.a]\n${ALLOWED}`, /either `url`/],
    [`[mcp.a]\ncommand = "x"\nurl = "https://shop.example"\n${ALLOWED}`, /either `url`/],
    [`[mcp."a.b"]\ncommand = "x"\n${ALLOWED}`, /name is made of/],
    [`[mcp.a]\ncommand = "x"\nenv = ["UNSET"]\n${ALLOWED}`, /UNSET is not set/],
  ]) {
    await assert.rejects(startRelay(t, { config }), cause);
  }
});
