// Medians, lifetimes, and what a process has used. The process figures come from Linux's /proc.

import { readFileSync } from "node:fs";

/** The kernel counts CPU time in hundredths of a second. */
const MS_PER_TICK = 10;

export const percentile = (values, share) =>
  values.toSorted((left, right) => left - right)[Math.floor(values.length * share)];

export const median = (values) => percentile(values, 0.5);

/** Gives `work` what the test helpers take as their test `t`, and cleans up after it. */
export async function scoped(work) {
  const cleanups = [];
  try {
    return await work({ after: (cleanup) => cleanups.push(cleanup) });
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

/** Each round has a scope of its own. */
export async function medianOf(rounds, measure) {
  const results = [];
  for (let round = 0; round < rounds; round++) results.push(await scoped(measure));
  return medians(results);
}

/** The median of numbers, or of each field of objects. */
function medians(results) {
  if (typeof results[0] === "number") return median(results);
  return Object.fromEntries(
    Object.keys(results[0]).map((key) => [key, median(results.map((result) => result[key]))]),
  );
}

/** Measures one contender after another, and keeps their names. */
export async function inTurn(contenders, measure) {
  const results = {};
  for (const [name, contender] of Object.entries(contenders)) results[name] = await measure(contender, name);
  return results;
}

/** The contenders take turns in each round, since a shared machine's speed drifts from one minute to the next. */
export async function mediansInTurn(count, contenders, measure) {
  const rounds = [];
  while (rounds.length < count) rounds.push(await inTurn(contenders, (it) => scoped(measure(it))));
  return inTurn(contenders, (_, name) => medians(rounds.map((round) => round[name])));
}

export const pluck = (results, field) =>
  Object.fromEntries(Object.entries(results).map(([name, result]) => [name, result[field]]));

/** User and system time of all its threads, and of its children. */
export function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  return children.reduce((sum, child) => sum + cpuMsIfAlive(child), ticks * MS_PER_TICK);
}

function cpuMsIfAlive(pid) {
  try {
    return cpuMs(pid);
  } catch {
    return 0;
  }
}

/** Resident bytes, now and at their highest. */
export function memory(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const bytes = (field) => 1024 * new RegExp(`${field}:\\s*(\\d+)`).exec(status)[1];
  return { now: bytes("VmRSS"), peak: bytes("VmHWM") };
}
