// Each limit of docs/limits.md that a request can meet: at it, just over it, and far over it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, calling, HOST_AUTH, READ_ONLY, stage } from "../relay/stage.mjs";
import { until } from "../support/until.mjs";
import { capMemory, withoutMemoryCap } from "./memory-cap.mjs";
import { KiB, list, MB, MiB, nested, pdf, sized, upload, x } from "./sizes.mjs";

const options = { skip: withoutMemoryCap, timeout: 240_000 };
const config = `${HOST_AUTH}[limits]\nmessages_per_minute = 10000\nmodel_tokens_per_visitor_per_day = 100000000`;

const stop = (rest) => `{"id":"a","name":"chat.stop","sessionId":"s","rest":${rest}}`;
const declare = (client, payload) => client.post("session.capabilities", payload);
const declareTool = (client, tool) => declare(client, { tools: [{ name: "a", ...tool }] });

function gif(length, side = 1) {
  const bytes = Buffer.alloc(length).fill("GIF89a", 0, 6);
  bytes.writeUInt16LE(side, 6);
  bytes.writeUInt16LE(1, 8);
  return bytes;
}

async function submitFiles(client, files) {
  for (const [index, bytes] of files.entries()) await upload(client, bytes, index);
  return client.post("chat.submit", {
    text: "hi",
    attachments: list(files.length, (id) => ({ id: `${id}` })),
  });
}

/** Sends data that is checked against `length` schemas, each of which `link`s to the next. */
async function checkChain(client, length, link) {
  const [root, ...levels] = list(length - 1, (level) => link({ $ref: `#/levels/${level}` }, level));
  await declare(client, { actions: [{ name: "act", input: { ...root, levels: [...levels, true] } }] });
  return client.post("act", {});
}

