import assert from "node:assert/strict";
import { test } from "node:test";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, calling, READ_ONLY, staff, stage } from "./stage.mjs";

test("metrics count runs, tokens, calls, refusals and times, behind their key", async (t) => {
  const tools = { look: { keys: READ_ONLY } };
  const { ask, relay, client } = await stage(t, { config: '[metrics]\nkey_env = "STAFF_KEY"', tools });
  const usage = { input: 100, output: 7 };
  await ask("one", { calls: [{ name: "look" }, { name: "made_up" }], usage }, { text: "OK", usage });
  await ask("two", { status: 400 });
  await client.post("made.up");
  assertRefused(await staff(t, relay, client.token).request("GET", "/metrics"), 401, "UNAUTHORIZED");
  const { body, headers } = await staff(t, relay).request("GET", "/metrics");
  assert.match(headers.get("content-type"), /openmetrics/);
  for (const line of [
    'chat_runs_total{app="default",outcome="complete"} 1',
    'chat_runs_total{app="default",outcome="failed"} 1',
    'chat_model_tokens_total{app="default",direction="input"} 200',
    'chat_model_tokens_total{app="default",direction="output"} 14',
    'chat_tool_calls_total{app="default",outcome="OK"} 1',
    'chat_tool_calls_total{app="default",outcome="UNKNOWN_TOOL"} 1',
    'chat_refusals_total{status="400"} 1',
    "chat_model_first_output_seconds_count 2",
    "chat_model_reply_seconds_count 3",
    "chat_server_tool_seconds_count 1",
    "chat_streams 1",
    "# EOF",
  ]) {
    assert.ok(body.split("\n").includes(line), `${line} is not in\n${body}`);
  }
  assert.doesNotMatch(body, /made.up|visitor:/);
});

test("JSON logs have one object a line, with the fields of the work", async (t) => {
  const { ask, relay } = await stage(t, {
    config: 'log_format = "json"',
    tools: { look: { keys: READ_ONLY } },
  });
  await ask("hi", { ...calling("look"), usage: { input: 100 } });
  await relay.kill("SIGTERM");
  await until(() => /shutting down.*\n$/.test(relay.log));
  const lines = relay.log
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.ok(lines.every(({ timestamp, level }) => Date.parse(timestamp) && level));
  const { input_tokens: tokens, span } = lines.find(({ message }) => message === "the model replied");
  assert.deepEqual([tokens, span.app], [100, "default"]);
});

test("the script's files are served compressed to any origin, and only hashed ones are kept for ever", async (t) => {
  const content = "export const greeting = 'hello';\n".repeat(200);
  const files = {
    "chat-overlay.js": content,
    "chunks.json": content,
    "chat-overlay-sdk-6e89f1a1.wasm": content,
  };
  const { folder } = await startRelay(t, { files });
  const relay = await startRelay(t, { config: `cdn = ${JSON.stringify(folder)}` });
  const get = (name, headers) => fetch(`${relay.origin}/cdn/${name}`, { headers });
  for (const [name, encoding, type, caching] of [
    ["chat-overlay.js", "gzip", "text/javascript", "public, max-age=300"],
    ["chunks.json", "br", "application/json", "public, max-age=300"],
    ["chat-overlay-sdk-6e89f1a1.wasm", "br", "application/wasm", "public, max-age=31536000, immutable"],
  ]) {
    const response = await get(name, { "accept-encoding": encoding, origin: "https://shop.example" });
    const names = [
      "content-encoding",
      "content-type",
      "cache-control",
      "access-control-allow-origin",
      "vary",
    ];
    assert.deepEqual(
      names.map((name) => response.headers.get(name)),
      [encoding, type, caching, "*", "accept-encoding"],
    );
    assert.equal(await response.text(), content);
  }
  for (const name of ["chat-overlay-gone.js", "", `..%2F${relay.folder.split("/").at(-1)}%2Frelay.toml`]) {
    const { status, headers } = await get(name);
    assert.deepEqual([status, headers.get("cache-control")], [404, "no-store"]);
  }
  await assert.rejects(startRelay(t, { config: 'cdn = "."' }), /no chat-overlay\.js/);
});
