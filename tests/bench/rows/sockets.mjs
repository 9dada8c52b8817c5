// The relay's memory with many idle sockets, each of another user and subscribed to a session.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { memory, scoped } from "../harness/measure.mjs";
import { startModel } from "../harness/model.mjs";
import { crowd, ECHO, joinRelay, startBenchRelay, streamToAll } from "../harness/relay.mjs";
import { atMost } from "../harness/targets.mjs";
import { writer } from "../harness/texts.mjs";

const SOCKETS = 10_000;
/** One address has too few ports for more. */
const SOCKETS_PER_ADDRESS = 10_000;

const TURNS = 5;

/** Everyone has had a conversation, and comes back at once after a restart. */
async function afterRestart(scope) {
  const [relay, words] = [await startBenchRelay(scope, undefined, { rules: ECHO }), writer()];
  const tokens = await crowd(SOCKETS, async () => {
    const { ask, socket, token } = await joinRelay(scope, relay);
    for (let turn = 0; turn < TURNS; turn++) await ask(words(80));
    socket.terminate();
    return token;
  });
  await relay.kill();
  await relay.start();
  const users = await crowd(SOCKETS, (index) => joinRelay(scope, relay, { token: tokens[index] }));
  assert.equal(await users[0].ask("Again"), "Again, replied.");
  assert.ok(users.every(({ socket }) => socket.readyState === socket.OPEN));
  return memory(relay.pid).peak / 1e6;
}

export default async function sockets({ scope }) {
  const openFiles = Number(/open files\s+\d+\s+(\d+)/.exec(readFileSync("/proc/self/limits", "utf8"))[1]);
  const most = Math.min(10 * SOCKETS, openFiles - 1000);
  assert.ok(most >= SOCKETS, `The limit of ${openFiles} open files is too low; raise \`ulimit -Hn\`.`);
  const withHistory = await scoped(afterRestart);
  const model = await startModel(scope);
  const relay = await startBenchRelay(scope, model);
  const users = [];
  const megabytesWith = async (count) => {
    const from = (index) => `127.0.0.${1 + Math.floor((users.length + index) / SOCKETS_PER_ADDRESS)}`;
    const join = (index) => joinRelay(scope, relay, count > 2 * SOCKETS ? { localAddress: from(index) } : {});
    for (const user of await crowd(count - users.length, join)) users.push(user);
    await streamToAll(model, [users[0].ask, users.at(-1).ask], 2);
    assert.ok(users.every(({ socket }) => socket.readyState === socket.OPEN));
    return memory(relay.pid).now / 1e6;
  };
  const ours = await megabytesWith(SOCKETS);
  const tenfold = { size: `${most.toLocaleString("en")} sockets`, ours: await megabytesWith(most) };
  const aim = { ...atMost(60), label: "60 MB, or 50,000 in 300 MB" };
  return [
    { what: "Relay memory with 10,000 idle sockets", unit: "MB", ours, must: atMost(300), aim, tenfold },
    {
      what: "The same at its peak, each with 10 stored messages",
      unit: "MB",
      ours: withHistory,
      must: atMost(300),
    },
  ];
}
