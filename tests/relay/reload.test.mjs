import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { createVisitor } from "../support/client.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { assertRefused, READ_ONLY, reconfigure, stage } from "./stage.mjs";

test("a saved config applies to the next answer, while the socket and the running answer go on", async (t) => {
  const { relay, client, stream, mock, ask } = await stage(t, { profile: 'system_prompt = "Old."' });
  const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
  const sent = await client.submit("one");
  await reply.held;
  assert.equal(await reconfigure(relay, (text) => text.replace("Old.", "New.")), "reloaded");
  reply.release();
  await stream.settled(sent);
  await ask("two");
  assert.deepEqual(stream.transcript, ["user: one", "assistant: Hello", "user: two", "assistant: OK"]);
  assert.match(mock.requests[0].system, /^Old\./);
  assert.match(mock.requests[1].system, /^New\./);
  assert.deepEqual([stream.ended, stream.all("snapshot").length], [false, 1]);
});

test("a bad file is logged with its cause and leaves the old config, until it is mended", async (t) => {
  const { relay, mock, ask } = await stage(t, { profile: 'system_prompt = "Old."' });
  let good;
  for (const [spoil, cause] of [
    [(text) => `${text}\nmodle = "m"`, /line \d+: unknown field `modle`/],
    [(text) => `${text}\ncommands = ["cart.add"]`, /no server tool/],
    [(text) => `database = "sqlite://other.db"\n${text}`, /only with a restart/],
  ]) {
    const outcome = await reconfigure(relay, (text) => {
      good ??= text.replace("Old.", "New.");
      return spoil(good);
    });
    assert.match(outcome, cause);
    await ask("hi");
    assert.match(mock.requests.at(-1).system, /^Old\./);
  }
  await reconfigure(relay, () => good);
  await ask("hi");
  assert.match(mock.requests.at(-1).system, /^New\./);
});

test("SIGHUP rereads the files that the config names, and hands out no fresh allowance", async (t) => {
  const rules = (text) => `[[rule]]\n[[rule.step]]\ntext = "${text}"`;
  const config =
    '[limits]\nmessages_per_minute = 1\n[profiles.default]\nprovider = "scripted"\nscript = "r.toml"';
  const relay = await startRelay(t, { config, files: { "r.toml": rules("old") } });
  const [first, second] = [await createVisitor(t, relay), await createVisitor(t, relay)];
  await first.submit("hi");
  await writeFile(join(relay.folder, "r.toml"), rules("new"));
  process.kill(relay.pid, "SIGHUP");
  await until(() => relay.log.includes("reloaded"));
  assertRefused(await first.post("chat.submit", { text: "hi" }), 429, "RATE_LIMITED");
  const stream = await second.follow();
  await stream.settled(await second.submit("hi"));
  assert.equal(stream.transcript[1], "assistant: new");
});

test("a profile takes from the one it extends whatever it does not set, except being public", async (t) => {
  const profile = `public = true\nsystem_prompt = "Base."\nsuggestions = ["Hours?"]\nwelcome = "Hello!"
[profiles.returns]\nextends = "default"\npublic = true\nmodel = "small"\ntools = ["orders.*"]\nwelcome = "Returns desk"
[profiles.staff]\nextends = "returns"`;
  const tools = { "orders.find": { keys: READ_ONLY }, "catalog.search": { keys: READ_ONLY } };
  const { client, stream, mock, offered } = await stage(t, { profile, tools });
  const returns = client.with({ app: "returns" });
  const other = await returns.follow();
  assert.deepEqual(stream.payloads("Suggestions"), [{ suggestions: ["Hours?"], welcome: "Hello!" }]);
  assert.deepEqual(other.payloads("Suggestions"), [{ suggestions: ["Hours?"], welcome: "Returns desk" }]);
  await other.settled(await returns.submit("hi"));
  assert.deepEqual([mock.requests[0].body.model, offered()], ["small", ["orders__find"]]);
  assert.match(mock.requests[0].system, /^Base\./);
  assert.deepEqual(other.payloads("Suggestions"), [{ suggestions: [], welcome: "" }]);
  assertRefused(await client.with({ app: "staff" }).post("chat.stop"), 403, "APP_NOT_ALLOWED");
});
