// `npm run bench -- [rows…] [--full] [--write]`. See docs/performance.md.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { scoped } from "./harness/measure.mjs";
import { meets } from "./harness/targets.mjs";

const ROWS = [
  ...["bytes", "render", "deltas", "widget", "streams", "first-token", "sockets", "grep", "embed"],
  ...["open", "hydrate", "tool", "worker", "table", "postgres"],
];
const root = fileURLToPath(new URL("../..", import.meta.url));

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { full: { type: "boolean" }, write: { type: "boolean" } },
});
const unknown = positionals.find((name) => !ROWS.includes(name));
if (unknown) {
  console.error(`There is no row "${unknown}". The rows are: ${ROWS.join(", ")}.`);
  process.exit(2);
}

// The figures must be of today's code, optimised. Whoever names a build vouches for it.
const run = (program, ...args) => execFileSync(program, args, { cwd: root, stdio: "inherit" });
if (!process.env.DIST) run(process.execPath, "js/build/build.mjs");
if (!process.env.RELAY_BINARY) run("cargo", "build", "--release", "-p", "chat-relay");
process.env.RELAY_BINARY ??= `${root}target/release/chat-relay`;

const { installPeers } = await import("./harness/peers.mjs");
const { print, write } = await import("./harness/report.mjs");
const { launchChromium } = await import("../support/browser.mjs");
installPeers();

const browser = await launchChromium();
const [results, problems] = [{}, []];
for (const name of positionals.length ? positionals : ROWS) {
  console.log(name);
  const started = Date.now();
  try {
    const { default: row } = await import(`./rows/${name}.mjs`);
    results[name] = await scoped((scope) => row({ scope, browser, full: values.full }));
    results[name].forEach(print);
    const missed = results[name].filter((line) => line.must && !meets(line, line.must));
    problems.push(...missed.map(({ what }) => `Missed: ${what}`));
  } catch (error) {
    console.error(error);
    problems.push(`Failed: ${name}`);
  }
  console.log(`  (${Math.round((Date.now() - started) / 1000)} s)\n`);
}
if (values.write) await write(results, ROWS, { chromium: browser.version() });
await browser.close();
console.log(problems.join("\n") || 'Every "must reach" holds.');
process.exit(problems.length ? 1 : 0);
