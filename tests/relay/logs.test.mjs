import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { calling, HOOK_SECRET, HOST_AUTH, HOST_SECRET, READ_ONLY, stage, unreachable } from "./stage.mjs";

test("at the finest level the log holds no conversation, token or secret", async (t) => {
  const refuse = (_, response) => void response.writeHead(422).end('{"message":"PRIVATE refusal"}');
  const { client, stream, relay, mock, ask, user } = await stage(t, {
    config: HOST_AUTH,
    env: { RUST_LOG: "trace" },
    profile: 'system_prompt = "PRIVATE prompt"',
    tools: {
      look: { keys: READ_ONLY, run: () => ({ found: "PRIVATE output" }) },
      refuse: { keys: READ_ONLY, run: refuse },
      down: { keys: READ_ONLY, url: (url) => `${unreachable(url)}?key=PRIVATE` },
    },
  });
  const member = user("PRIVATE@shop.example");
  await member
    .with({ token: undefined })
    .follow({ protocols: ["sessionstream.v1", `bearer.${member.token}`] });
  await client.command("context.patch", { patch: { email: "PRIVATE context" } });
  const calls = ["look", "refuse", "down", "PRIVATE"].flatMap(
    (name) => calling(name, { q: "PRIVATE" }).calls,
  );
  await ask("PRIVATE question", { reasoning: "PRIVATE thought", calls }, { text: "PRIVATE answer" });
  await ask("PRIVATE again", { status: 400, body: { error: { message: "PRIVATE quoted by the provider" } } });
  await ask("PRIVATE once more", { raw: "data: {PRIVATE\n\n" });
  await client.request("POST", "/commands", '{"text": PRIVATE');
  stream.send("PRIVATE frame");
  await stream.frame("error");
  await relay.kill("SIGTERM");
  await until(() => relay.log.includes("shutting down"));

  assert.match(relay.log, /DEBUG.*BAD_JSON/);
  assert.match(relay.log, /MODEL_REJECTED/);
  for (const secret of [
    "PRIVATE",
    client.token,
    member.token,
    HOST_SECRET,
    HOOK_SECRET,
    mock.env.MOCK_MODEL_KEY,
  ]) {
    assert.deepEqual(
      relay.log.split("\n").filter((line) => line.includes(secret)),
      [],
    );
  }
});
