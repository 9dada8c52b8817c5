import assert from "node:assert/strict";
import { test } from "node:test";
import { wireNames } from "../support/mock-provider.mjs";
import { until } from "../support/until.mjs";
import { calling, hang, object, READ_ONLY, stage, string } from "./stage.mjs";

const look = { keys: READ_ONLY, run: ({ args }) => ({ saw: args }) };

for (const wire of wireNames) {
  test(`${wire}: parallel calls wait for the reply's end and give one continuation`, async (t) => {
    const tools = { "shop.look": look, slow: { keys: READ_ONLY, run: hang } };
    const { client, stream, mock, hooks, told } = await stage(t, { wire, tools });
    const calls = [calling("slow"), calling("shop__look", { n: 1 }), calling("shop__look", { n: 2 })];
    const reply = mock.reply({
      reasoning: "Three.",
      calls: calls.flatMap(({ calls }) => calls),
      holdAfter: Infinity,
    });
    const sent = await client.submit("hi");
    await reply.held;
    assert.deepEqual([(await client.snapshot()).calls, hooks.requests], [[], []]);
    reply.release();
    await until(() => stream.events("tool.result").length === 2 && hooks.requests.length === 3);
    assert.deepEqual([mock.requests.length, stream.run.status], [1, "tool"]);
    hooks.requests.find(({ tool }) => tool === "slow").response.end('{"late":true}');
    await stream.settled(sent);
    assert.deepEqual([mock.requests.length, mock.refusals], [2, []]);
    assert.deepEqual(told(), [{ late: true }, { saw: { n: 1 } }, { saw: { n: 2 } }]);
  });

  test(`${wire}: Stop during a tool aborts it and gives it one result, and the next message works`, async (t) => {
    const { client, stream, mock, hooks, ask } = await stage(t, {
      wire,
      tools: { slow: { keys: READ_ONLY, run: hang } },
    });
    mock.reply(calling("slow"));
    await client.submit("hi");
    const request = await hooks.request();
    await client.command("chat.stop");
    await until(() => request.aborted);
    await ask("hello");
    assert.deepEqual(
      stream.events("tool.result").map(({ error }) => error.code),
      ["CANCELLED"],
    );
    assert.match(mock.requests[1].turns[2].results[0].content, /CANCELLED/);
    assert.equal(stream.transcript.at(-1), "assistant: OK");
  });
}

test("a model that never stops calling is stopped after eight steps, and Retry lets it go on", async (t) => {
  const { client, stream, mock, hooks, ask } = await stage(t, { tools: { look } });
  await ask("hi", ...Array(9).fill(calling("look")));
  assert.deepEqual(
    [stream.run.error.code, mock.requests.length, hooks.requests.length],
    ["STEP_LIMIT", 8, 8],
  );
  await stream.settled(await client.command("chat.retry"));
  assert.deepEqual([stream.transcript.at(-1), hooks.requests.length], ["assistant: OK", 9]);
});

test("a call that is stopped or cut off halfway through its arguments never runs", async (t) => {
  const { client, stream, mock, hooks, ask, told } = await stage(t, { tools: { look } });
  const reply = mock.reply({ ...calling("look", ['{"q":"te', 'nt"}']), holdAfter: 1 });
  await client.submit("hi");
  await reply.held;
  await client.command("chat.stop");
  await ask("again", { ...calling("look", '{"q":"tent"}'), end: "close" });
  await ask("once more", { ...calling("look", '{"q":"te'), truncated: true });
  assert.equal(told()[0].code, "INVALID_ARGS");
  assert.deepEqual([hooks.requests, stream.transcript.at(-1)], [[], "assistant: OK"]);
});

test("empty arguments are {}, and bad ones or an unknown name go back to the model", async (t) => {
  const find = {
    keys: `${READ_ONLY}input = { type = "object", properties = { limit = { type = "integer" } } }`,
  };
  const { hooks, ask, told, stream } = await stage(t, { tools: { find } });
  const deep = `{"a":${"[".repeat(100)}${"]".repeat(100)}}`;
  const calls = ["", "{oops", "[1]", '{"limit":"ten"}', deep].map((text) => ({
    name: "find",
    arguments: text,
  }));
  await ask("hi", { calls: [...calls, { name: "no.such tool" }] });
  assert.deepEqual(
    hooks.requests.map(({ body }) => body.args),
    [{}],
  );
  const codes = [undefined, ...Array(4).fill("INVALID_ARGS"), "UNKNOWN_TOOL"];
  assert.deepEqual(
    told().map(({ code }) => code),
    codes,
  );
  assert.deepEqual(
    stream.calls.map(({ result }) => result.error?.code),
    codes,
  );
  assert.match(told()[3].message, /\/limit.*integer/);
});

test("of a flood of calls only 32 run, but every one gets a result", async (t) => {
  const { hooks, ask, told } = await stage(t, { tools: { look } });
  await ask("hi", { calls: Array(40).fill({ name: "look" }) });
  assert.deepEqual([hooks.requests.length, told().length], [32, 40]);
  assert.match(told()[39].message, /Not run/);
});

