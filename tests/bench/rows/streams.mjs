// The server's CPU for each token and memory for each stream, while it relays many answers at once.

import { createInterface } from "node:readline";
import { cpuMs, inTurn, medianOf, mediansInTurn, memory, pluck } from "../harness/measure.mjs";
import { startModel } from "../harness/model.mjs";
import { startPeerServer } from "../harness/peers.mjs";
import { crowd, joinRelay, post, startBenchRelay, streamToAll } from "../harness/relay.mjs";
import { atMost, shareOf } from "../harness/targets.mjs";

const STREAMS = 200;

async function ours(scope, model) {
  const relay = await startBenchRelay(scope, model);
  return { pid: relay.pid, join: async () => (await joinRelay(scope, relay)).ask };
}

const peer = (file, message, textOf) => async (scope, model) => {
  const { pid, url } = await startPeerServer(scope, file, model);
  const ask = async (prompt, onText) => {
    let text = "";
    for await (const line of createInterface({ input: await post(url, { messages: [message(prompt)] }) })) {
      if (!line.startsWith("data: {")) continue;
      text += textOf(JSON.parse(line.slice("data: ".length))) ?? "";
      onText(text);
    }
    return text;
  };
  return { pid, join: () => ask };
};

const peers = {
  "AI SDK": peer(
    "ai-sdk-server.mjs",
    (text) => ({ id: "1", role: "user", parts: [{ type: "text", text }] }),
    (chunk) => chunk.delta,
  ),
  "bare pipe": peer(
    "pipe-server.mjs",
    (content) => ({ role: "user", content }),
    (chunk) => chunk.choices[0]?.delta.content,
  ),
};

const measure = (start, streams) => async (scope) => {
  const model = await startModel(scope);
  const { pid, join } = await start(scope, model);
  await streamToAll(model, [await join()], 2);
  const idle = memory(pid).now;
  const askers = await crowd(streams, join);
  // Lets Node compile its hot code.
  await streamToAll(model, askers.slice(0, STREAMS), 40);
  const before = cpuMs(pid);
  const { tokens, delayMs } = await streamToAll(model, askers, 200);
  return {
    cpu: (1000 * (cpuMs(pid) - before)) / tokens,
    perStream: (memory(pid).peak - idle) / streams / 1e3,
    idle: idle / 1e6,
    delayMs,
  };
};

export default async function streams({ full }) {
  const { ours: usual, ...others } = await mediansInTurn(full ? 9 : 5, { ours, ...peers }, (start) =>
    measure(start, STREAMS),
  );
  const tenfold = await medianOf(full ? 3 : 1, measure(ours, 10 * STREAMS));
  const tenfoldOthers = await inTurn(full ? peers : {}, (start) => medianOf(1, measure(start, 10 * STREAMS)));
  const line = (field, what, unit, must, aim) => ({
    ...{ what, unit, must, aim, ours: usual[field], peers: pluck(others, field) },
    tenfold: field !== "idle" && {
      size: "2,000 streams",
      ours: tenfold[field],
      peers: pluck(tenfoldOthers, field),
    },
  });
  const underPipe = shareOf("bare pipe", 1);
  return [
    line("cpu", "Server CPU per token, 200 streams at 25 tokens/s", "µs", shareOf("AI SDK", 3), underPipe),
    line("perStream", "Server memory per stream", "KB", shareOf("AI SDK", 10), underPipe),
    line("idle", "Server memory at rest", "MB", atMost(25), underPipe),
    line("delayMs", "A token's delay from model to client, 95th percentile", "ms"),
  ];
}
