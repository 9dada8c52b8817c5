// Each limit of docs/limits.md past which something is cut or left out: at it, just over it, and far over it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { calling, HOST_AUTH, OPERATOR, READ_ONLY, staff, stage, startHooks } from "../relay/stage.mjs";
import { until } from "../support/until.mjs";
import { capMemory, withoutMemoryCap } from "./memory-cap.mjs";
import { KiB, list, MB, MiB, nested, pdf, sized, upload, x } from "./sizes.mjs";

const longestRun = (text) => Math.max(0, ...(text.match(/x+/g) ?? []).map((run) => run.length));
const count = (text, part) => text.split(part).length - 1;
const tools = {
  echo: { keys: READ_ONLY, run: ({ args }) => args.output ?? x(args.bytes ?? 1) },
  fail: {
    keys: READ_ONLY,
    run: ({ args }, response) => void response.writeHead(400).end(JSON.stringify(args)),
  },
};

async function inTurn(length, make) {
  for (let start = 0; start < length; start += 50) {
    await Promise.all(list(Math.min(50, length - start), (index) => make(start + index)));
  }
}

async function sendFiles({ client, ask, request }, files) {
  for (const [id, bytes] of files.entries()) {
    await upload(client, bytes, id);
    await ask({ attachments: [{ id: `${id}` }] });
  }
  return files.length - count(JSON.stringify(request().body), "that you cannot see");
}

async function operatorWrites({ client, ask, operator, path, request }, texts) {
  await client.command("chat.stop");
  for (const text of texts) await operator.request("POST", `${path}/messages`, { text });
  await operator.request("POST", `${path}/release`);
  await ask();
  return request().turns.at(-1).text;
}

