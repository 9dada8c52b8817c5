// A hard cap on a relay's memory, and a measure of what it used. Both need Linux.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { findProgram } from "../support/browser.mjs";

export const withoutMemoryCap = !findProgram("prlimit") && "prlimit is not installed";

/** Past the cap an allocation fails and the relay aborts. Returns a function that gives its peak growth in MB. */
export function capMemory(relay, megabytes) {
  const read = (field) =>
    new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${relay.pid}/status`, "utf8"))[1] * 1024;
  const before = read("VmHWM");
  execFileSync("prlimit", [`--pid=${relay.pid}`, `--data=${read("VmData") + megabytes * 2 ** 20}`]);
  return () => Math.round((read("VmHWM") - before) / 2 ** 20);
}
