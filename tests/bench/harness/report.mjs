// Prints the lines that rows give, and writes them into the tables of docs/performance.md.
//
// A line is { what, unit, ours, peers?, must?, aim?, tenfold?: { size, ours, peers? } }.

import { readFile, writeFile } from "node:fs/promises";
import { cpus, loadavg, totalmem } from "node:os";
import { peerVersions } from "./peers.mjs";
import { meets } from "./targets.mjs";

const page = new URL("../../../docs/performance.md", import.meta.url);

const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const ratio = (value) => `${value.toLocaleString("en", { maximumSignificantDigits: 2 })}×`;

function cells(line) {
  const { what, unit, tenfold } = line;
  const figure = (value) => `${number(value)} ${unit}`;
  const beside = ({ ours, peers = {} }) =>
    Object.entries(peers)
      .map(([name, value]) => `${name} ${figure(value)} (${ratio(value / ours)})`)
      .join("; ");
  const verdict = (target) =>
    target ? `${target.label ?? figure(target.limit())}: ${meets(line, target) ? "met" : "**missed**"}` : "";
  return {
    figures: [what, figure(line.ours), beside(line), verdict(line.must), verdict(line.aim)],
    tenfold: tenfold && [
      what,
      tenfold.size,
      figure(tenfold.ours),
      ratio(tenfold.ours / line.ours),
      beside(tenfold),
    ],
  };
}

export function print(line) {
  const { figures, tenfold } = cells(line);
  const [what, ours, peers, must, aim] = figures;
  const details = {
    peers,
    "must reach": must,
    "aim for": aim,
    tenfold: tenfold && `${tenfold[1]}: ${tenfold[2]}, ${tenfold[3]} the usual. ${tenfold[4]}`,
  };
  console.log(`  ${what}: ${ours}`);
  for (const [name, text] of Object.entries(details))
    if (text) console.log(`      ${name.padEnd(11)}${text}`);
}

const headings = {
  figures: ["Row", "Workload", "Ours", "Peers (× ours)", "Must reach", "Aim for"],
  tenfold: ["Row", "Workload", "At", "Ours", "× the usual", "Peers (× ours)"],
};

/** `results` maps a row's name to its lines. Of the rows in `order`, those that it lacks keep their figures. */
export async function write(results, order, { chromium }) {
  let text = await readFile(page, "utf8");
  const replace = (name, make) => {
    const between = new RegExp(`(?<=<!-- ${name} -->\n).*?(?=<!-- end -->)`, "s");
    text = text.replace(between, (old) => `${make(old.split("\n")).join("\n")}\n`);
  };
  const tableRow = (values) => `| ${values.join(" | ")} |`;
  for (const [table, heading] of Object.entries(headings)) {
    const linesOf = (row, old) =>
      results[row]
        ?.map((line) => cells(line)[table])
        .flatMap((values) => (values ? tableRow([`\`${row}\``, ...values]) : [])) ??
      old.filter((line) => line.startsWith(`| \`${row}\` |`));
    replace(table, (old) => [
      tableRow(heading),
      `${"|---".repeat(heading.length)}|`,
      ...order.flatMap((row) => linesOf(row, old)),
    ]);
  }
  const peers = Object.entries(peerVersions).map(([name, version]) => `${name} ${version}`);
  replace("setting", () => [
    `Measured on ${cpus().length} cores of ${cpus()[0].model} with ${Math.round(totalmem() / 2 ** 30)} GB, Linux and Chromium ${chromium}.`,
    `The load average was ${number(loadavg()[1])} at the end, the benchmark included.`,
    `Peers: ${peers.join(", ")}.`,
  ]);
  await writeFile(page, text);
}