/** [limit, far over, what the refusal says, a request of that size] */
const requests = {
  "a body's bytes": [
    MiB,
    40 * MiB,
    /1048576 bytes/,
    (client, size) => client.request("POST", "/commands", stop(0).padEnd(size)),
  ],
  "a body's depth": [
    64,
    400_000,
    /64 levels|recursion limit/,
    (client, size) => client.request("POST", "/commands", stop(nested(size - 1))),
  ],
  "a command's id": [200, MB, /200 bytes/, (client, size) => client.post("chat.stop", {}, x(size))],
  "a session's id": [
    200,
    MB,
    /200 bytes/,
    (client, size) => client.with({ sessionId: x(size) }).post("chat.stop"),
  ],
  "a page's id": [
    200,
    MB,
    /200 bytes/,
    (client, size) => client.with({ clientId: x(size) }).post("chat.stop"),
  ],
  "a command's name": [
    200,
    MB,
    /200 bytes/,
    async (client, size) => {
      const answer = await client.post(x(size), {});
      return answer.body.code === "UNKNOWN_COMMAND" ? { status: 200 } : answer;
    },
  ],
  "a file's id": [200, 10_000, /200 bytes/, (client, size) => upload(client, "text", x(size))],
  "a device's id": [200, 200_000, /200 bytes/, (client, size) => declare(client, { deviceId: x(size) })],
  "a replaced page's id": [
    200,
    200_000,
    /200 bytes/,
    (client, size) => declare(client, { replaces: [x(size)] }),
  ],
  "a token's expiry, which must not be in milliseconds": [
    1e12 - 1,
    1e15,
    /in seconds/,
    (_, exp, { user }) => user("u1", { exp }).post("chat.stop"),
  ],
  "a principal's files": [
    100 * MB,
    110 * MB,
    /100 MB/,
    async (_, size, { user }) => {
      // The first attempt fills the allowance, and the others add to it.
      const [client, isFirst] = [user("hoarder"), size === 100 * MB];
      for (const id of list(isFirst ? 9 : 0, String)) await upload(client, pdf(10 * MB), id);
      return upload(client, isFirst ? pdf(10 * MB) : size === 100 * MB + 1 ? "x" : pdf(10 * MB), size);
    },
  ],
  "a token's subject": [256, 8000, /256 bytes/, (_, size, { user }) => user(x(size)).post("chat.stop")],
  "a message": [
    32_000,
    250_000,
    /32000 characters/,
    (client, size) => client.post("chat.submit", { text: "🧵".repeat(size) }),
  ],
  "a title": [
    200,
    MB,
    /200 characters/,
    async (client, size) => {
      await client.command("chat.stop");
      return client.post("session.rename", { title: x(size) });
    },
  ],
  "a comment": [
    2000,
    MB,
    /2000 characters/,
    (_, size, { client, stream }) =>
      client.post("message.rate", { messageId: stream.messages[1].id, rating: 1, comment: x(size) }),
  ],
  "the context": [
    64 * KiB,
    MB,
    /65536 bytes/,
    (client, size) => client.post("context.patch", { patch: sized(size, (a) => ({ a })) }),
  ],
  "an action's data": [
    64 * KiB,
    MB,
    /65536 bytes/,
    async (client, size) => {
      await declare(client, { actions: [{ name: "act" }] });
      return client.post(
        "act",
        sized(size, (a) => ({ a })),
      );
    },
  ],
  "a page's declarations": [
    256 * KiB,
    MB,
    /262144 bytes/,
    (client, size) =>
      declare(
        client,
        sized(size, (title) => ({ tools: [{ name: "a", input: { title } }] })),
      ),
  ],
  "a page's tools": [
    120,
    10_000,
    /at most 120/,
    (client, size) => declare(client, { tools: list(size, (index) => ({ name: `t${index}` })) }),
  ],
  "a page's actions": [
    120,
    10_000,
    /at most 120/,
    (client, size) => declare(client, { actions: list(size, (index) => ({ name: `a${index}` })) }),
  ],
  "a tool's name": [100, 200_000, /100 letters/, (client, size) => declareTool(client, { name: x(size) })],
  "a description": [
    4096,
    200_000,
    /4096 bytes/,
    (client, size) => declareTool(client, { description: x(size) }),
  ],
  "a consent's name": [
    200,
    200_000,
    /200 bytes/,
    (client, size) => declareTool(client, { consent: x(size) }),
  ],
  "a schema's subschemas": [
    10_000,
    80_000,
    /subschemas/,
    (client, size) => declareTool(client, { input: { prefixItems: list(size - 1, () => ({})) } }),
  ],
  "a schema's patterns": [
    500,
    9000,
    /patterns/,
    (client, size) =>
      declareTool(client, { input: { prefixItems: list(size, (index) => ({ pattern: `.{${index}}` })) } }),
  ],
  "subschemas within each other": [
    400,
    5000,
    /steps and depth/,
    (client, size) => checkChain(client, size, (next) => next),
  ],
  "the doublings of a check that fit in its steps": [
    19,
    60,
    /steps and depth/,
    (client, size) => checkChain(client, size + 2, (next, level) => (level ? { allOf: [next, next] } : next)),
  ],
  "a file": [10 * MB, 60 * MB, /10000000 bytes/, (client, size) => upload(client, pdf(size))],
  "a text file": [MB, 10 * MB, /1 MB/, (client, size) => upload(client, x(size))],
  "an image's bytes": [3.75 * MB, 10 * MB, /3.75 MB/, (client, size) => upload(client, gif(size))],
  "an image's side": [8000, 65_535, /8,000 pixels/, (client, size) => upload(client, gif(32, size))],
  "a message's files": [
    10,
    30,
    /10 files/,
    (client, size) =>
      submitFiles(
        client,
        list(size, () => "text"),
      ),
  ],
  "the bytes of a message's files": [
    14 * MB,
    17 * MB,
    /14 MB/,
    (client, size) => submitFiles(client, [pdf(7 * MB), pdf(size - 7 * MB)]),
  ],
};

