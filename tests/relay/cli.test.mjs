import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { createClient, createVisitor } from "../support/client.mjs";
import { relayBinary, startRelay } from "../support/relay.mjs";
import { HOST_SECRET } from "./stage.mjs";

function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "chat-relay-cli-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

const run = (cwd, ...args) =>
  spawnSync(relayBinary, args, { cwd, env: { HOST_SECRET }, encoding: "utf8", timeout: 30_000 });

function check(folder, config) {
  writeFileSync(join(folder, "relay.toml"), config);
  return run(folder, "check");
}

function assertFails({ status, stderr }, cause) {
  assert.equal(status, 1, stderr);
  assert.match(stderr, cause);
}

test("init writes a config that passes the check and holds a chat, and never overwrites one", async (t) => {
  const folder = scratchFolder(t);
  assertFails(run(folder, "check"), /relay\.toml.*chat-relay init/);
  assert.equal(run(folder, "init").status, 0);
  assert.equal(run(folder, "check").status, 0);
  const written = readFileSync(join(folder, "relay.toml"), "utf8");
  const relay = await startRelay(t, { config: written.replace(/^(listen|origins) = .*/gm, "") });
  const visitor = await createVisitor(t, relay);
  const stream = await visitor.follow();
  await stream.settled(await visitor.submit("ahoy"));
  assert.match(stream.transcript[1], /^assistant: .*ahoy/s);

  writeFileSync(join(folder, "relay.toml"), "# mine");
  assertFails(run(folder, "init"), /exists/);
  assert.equal(readFileSync(join(folder, "relay.toml"), "utf8"), "# mine");
});

test("a mistake in the config is named with its line", (t) => {
  const folder = scratchFolder(t);
  const profile = '[profiles.default]\nprovider = "scripted"\n';
  const tool = '[tools.pay]\nurl = "https://shop.example/pay"\nsecret_env = "HOST_SECRET"\n';
  for (const [config, cause] of [
    ['\n\nlisen = "x"', /line 3: unknown field `lisen`.*`listen`/],
    ['listen = "8090"', /line 1: .*127\.0\.0\.1:8090/],
    ['database = "chat.db"', /line 1: .*sqlite:\/\//],
    ['origins = [\n"https://a.example",\n"shop.example"]', /line 3: .*https:\/\//],
    ['origins = ["https://shop.example/cart"]', /line 1: .*no path/],
    ["[limits]\nmessages_per_minute = 0", /line 2: .*zero/],
    ["[auth]\nanonymous = false", /line 2: .*secret_env/],
    ['[auth]\nsecret_env = "UNSET"', /line 2: .*UNSET is not set/],
    ['[profiles.default]\nprovider = "opnai"', /line 2: .*openai-chat/],
    ['\n[profiles.default]\nmodel = "m"', /line 2: .*no provider/],
    [`${profile}extends = "base"`, /line 3: .*no profile "?base/],
    [`${profile}extends = "default"`, /line 3: .*circle/],
    [`${profile}widgets = "missing.json"`, /line 3: .*missing\.json/],
    [`${profile}commands = ["cart.add"]`, /cart\.add.*no server tool/],
    [`${tool}input = { type = "string" }`, /line 1: .*"object"/],
    ['\nlisten = "open', /line 2: /],
  ]) {
    assertFails(check(folder, config), cause);
  }
  assertFails(run(folder, "serve"), /relay\.toml, line 2: /);
});

test("a secret that was pasted into the config is not repeated in the error", (t) => {
  const folder = scratchFolder(t);
  for (const line of ['api_key = "sk-pasted"', 'api_key_env = "sk-pasted"', "api_key_env = sk-pasted"]) {
    const outcome = check(folder, `[profiles.default]\nprovider = "openai"\nmodel = "m"\n${line}`);
    assertFails(outcome, /line 4: /);
    assert.doesNotMatch(outcome.stderr, /sk-pasted/);
  }
});

test("a config with CRLF, a BOM or in UTF-16 reads as a plain one, and a legacy encoding is named", (t) => {
  const folder = scratchFolder(t);
  const valid = '# café\n[profiles.default]\nprovider = "scripted"\n';
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  for (const save of [
    crlf,
    (text) => `\ufeff${text}`,
    (text) => utf16(crlf(text)),
    (text) => utf16(text).swap16(),
  ]) {
    assert.equal(check(folder, save(valid)).status, 0);
    assertFails(check(folder, save(`${valid}modle = "m"`)), /line 4: unknown field `modle`/);
  }
  assertFails(check(folder, Buffer.from(valid, "latin1")), /save it as UTF-8/);
});

test("token signs what the relay accepts, and needs a secret", async (t) => {
  const config =
    '[auth]\nsecret_env = "HOST_SECRET"\naudience = "chat"\n[profiles.staff]\nprovider = "scripted"';
  const relay = await startRelay(t, { config, env: { HOST_SECRET } });
  const token = run(relay.folder, "token", "--subject", "u1", "--app", "staff").stdout.trim();
  await createClient(t, relay, { token, app: "staff" }).submit("hi");
  const folder = scratchFolder(t);
  check(folder, "");
  assertFails(run(folder, "token"), /secret_env/);
});

test("the database is private, and a second relay may share neither it nor the port", async (t) => {
  const relay = await startRelay(t);
  assert.equal(statSync(join(relay.folder, "chat.db")).mode & 0o077, 0);
  for (const [port, cause] of [
    [0, /another relay is using it/],
    [relay.port, /cannot listen.*`listen`/],
  ]) {
    writeFileSync(join(relay.folder, "second.toml"), `listen = "127.0.0.1:${port}"`);
    assertFails(run(scratchFolder(t), "serve", "--config", join(relay.folder, "second.toml")), cause);
  }
});

test("a database of a newer relay or of another program is refused and left as it is", async (t) => {
  const relay = await startRelay(t);
  await relay.kill("SIGTERM");
  const path = join(relay.folder, "chat.db");
  const original = readFileSync(path);
  const headerFields = { userVersion: 60, applicationId: 68 };
  for (const [offset, cause] of [
    [headerFields.userVersion, /newer relay/],
    [headerFields.applicationId, /another program/],
  ]) {
    const changed = Buffer.from(original);
    changed.writeUInt32BE(999, offset);
    writeFileSync(path, changed);
    assertFails(run(relay.folder, "serve"), cause);
    assert.ok(readFileSync(path).equals(changed));
  }
});
