// The relay under load: its release build, with limits that let one address be a crowd, and a client
// light enough to be thousands.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { hostToken } from "../../support/client.mjs";
import { startRelay } from "../../support/relay.mjs";
import { percentile } from "./measure.mjs";
import { tokens } from "./texts.mjs";

const SECRET = "a benchmark secret of more than thirty-two bytes";
const agent = new Agent({ keepAlive: true });

/** Rules for long conversations, where a model on the network would be sent the whole history for each reply. */
export const ECHO = `pace_ms = 0
  [[rule]]
  pattern = '(?<text>.+)'
  [[rule.step]]
  text = "{{ match.text }}, replied."`;

/** With `rules`, the scripted provider answers in place of `model`. */
export function startBenchRelay(scope, model, { database, origins, rules } = {}) {
  const provider = rules
    ? 'provider = "scripted"\nscript = "rules.toml"'
    : `provider = "openai-chat"\nmodel = "paced"\nbase_url = "${model.url}"`;
  const config = `${database ? `database = "${database}"` : ""}
    [auth]
    secret_env = "SECRET"
    anonymous = true
    [limits]
    messages_per_minute = 100_000
    visitors_per_minute = 100_000
    sockets_per_address = 1_000_000
    concurrent_runs = 100_000
    model_tokens_per_visitor_per_day = 100_000_000
    [profiles.default]
    ${provider}`;
  return startRelay(scope, { config, origins, files: rules && { "rules.toml": rules }, env: { SECRET } });
}

export async function post(url, body, headers) {
  const sending = request(url, { method: "POST", agent, headers }).end(JSON.stringify(body));
  return (await once(sending, "response"))[0];
}

/** A user, by default new, who follows a session on `relay`. `ask` resolves to the answer, and may post to another relay. */
export async function joinRelay(
  scope,
  relay,
  { token = hostToken(SECRET, { sub: randomUUID() }), ...socketOptions } = {},
) {
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${relay.url.replace("http", "ws")}/ws`, { headers, ...socketOptions });
  scope.after(() => socket.terminate());
  let turn;
  await new Promise((resolve, reject) => {
    const fail = (cause) => (turn?.reject ?? reject)(new Error(`The stream failed: ${cause}`));
    socket.on("error", fail).on("close", fail);
    socket.on("message", (data) => {
      const { hello, subscribed, ping, error, uiEvent } = JSON.parse(data);
      if (hello) socket.send('{"subscribe":{"sessionId":"s"}}');
      else if (ping) socket.send(JSON.stringify({ pong: ping }));
      else if (subscribed) resolve();
      else if (error || uiEvent?.name === "error") fail(data);
      else if (uiEvent) follow(turn, uiEvent);
    });
  });

  const ask = (text, onText, target = relay) =>
    new Promise((resolve, reject) => {
      turn = { text: "", onText, resolve, reject };
      const command = { id: randomUUID(), name: "chat.submit", sessionId: "s", payload: { text } };
      post(`${target.url}/commands`, command, headers)
        .then((response) => assert.equal(response.resume().statusCode, 202))
        .catch(reject);
    });
  return { ask, socket, token };
}

function follow(turn, { name, payload }) {
  if (name === "message.patch") turn.text += payload.textPatch;
  else if (payload.role === "assistant") turn.text = payload.content;
  else return name === "status.set" && payload.status === "idle" && turn.text && turn.resolve(turn.text);
  turn.onText?.(turn.text);
}

/**
 * Has each of `askers` get an answer of `length` tokens at 25 a second, starting over one second.
 * The delay is that of the oldest token in each delivery.
 */
export async function streamToAll(model, askers, length) {
  const deltas = tokens(length);
  const [whole, delays] = [deltas.join(""), []];
  const stream = async (ask, index) => {
    await sleep((1000 * index) / askers.length);
    const { prompt, sentAt } = model.script({ deltas, everyMs: 40 });
    let [arrived, characters] = [0, 0];
    const onText = (text) => {
      if (characters < text.length) delays.push(performance.now() - sentAt[arrived]);
      while (characters < text.length) characters += deltas[arrived++].length;
    };
    assert.equal(await ask(prompt, onText), whole);
    return (1000 * length) / (performance.now() - sentAt[0]);
  };
  const rates = await Promise.all(askers.map(stream));
  return {
    tokens: length * askers.length,
    tokensPerSecond: rates.reduce((sum, rate) => sum + rate),
    delayMs: percentile(delays, 0.95),
  };
}

/** Calls `make` `count` times, a hundred at once. */
export async function crowd(count, make) {
  const made = [];
  while (made.length < count) {
    const length = Math.min(100, count - made.length);
    made.push(...(await Promise.all(Array.from({ length }, (_, index) => make(made.length + index)))));
  }
  return made;
}
