// The relay's memory with many idle sockets, each of another user and subscribed to a session.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { memory } from "../harness/measure.mjs";
import { startModel } from "../harness/model.mjs";
import { crowd, joinRelay, startBenchRelay, streamToAll } from "../harness/relay.mjs";
import { atMost } from "../harness/targets.mjs";

const SOCKETS = 10_000;
/** One address has too few ports for more. */
const SOCKETS_PER_ADDRESS = 10_000;

export default async function sockets({ scope }) {
  const openFiles = Number(/open files\s+\d+\s+(\d+)/.exec(readFileSync("/proc/self/limits", "utf8"))[1]);
  const most = Math.min(10 * SOCKETS, openFiles - 1000);
  assert.ok(most >= SOCKETS, `The limit of ${openFiles} open files is too low; raise \`ulimit -Hn\`.`);
  const model = await startModel(scope);
  const relay = await startBenchRelay(scope, model);
  const users = [];
  const megabytesWith = async (count) => {
    const from = (index) => `127.0.0.${1 + Math.floor((users.length + index) / SOCKETS_PER_ADDRESS)}`;
    const join = (index) => joinRelay(scope, relay, count > 2 * SOCKETS && { localAddress: from(index) });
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
  ];
}
