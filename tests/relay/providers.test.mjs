// Each wire end to end: the relay's binary against the strict mock.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startMockProvider, wireNames } from "../support/mock-provider.mjs";
import { until } from "../support/until.mjs";
import { calling, READ_ONLY, stage } from "./stage.mjs";

const SEARCH = "catalog__search";
const tools = { "catalog.search": { keys: READ_ONLY, run: ({ args }) => ({ found: args.query ?? "all" }) } };

for (const wire of wireNames) {
  describe(`the ${wire} wire`, () => {
    test("streams reasoning and text that arrive a byte at a time", async (t) => {
      const { ask, stream } = await stage(t, { wire });
      await ask("hi", { reasoning: ["Hm", "m."], text: ["café ", "東京 🧵"], bytewise: true });
      assert.deepEqual(stream.transcript, ["user: hi", "reasoning: Hmm.", "assistant: café 東京 🧵"]);
    });

    test("answers parallel calls, and returns signatures unchanged even after a restart", async (t) => {
      const { ask, stream, mock, told, crash, client } = await stage(t, { wire, tools });
      const calls = [
        { name: SEARCH, arguments: { query: "boots", weight: 1.1, after: 9007199254740991 } },
        { name: SEARCH, arguments: "" },
      ];
      await ask("find", { reasoning: "Two searches.", text: "Looking.", calls }, { text: "Found." });
      assert.deepEqual(told(), [{ found: "boots" }, { found: "all" }]);
      assert.equal(stream.transcript.at(-1), "assistant: Found.");
      const replayed = mock.requests[1].turns[1];
      assert.equal(replayed.reasoning, "Two searches.");

      await (await crash()).settled(await client.submit("thanks"));
      assert.deepEqual(mock.refusals, []);
      assert.deepEqual(mock.requests[2].turns[1], replayed);
    });

    test("hands a conversation with calls over to every other wire", async (t) => {
      const { ask, mock, relay, crash, client } = await stage(t, { wire, tools });
      await ask(
        "find",
        { reasoning: "Secret plan.", ...calling(SEARCH, { query: "boots" }) },
        { text: "Found." },
      );
      for (const other of wireNames.filter((other) => other !== wire)) {
        const search = `[tools."catalog.search"]\nurl = "${mock.origin}/unused"\nsecret_env = "HOOK_SECRET"\n`;
        await relay.configure(`[profiles.default]\n${mock.profile(other)}${search}`);
        await (await crash()).settled(await client.submit("more"));
        const { wire: used, turns, body } = mock.requests.at(-1);
        assert.deepEqual([used, turns[1].calls[0].name, turns[1].signatures], [other, SEARCH, []]);
        assert.doesNotMatch(JSON.stringify(body), /Secret plan/);
      }
      assert.deepEqual(mock.refusals, []);
    });

    test("closes the provider's connection on Stop, and the next message works", async (t) => {
      const { ask, client, stream, mock } = await stage(t, { wire, tools });
      const reply = mock.reply({ reasoning: "Hmm.", text: "Looking", ...calling(SEARCH), holdAfter: 2 });
      await client.submit("find");
      await until(() => stream.messages[2]);
      await stream.settled(await client.command("chat.stop", {}));
      assert.equal(await reply.closed, true);
      await ask("hello");
      assert.deepEqual(stream.transcript.slice(2), [
        "assistant (stopped): Looking",
        "user: hello",
        "assistant: OK",
      ]);
    });

    test("keeps the partial text when the stream is cut, is closed or fails", async (t) => {
      const { ask, stream, mock, client, hooks } = await stage(t, { wire, tools });
      const ends = {
        cut: "MODEL_INTERRUPTED",
        close: "MODEL_INTERRUPTED",
        error: "MODEL_UNAVAILABLE",
      };
      for (const [end, code] of Object.entries(ends)) {
        const reply = mock.reply({ text: ["Hel", "lo"], ...calling(SEARCH), holdAfter: 2, end });
        const sent = await client.submit(end);
        await until(
          () => stream.messages.at(-2)?.content === end && stream.messages.at(-1).content === "Hello",
        );
        reply.release();
        await stream.settled(sent);
        assert.equal(stream.transcript.at(-1), "assistant (failed): Hello", end);
        assert.deepEqual([stream.run.error.code, stream.run.error.retryable], [code, true], end);
      }
      await ask("again");
      assert.deepEqual([mock.requests.length, hooks.requests.length], [4, 0]);
    });

    test("times out a silent stream and hangs up", async (t) => {
      const { ask, stream, mock } = await stage(t, { wire, profile: "silence_timeout_seconds = 1\n" });
      await ask("hi", { text: "Hel", end: "silence" });
      assert.deepEqual(
        [stream.transcript[1], stream.run.error.code],
        ["assistant (failed): Hel", "MODEL_TIMEOUT"],
      );
      await until(() => mock.requests[0].closed);
    });

    test("takes a message straight after tool results", async (t) => {
      const { ask, stream } = await stage(t, { wire, tools });
      await ask("find", calling(SEARCH), {});
      await ask("hello");
      assert.deepEqual(stream.transcript, ["user: find", "user: hello", "assistant: OK"]);
    });

    test("retries a rate limit unseen", async (t) => {
      const { ask, stream } = await stage(t, { wire });
      await ask("hi", { status: 429, headers: { "retry-after": "0" } }, { text: "Hello" });
      assert.deepEqual([stream.transcript, stream.events("error")], [["user: hi", "assistant: Hello"], []]);
    });

    test("goes on after the history outgrows a small model", async (t) => {
      const big = { "catalog.search": { keys: READ_ONLY, run: () => "boots ".repeat(50_000) } };
      const { client, stream, mock, lastTurn } = await stage(t, {
        wire,
        tools: big,
        model: { contextTokens: 4096 },
      });
      for (const message of ["one", "two", "three"]) {
        mock.reply(calling(SEARCH));
        mock.reply({ text: "word ".repeat(1500) });
        await stream.settled(await client.submit(message));
        assert.match(lastTurn().results[0].content, /truncated/);
      }
      await stream.settled(await client.submit("hi"));
      assert.deepEqual([stream.transcript.at(-1), stream.events("error")], ["assistant: OK", []]);
      assert.ok(mock.refusals.length > 0);
      for (const refusal of mock.refusals) assert.match(refusal, /tokens|context window/);
    });

    test("logs neither the key nor the conversation, at any level", async (t) => {
      const key = "private-key-77aa";
      const env = { MOCK_MODEL_KEY: key, RUST_LOG: "trace" };
      const { client, stream, relay, mock } = await stage(t, { wire, env, model: { key } });
      const quoting = { error: { type: "authentication_error", message: `${key} said zanzibar` } };
      mock.reply({ text: "zanzibar" });
      mock.reply({ raw: `event: error\ndata: ${JSON.stringify({ type: "error", ...quoting })}\n\n` });
      mock.reply({ status: 401, body: quoting });
      for (let round = 0; round < 3; round++) await stream.settled(await client.submit("zanzibar"));
      await until(() => relay.log.includes("HTTP 401"));
      assert.doesNotMatch(relay.log + JSON.stringify(stream.events("error")), /zanzibar|private-key/);
    });

    // Gemini sends arguments as an object, so they cannot be broken.
    if (wire === "gemini") return;
    test("tells the model about broken arguments and runs nothing", async (t) => {
      const { ask, told, hooks } = await stage(t, { wire, tools });
      for (const truncated of [false, true]) {
        await ask("find", { ...calling(SEARCH, '{"query": "bo'), truncated }, { text: "Sorry." });
        assert.equal(told()[0].code, "INVALID_ARGS");
        assert.match(told()[0].message, truncated ? /cut off/ : /not valid JSON/);
      }
      assert.deepEqual(hooks.requests, []);
    });
  });
}