/** [limit, far over, how much is kept of something of that size] */
const cuts = {
  "a title from the first message": [
    60,
    32_000,
    async ({ client, ask }, size) => {
      await ask({ text: x(size) });
      return longestRun((await client.sessions())[0].title);
    },
  ],
  "a file's name": [
    200,
    50_000,
    async ({ client }, size) => (await upload(client, "text", "f", x(size))).body.name.length,
  ],
  "the output that the model gets": [
    32_000,
    MiB,
    async ({ call }, size) => {
      const content = await call("echo", { bytes: size - 2 });
      assert.equal(content.includes("truncated"), size > 32_000);
      return Math.min(content.length, `${content}…`.indexOf("…"));
    },
  ],
  "a tool's error": [
    2000,
    500_000,
    async ({ call }, size) => longestRun(await call("fail", { message: x(size) })),
  ],
  "a tool's error code": [
    100,
    500_000,
    async ({ call }, size) => longestRun(await call("fail", { code: x(size), message: "No." })),
  ],
  "a tool's suggestions": [
    6,
    10_000,
    async ({ call, stream }, size) => {
      await call("echo", { output: { suggestions: list(size, String) } });
      return stream.events("suggestions.set").at(-1).suggestions.length;
    },
  ],
  "the actions that the model hears of": [
    40,
    100,
    async ({ client, ask, request }, size) => {
      await client.command("session.capabilities", { actions: [{ name: "act" }] });
      for (const number of list(size, Number)) {
        await client.command("tool.result", { id: (await client.command("act", { number })).id, ok: true });
      }
      await ask();
      assert.ok(request().turns[0].text.includes(`"number":${size - 1}}`), "the latest is kept");
      return count(request().turns[0].text, '"number"');
    },
  ],
  "an action's data for the model": [
    2000,
    64 * KiB,
    async ({ client, ask, request }, size) => {
      await client.command("session.capabilities", { actions: [{ name: "act" }] });
      const { id } = await client.command(
        "act",
        sized(size, (a) => ({ a })),
      );
      await client.command("tool.result", { id, ok: true });
      await ask();
      const [{ data }] = JSON.parse(request().turns[0].text.split("\n")[2]);
      return typeof data === "string" ? data.indexOf("…") : JSON.stringify(data).length;
    },
  ],
  "the handoff messages that the model hears of": [
    40,
    200,
    async (scene, size) =>
      count(
        await operatorWrites(
          scene,
          list(size, () => "Hello"),
        ),
        "Hello",
      ),
  ],
  "a handoff message for the model": [
    2000,
    32_000,
    async (scene, size) => longestRun(await operatorWrites(scene, [x(size)])),
  ],
  "the transcript to summarize": [
    200_000,
    2 * MB,
    async ({ ask, call, request }, size) => {
      await ask({}, { text: x(size - "User: hi\n\nAssistant: \n\nUser: hi".length) });
      await call("conversation__summarize", {});
      return request(-2).turns[0].text.replace(/^.*\n\n(\[The start is left out.*?…)?/, "").length;
    },
  ],
  "the files of a request": [
    20,
    30,
    (scene, size) =>
      sendFiles(
        scene,
        list(size, () => "text"),
      ),
  ],
  "the pages whose declarations are kept": [
    512,
    700,
    async ({ client }, size) => {
      const page = (index) => client.with({ clientId: `p${index}` });
      const declare = (index) =>
        page(index).command("session.capabilities", {
          actions: [{ name: "act", input: { required: ["a"] } }],
        });
      await inTurn(size, declare);
      let known = 0;
      await inTurn(size, async (index) => {
        if ((await page(index).post("act", {})).body.code === "INVALID_COMMAND") known++;
      });
      return known;
    },
  ],
  "the earlier pages of a tab": [
    32,
    5000,
    async ({ client }, size) => {
      const replaces = list(size, (index) => `p${index}`);
      await client.command("session.capabilities", {
        replaces,
        actions: [{ name: "act", input: { required: ["a"] } }],
      });
      const answers = await Promise.all(
        replaces.slice(0, 50).map((clientId) => client.with({ clientId }).post("act", {})),
      );
      return answers.filter(({ body }) => body.code === "INVALID_COMMAND").length;
    },
  ],
};

/** [limit, far over, whether something of that size is taken] */
const drops = {
  "a suggestion": [
    200,
    500_000,
    async ({ call, stream }, size) => {
      await call("echo", { output: { suggestions: [x(size), "Short"] } });
      return stream.events("suggestions.set").at(-1).suggestions.length === 2;
    },
  ],
  "the depth of a call's arguments": [
    64,
    128,
    async ({ call }, size) => !(await call("echo", `{"a":${nested(size - 1)}}`)).includes("INVALID_ARGS"),
  ],
  "the depth of a reply's JSON": [
    128,
    100_000,
    async ({ ask, stream }, size) => {
      await ask({}, calling("echo", [`{"text":"\\`, `"${"[".repeat(200)}","a":`, `${nested(size - 1)}}`]));
      return stream.run.error?.code !== "MODEL_BAD_RESPONSE";
    },
  ],
  "the path of a widget's streaming argument": [
    2 * KiB,
    200_000,
    async ({ client, ask, stream }, size) => {
      await client.command("session.capabilities", { widgets: [{ name: "card" }] });
      await ask({}, calling("show_card", [`{"${x(size - 1)}":"a`, 'b"}']));
      assert.deepEqual(
        stream.events("widget.complete").map(({ status }) => status),
        ["ready"],
      );
      return stream.events("widget.patch").length > 0;
    },
  ],
  "the bytes of a request's files": [
    14 * MB,
    20 * MB,
    async (scene, size) => (await sendFiles(scene, [pdf(Math.ceil(size / 2)), pdf(size >> 1)])) === 2,
  ],
  "a provider's unfinished event": [
    4 * MiB,
    40 * MiB,
    async ({ ask, stream }, size) => {
      await ask({}, { raw: `data: {"choices":[{"index":0,"delta":{"content":"OK"}}]}\n\n:${x(size - 1)}` });
      return stream.run.error.code === "MODEL_INTERRUPTED";
    },
  ],
  "a provider's stream": [
    64 * MiB,
    100 * MiB,
    async ({ ask, stream }, size) => {
      const padding = Buffer.alloc(size - ANSWER.length, `:${x(KiB - 3)}\n\n`).fill(
        "\n",
        size - ANSWER.length - 2,
      );
      await ask({}, { raw: Buffer.concat([padding, Buffer.from(ANSWER)]) });
      return stream.run.error?.code !== "MODEL_BAD_RESPONSE";
    },
  ],
  "a handoff's transcript": [
    80_000,
    120_000,
    async ({ client, operator, path, desk }, size) => {
      const long = "🧵".repeat(size / 4 - 100);
      const entry = sized(size - long.length, (rest) => ({
        id: "operator-a",
        role: "operator",
        content: long + rest,
      }));
      await client.command("chat.stop");
      await operator.request("POST", `${path}/messages`, { id: "a", text: entry.content });
      await operator.request("POST", `${path}/release`);
      const sent = desk.requests.length;
      await client.command("handoff.request", {});
      const { transcript, truncated } = (await desk.request(sent)).body;
      assert.match(transcript[0]?.content ?? "", /^(🧵){1000}/u, "the person gets at least its start");
      assert.equal(transcript[0].content !== entry.content, truncated);
      return !truncated;
    },
  ],
};
const ANSWER =
  'data: {"choices":[{"index":0,"delta":{"content":"OK"},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n';

const options = { skip: withoutMemoryCap, timeout: 240_000 };
const roomy = `${HOST_AUTH}${OPERATOR}[limits]\nmessages_per_minute = 10000\nmodel_tokens_per_visitor_per_day = 100000000\nmodel_tokens_per_day = 1000000000\n`;

test("what is at a limit stays whole, and what is over it is cut or left out", options, async (t) => {
  const desk = await startHooks(t, { desk: {} });
  const { relay, mock, user } = await stage(t, {
    config: `${roomy}[handoff]\nurl = "${desk.origin}/desk"\nsecret_env = "HOOK_SECRET"`,
    profile: 'attachments = ["text", "pdf"]\ncontext_tokens = 10000000',
    model: { contextTokens: Infinity },
    tools,
  });
  const growth = capMemory(relay, 768);
  let users = 0;
  async function attempt(measure, size) {
    const client = user(`u${++users}`);
    const stream = await client.follow();
    const request = (index = -1) => mock.requests.at(index);
    const ask = async (payload, reply) => {
      if (reply) mock.reply(reply);
      await stream.settled(await client.command("chat.submit", { text: "hi", ...payload }));
    };
    const call = async (name, args) => {
      await ask({}, calling(name, [typeof args === "string" ? args : JSON.stringify(args)]));
      return request().turns.at(-1).results[0].content;
    };
    const path = `/operator/sessions/default/user:u${users}/s1`;
    const outcome = await measure(
      { client, stream, ask, call, request, desk, operator: staff(t, relay), path },
      size,
    );
    stream.close();
    assert.deepEqual(mock.refusals, []);
    mock.requests.length = 0;
    return outcome;
  }
  for (const [name, [limit, far, measure]] of Object.entries({ ...cuts, ...drops })) {
    await t.test(name, async () => {
      const outcomes = [];
      for (const size of [limit, limit + 1, far]) outcomes.push(await attempt(measure, size));
      assert.deepEqual(outcomes, name in cuts ? [limit, limit, limit] : [true, false, false]);
    });
  }
  t.diagnostic(`the relay grew by ${growth()} MB at most`);
});

test("the latest 500 conversations and 1,000 handoffs are listed", options, async (t) => {
  const { relay, user } = await stage(t, { config: roomy });
  capMemory(relay, 256);
  const session = (index) => user("u1", {}, { sessionId: `s${index}` });
  let made = 0;
  for (const total of [500, 501, 1000, 1001, 1500]) {
    await inTurn(total - made, async (index) => {
      await session(made + index).command("handoff.request", {});
      await session(made + index).command("session.rename", { title: "Help" });
    });
    made = total;
    const [own, waiting] = [
      await session(0).sessions(),
      (await staff(t, relay).request("GET", "/operator/handoffs")).body.sessions,
    ];
    assert.deepEqual([own.length, waiting.length], [500, Math.min(total, 1000)]);
    assert.ok(own.some(({ id }) => id === `s${total - 1}`));
  }
});

test("a JWKS is read up to 1 MiB", options, async (t) => {
  let size;
  const host = await startHooks(t, {
    keys: { run: (_, response) => void response.end('{"keys":[]}'.padEnd(size)) },
  });
  const { relay, client } = await stage(t, {
    config: `${HOST_AUTH}jwks_url = "${host.origin}/keys"\naudience = "chat"`,
  });
  capMemory(relay, 64);
  const token = `${Buffer.from('{"alg":"EdDSA"}').toString("base64url")}.e30.AAAA`;
  const statuses = [];
  for (size of [MiB, MiB + 1, 100 * MiB])
    statuses.push((await client.with({ token }).request("GET", "/me")).status);
  assert.deepEqual(statuses, [401, 503, 503]);
});

test("an MCP server's tools, schemas and descriptions are taken up to their limits", options, async (t) => {
  const tool = (name, more) => ({ name, inputSchema: { type: "object" }, ...more });
  const listed = {
    at: list(100, (index) => tool(`t${index}`)),
    over: list(101, (index) => tool(`t${index}`)),
    far: list(3000, (index) => tool(`t${index}`)),
    schema: [64 * KiB, 64 * KiB + 1, 4 * MiB].map((size) =>
      tool(`t${size}`, { inputSchema: sized(size, (title) => ({ type: "object", title })) }),
    ),
    pages100: [tool("t")],
    pages101: [tool("t")],
    pages1e9: [tool("t")],
    words: [4096, 4097, 4 * MiB].map((size) => tool(`t${size}`, { description: x(size) })),
  };
  const serve = (tools, pages) => ({
    run: ({ id, method, params }, response) => {
      const hello = {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "a", version: "1" },
      };
      response.writeHead(id === undefined ? 202 : 200, { "content-type": "application/json" });
      const page = Number(params?.cursor ?? 1);
      const listing = page < pages ? { tools: [], nextCursor: `${page + 1}` } : { tools };
      return { jsonrpc: "2.0", id, result: method === "initialize" ? hello : listing };
    },
  });
  const servers = await startHooks(
    t,
    Object.fromEntries(
      Object.entries(listed).map(([name, tools]) => [
        name,
        serve(tools, Number(name.split("pages")[1] ?? 1)),
      ]),
    ),
  );
  const config = Object.keys(listed)
    .map((name) => `[mcp.${name}]\nurl = "${servers.origin}/${name}"\ntools = ["*"]\n`)
    .join("");
  const { relay, ask, offered, mock } = await stage(t, { config, wire: "anthropic" });
  capMemory(relay, 256);
  await until(
    () => count(relay.log, "listed its tools") === 6 && count(relay.log, "server is unavailable") === 2,
  );
  await ask("hi");
  const of = (server) => offered().filter((name) => name.startsWith(`${server}__`));
  assert.deepEqual(
    [
      of("at").length,
      of("over").length,
      of("far").length,
      of("schema"),
      offered().filter((name) => name.startsWith("pages")),
    ],
    [100, 100, 100, ["schema__t65536"], ["pages100__t"]],
  );
  const described = mock.requests[0].body.tools.filter(({ name }) => name.startsWith("words"));
  assert.deepEqual(
    described.map(({ description }) => description.length),
    [4096, 4096, 4096],
  );
});