test("a request at a limit is taken, and one over it is refused with the cause", options, async (t) => {
  const scene = await stage(t, { config, profile: 'attachments = ["text", "image", "pdf"]' });
  await scene.ask("hi");
  const growth = capMemory(scene.relay, 512);
  for (const [name, [limit, far, cause, send]] of Object.entries(requests)) {
    await t.test(name, async () => {
      const attempt = (size) => send(scene.user(name, {}, { sessionId: `s${size}` }), size, scene);
      const taken = await attempt(limit);
      assert.ok(taken.status < 300, JSON.stringify(taken.body));
      for (const size of [limit + 1, far]) {
        const { status, body } = await attempt(size);
        assert.ok([400, 401, 413].includes(status), `${size}: ${status}`);
        assert.match(body.message, cause);
        assert.ok(body.message.length < 400, "the refusal does not quote it all");
      }
    });
  }
  t.diagnostic(`the relay grew by ${growth()} MB at most`);
  await scene.ask("still there?");
});

test("a tool's output and a reply's calls are taken up to their limits", options, async (t) => {
  const run = ({ args }, response) =>
    void response.end(args.depth ? nested(args.depth) : `"${x(args.bytes - 2)}"`);
  const { relay, ask, told, stream, hooks } = await stage(t, {
    config,
    tools: { get: { keys: READ_ONLY, run } },
  });
  capMemory(relay, 256);
  for (const [unit, limit, far, cause] of [
    ["depth", 64, 400_000, /64 levels|recursion limit/],
    ["bytes", MiB, 100 * MiB, /1048576 bytes/],
  ]) {
    for (const size of [limit + 1, far]) {
      await ask("hi", calling("get", { [unit]: size }));
      assert.match(told()[0].message, cause);
    }
    await ask("hi", calling("get", { [unit]: limit }));
    assert.equal(stream.events("tool.result").at(-1).ok, true, unit);
  }
  for (const count of [32, 33, 500]) {
    const before = hooks.requests.length;
    await ask("hi", { calls: list(count, () => ({ name: "get", arguments: { depth: 1 } })) });
    assert.equal(hooks.requests.length - before, 32);
    assert.equal(told().filter(({ message }) => /32 calls/.test(message)).length, count - 32);
  }
});

test("only so many actions may be under way", async (t) => {
  const { client } = await stage(t, { page: { actions: [{ name: "act" }] } });
  const answers = await Promise.all(list(100, () => client.post("act", {})));
  assert.equal(answers.filter(({ status }) => status === 202).length, 32);
  assertRefused(await client.post("act", {}), 429, "RATE_LIMITED", /still running/);
});

test(
  "a full conversation takes only Stop, and its snapshots only their address's share",
  options,
  async (t) => {
    const { client, relay, stream } = await stage(t, { config, page: { actions: [{ name: "act" }] } });
    stream.close();
    capMemory(relay, 1536);
    for (let count = 0; count < 64; count++) {
      const { id } = await client.command("act", {});
      await client.command("tool.result", { id, ok: true, output: x(MiB - 256) });
    }
    assertRefused(await client.post("chat.submit", { text: "hi" }), 413, "TOO_LARGE", /start a new one/);
    await client.command("chat.stop");

    const headers = { authorization: `Bearer ${client.token}` };
    const unread = await Promise.all(list(5, () => fetch(`${relay.url}/sessions/s1/events`, { headers })));
    assert.deepEqual(unread.map(({ status }) => status).sort(), [200, 200, 200, 200, 429]);
    const next = client.with({ sessionId: "s2" });
    await (await next.follow()).settled(await next.submit("hi"));
    for (const { body } of unread) await body.cancel();
  },
);

test("a socket takes a frame at its limit, and is closed for one over it", options, async (t) => {
  const { client, relay } = await stage(t);
  capMemory(relay, 64);
  for (const size of [16 * KiB, 16 * KiB + 1, 100 * MiB]) {
    const stream = await client.socket();
    stream.send('{"ping":{}}'.padEnd(size));
    await until(() => stream.ended || stream.all("pong").length);
    assert.equal(stream.ended, size > 16 * KiB);
  }
  await client.submit("still there?");
});