test("the mock refuses what real providers refuse", async (t) => {
  const mock = await startMockProvider(t, { contextTokens: 1000 });
  const post = async (body, key = mock.env.MOCK_MODEL_KEY) => {
    const response = await fetch(`${mock.baseUrl("anthropic")}/v1/messages`, {
      method: "POST",
      headers: { "x-api-key": key, "anthropic-version": "2023-06-01" },
      body: JSON.stringify({ stream: true, max_tokens: 9, messages: [user("hi")], ...body }),
    });
    return response.text();
  };
  const user = (content) => ({ role: "user", content });
  const after = (content, next = "hi") => ({
    messages: [user("hi"), { role: "assistant", content }, user(next)],
  });
  const call = { type: "tool_use", id: "c1", name: "a", input: {} };
  const result = [{ type: "tool_result", tool_use_id: "c1", content: "1" }];

  mock.reply({ reasoning: "Hmm.", calls: [{ id: "c1", name: "a" }] });
  const [, signature] = /"signature":"([^"]+)"/.exec(await post({}));
  const thinking = { type: "thinking", thinking: "Hmm.", signature };
  assert.match(await post(after([thinking, call], result)), /message_stop/);
  assert.match(await post({}, "other"), /authentication_error/);
  for (const [body, refusal] of [
    [{ tools: [{ name: "a.b", input_schema: { type: "object" } }] }, /does not match/],
    [{ tools: [{ name: "a", input_schema: { type: "object", oneOf: [] } }] }, /plain object/],
    [{ messages: [user("a"), user("b")] }, /alternate/],
    [{ messages: [user("word ".repeat(1000))] }, /too long/],
    [after([]), /is empty/],
    [after([thinking, call]), /were answered by/],
    [after([call], result), /signature is missing/],
    [after([{ ...thinking, signature: "forged" }, call], result), /invalid signature/],
    [after([{ ...thinking, thinking: "Other." }, call], result), /reasoning was changed/],
  ]) {
    assert.match(await post(body), refusal);
  }
});
