// The streams row on PostgreSQL, with one relay and with two. With two, half of the users post to
// the relay that does not hold their socket.

import { startPostgres, withoutPostgres } from "../../support/postgres.mjs";
import { cpuMs, medianOf } from "../harness/measure.mjs";
import { startModel } from "../harness/model.mjs";
import { crowd, joinRelay, startBenchRelay, streamToAll } from "../harness/relay.mjs";

const measure = (postgres, nodes, streams) => async (scope) => {
  const [model, database] = [await startModel(scope), await postgres.createDatabase()];
  const relays = await crowd(nodes, () => startBenchRelay(scope, model, { database }));
  const askers = await crowd(streams, async (index) => {
    const { ask } = await joinRelay(scope, relays[index % nodes]);
    return (prompt, onText) => ask(prompt, onText, relays[(index >> 1) % nodes]);
  });
  const used = () => [relays.reduce((sum, { pid }) => sum + cpuMs(pid), 0), cpuMs(postgres.pid)];
  const before = used();
  const { tokens, ...delivery } = await streamToAll(model, askers, 100);
  const [relayCpu, databaseCpu] = used().map((ms, index) => (1000 * (ms - before[index])) / tokens);
  return { ...delivery, relayCpu, databaseCpu };
};

export default async function onPostgres({ scope, full }) {
  if (withoutPostgres) throw new Error(withoutPostgres);
  const postgres = await startPostgres(scope);
  const lines = [];
  for (const [index, name] of ["One relay", "Two relays"].entries()) {
    const usual = await medianOf(full ? 3 : 1, measure(postgres, index + 1, 200));
    const tenfold = await medianOf(full ? 3 : 1, measure(postgres, index + 1, 2000));
    const line = (field, what, unit) => ({
      ...{ what: `${name} on PostgreSQL: ${what}`, unit, ours: usual[field] },
      tenfold: { size: "2,000 streams", ours: tenfold[field] },
    });
    lines.push(
      line("tokensPerSecond", "delivered to 200 streams", "tokens/s"),
      line("delayMs", "a token's delay, 95th percentile", "ms"),
      line("relayCpu", "relay CPU per token", "µs"),
      line("databaseCpu", "database CPU per token", "µs"),
    );
  }
  return lines;
}