test("huge results are capped with a marker, and a history that outgrows the model still works", async (t) => {
  const tools = { dump: { keys: READ_ONLY, run: () => ({ text: "東".repeat(100_000) }) } };
  const { stream, mock, ask, lastTurn } = await stage(t, {
    tools,
    profile: "context_tokens = 40000",
    model: { contextTokens: 40_000 },
  });
  for (let round = 0; round < 6; round++) {
    await ask(`dump ${round}`, calling("dump"));
    const [{ content }] = lastTurn().results;
    assert.ok(Buffer.byteLength(content) < 33_000);
    assert.match(content, /東… \[truncated/);
  }
  await ask("hi");
  assert.notEqual(mock.requests.at(-1).turns[0].text, "dump 0");
  assert.deepEqual([stream.transcript[0], stream.transcript.at(-1)], ["user: dump 0", "assistant: OK"]);
});

test("a profile's list of tools is all that the model is offered or can run", async (t) => {
  const { hooks, ask, told, offered } = await stage(t, {
    profile: 'tools = ["shop.*"]',
    tools: { "shop.look": look, "admin.look": look },
    page: { tools: [{ name: "shop.scroll" }, { name: "page.read" }] },
  });
  await ask("hi", calling("admin.look"));
  assert.deepEqual(offered().sort(), ["shop__look", "shop__scroll"]);
  assert.deepEqual([told()[0].code, hooks.requests], ["UNKNOWN_TOOL", []]);
});

test("a tool that only private profiles list is kept from a public profile that lists none", async (t) => {
  const profile = (name, keys) => `[profiles.${name}]\nextends = "default"\n${keys}\n`;
  const config =
    profile("staff", 'tools = ["refund", "search", "conversation.*"]\ncommands = ["wipe"]') +
    profile("owner", 'tools = ["*"]') +
    profile("finder", 'public = true\ntools = ["search"]');
  const tools = { refund: look, wipe: look, search: look, hours: look };
  const { ask, told, offered, hooks } = await stage(t, {
    config,
    tools,
    page: { tools: [{ name: "refund" }] },
  });
  await ask("hi", calling("refund"));
  assert.deepEqual(offered(), ["conversation__summarize", "hours", "search"]);
  assert.deepEqual([told()[0].code, hooks.requests], ["UNKNOWN_TOOL", []]);
});

test("conversation.summarize has the model summarize the transcript, out of the timeline", async (t) => {
  const { stream, mock, ask, told } = await stage(t, { profile: 'tools = ["conversation.summarize"]' });
  await ask("I need a tent", { text: "Try the Ridge 2." });
  await ask("Sum up", calling("conversation__summarize"), { text: "A tent was sought." }, { text: "Done." });
  assert.match(mock.requests[2].turns[0].text, /User: I need a tent\s+Assistant: Try the Ridge 2\./);
  assert.deepEqual(told(), [{ summary: "A tent was sought." }]);
  assert.deepEqual(stream.transcript.slice(2), ["user: Sum up", "assistant: Done."]);
});

test("a profile's starters give way to a tool's suggestions, and those to the next message", async (t) => {
  const tools = {
    look: { keys: READ_ONLY, run: () => ({ suggestions: ["Compare", " ", "x".repeat(300)] }) },
  };
  const { client, stream, ask } = await stage(t, { tools, profile: 'suggestions = ["Find a tent"]' });
  assert.deepEqual([stream.suggestions, await client.sessions()], [["Find a tent"], []]);
  await ask("hi", calling("look"));
  assert.deepEqual(stream.suggestions, ["Compare"]);
  await ask("Compare");
  assert.deepEqual([stream.suggestions, (await client.snapshot()).suggestions], [[], []]);
});

test("each tool is offered with its schema, and a page cannot shadow a server tool", async (t) => {
  const input = object({ q: string });
  const { mock, hooks, ask } = await stage(t, {
    tools: { look },
    page: {
      tools: [
        { name: "look", input },
        { name: "find", input },
      ],
    },
  });
  await ask("hi", calling("look"));
  const schemas = Object.fromEntries(mock.requests[0].tools.map(({ name, input }) => [name, input]));
  assert.deepEqual([schemas.find, schemas.look.required, hooks.requests.length], [input, undefined, 1]);
});

for (const wire of ["openai-chat", "openai", "gemini"]) {
  test(`tools past the 128 that ${wire} takes can still be called`, async (t) => {
    const names = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${100 + index}`);
    const tools = Object.fromEntries(names("z", 100).map((name) => [name, look]));
    const { client, mock, ask, offered, hooks, stream } = await stage(t, { wire, tools });
    for (const total of [128, 129, 221]) {
      await client.command("session.capabilities", {
        tools: names("a", total - 101).map((name) => ({ name })),
      });
      const isOver = total > 128;
      const gateway = calling("relay__more_tools", { tool: "z199", arguments: { total } });
      await ask("hi", { reasoning: "Look.", ...(isOver ? gateway : calling("z199", { total })) });
      assert.deepEqual([offered().length, mock.requests.at(-1).system.includes("z199")], [128, isOver]);
      assert.deepEqual([stream.calls.at(-1).tool, hooks.requests.at(-1).body.args], ["z199", { total }]);
    }
  });
}
