// A model provider on loopback that speaks all four wires, refuses what the real ones refuse,
// and plays the replies that a test queues.
//
//   const mock = await startMockProvider(t);
//   const relay = await startRelay(t, { config: `[profiles.default]\n${mock.profile()}`, env: mock.env });
//   const reply = mock.reply({ text: ["Hel", "lo"], holdAfter: 1 });
//   await reply.held;
//   reply.release();
//
// A reply has any of:
//   reasoning, text   a string, or an array with one string for each delta
//   calls             [{ name, arguments }]; `name` as on the wire; `arguments` an object, raw text or raw deltas
//   truncated         ends as if at the token limit
//   usage             { input, output }
//   holdAfter         waits for release() after this many deltas; Infinity holds just before the finish
//   end               in place of the finish: "cut" (drops the socket), "close" (ends the body), "error", "silence"
//   paceMs, bytewise  a pause after each delta; one byte to a chunk
//   raw               an event stream to send as it is
//   status            an HTTP error, with `headers` and `body`

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { anthropic } from "./mock-wires/anthropic.mjs";
import { gemini } from "./mock-wires/gemini.mjs";
import { chat, responses } from "./mock-wires/openai.mjs";
import { findFault } from "./mock-wires/rules.mjs";

const wires = { "openai-chat": chat, openai: responses, anthropic, gemini };
export const wireNames = Object.keys(wires);

const BYTES_PER_TOKEN = 4;

/** `fallback(request)` answers when nothing is queued. `contextTokens` is the model's window. */
export async function startMockProvider(
  t,
  { key = "mock-key-3f9a1c", contextTokens = 200_000, fallback = () => ({ text: "OK" }) } = {},
) {
  const queue = [];
  /** Each signature given out, with the reasoning that it signs and the calls that need it back. */
  const signed = new Map();
  const server = createServer((incoming, response) => {
    answer(incoming, response).catch((error) => response.destroy(error));
  });

  async function answer(incoming, response) {
    const url = new URL(incoming.url, mock.origin);
    const name = wireNames.find((name) => wires[name].path.test(url.pathname));
    if (!name) return refuse(response, 404, "Not found");
    const wire = wires[name];
    const body = await json(incoming);
    const request = { wire: name, url, headers: incoming.headers, body, closed: false };
    mock.requests.push(request);
    try {
      Object.assign(request, wire.read(body));
    } catch (error) {
      request.refused = `Malformed request: ${error.message}`;
      return refuse(response, 400, wire.error(400, request.refused));
    }

    const tokens = Math.ceil(Buffer.byteLength(JSON.stringify(body)) / BYTES_PER_TOKEN);
    const [status, fault] =
      wire.key(request) !== key
        ? [401, `Incorrect API key provided: ${wire.key(request)}`]
        : [
            400,
            tokens > contextTokens ? wire.overflow(tokens, contextTokens) : findFault(wire, request, signed),
          ];
    if (fault) {
      request.refused = fault;
      return refuse(response, status, wire.error(status, fault));
    }

    const handle = queue.shift() ?? createHandle(fallback(request));
    handle.started(request);
    response.on("close", () => {
      request.closed = !response.writableEnded && !request.cut;
      handle.ended(request.closed);
    });
    const { reply } = handle;
    if (reply.status) {
      const body = reply.body ?? wire.error(reply.status, "The mock was told to fail");
      return refuse(response, reply.status, body, reply.headers);
    }
    response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers }).flushHeaders();
    await play(wire, complete(reply, tokens, signed), handle, response);
    if (reply.end === "cut") {
      request.cut = true;
      response.destroy();
    } else if (reply.end !== "silence") response.end();
  }

  const mock = {
    origin: "",
    /** Each has wire, url, headers, body, system, tools, turns, and `refused` (why) or `closed` (by the client). */
    requests: [],
    env: { MOCK_MODEL_KEY: key },
    baseUrl: (wire) => mock.origin + wires[wire].base,
    /** The keys of a relay profile that uses this mock. */
    profile: (wire = "openai-chat") =>
      `provider = "${wire}"\nmodel = "${wires[wire].model}"\nbase_url = "${mock.baseUrl(wire)}"\napi_key_env = "MOCK_MODEL_KEY"\n`,
    /** Gives promises `request`, `held` and `closed` (true if the client hung up), and `release()`. */
    reply(reply) {
      queue.push(createHandle(reply));
      return queue.at(-1);
    },
    get refusals() {
      return mock.requests.flatMap((request) => request.refused ?? []);
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  mock.origin = `http://127.0.0.1:${server.address().port}`;
  t?.after(mock.close);
  return mock;
}

function createHandle(reply) {
  const handle = { reply };
  const settledBy = { request: "started", held: "hold", released: "release", closed: "ended" };
  for (const [promise, resolver] of Object.entries(settledBy)) {
    handle[promise] = new Promise((resolve) => {
      handle[resolver] = resolve;
    });
  }
  return handle;
}

function refuse(response, status, body, headers) {
  const plain = typeof body === "string";
  response.writeHead(status, { "content-type": plain ? "text/html" : "application/json", ...headers });
  response.end(plain ? body : JSON.stringify(body));
}

/** Turns what the test wrote into deltas, ids and a signature. */
function complete(reply, inputTokens, signed) {
  const deltas = (value = []) => [value].flat();
  const calls = (reply.calls ?? []).map(({ name, arguments: given = {}, id }) => ({
    id: id ?? `call_${randomUUID().slice(0, 8)}`,
    name,
    fragments:
      typeof given === "string" || Array.isArray(given)
        ? deltas(given)
        : JSON.stringify(given).match(/.{1,12}/gsu),
  }));
  const [reasoning, text] = [deltas(reply.reasoning), deltas(reply.text)];
  const signature = Buffer.from(randomUUID()).toString("base64");
  signed.set(signature, { reasoning: reasoning.join(""), callIds: calls.map((call) => call.id) });
  const usage = { input: inputTokens, output: reasoning.length + text.length + calls.length, ...reply.usage };
  return { ...reply, reasoning, text, calls, signature, usage };
}

async function play(wire, reply, handle, response) {
  const write = async (text) => {
    for (const chunk of reply.bytewise ? Array.from(Buffer.from(text), (byte) => Buffer.of(byte)) : [text]) {
      if (response.destroyed) return;
      await new Promise((resolve) => response.write(chunk, resolve));
      if (reply.bytewise) await nextTurn();
    }
  };
  if (reply.raw) return write(reply.raw);

  let sent = 0;
  const hold = () => {
    handle.hold();
    return Promise.race([handle.released, handle.closed]);
  };
  if (reply.holdAfter === 0) await hold();
  for (const { event, delta, finish } of wire.write(reply)) {
    if (finish && reply.holdAfter > sent) {
      reply.holdAfter = undefined;
      await hold();
    }
    if (response.destroyed || (finish && reply.end)) break;
    await write(wire.frame(event));
    if (delta && ++sent === reply.holdAfter) await hold();
    if (delta && reply.paceMs) await sleep(reply.paceMs);
  }
  if (reply.end === "error") await write(wire.frame(wire.overloaded));
}
