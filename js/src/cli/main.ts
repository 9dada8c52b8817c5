/** The `chat-overlay` command. It exits with 1 on drift or a bad catalog, and with 2 on bad usage. */

import { createWidgetCatalog, type GenerateOptions, type WidgetCatalog } from "../catalog/index.ts";
import { builtin, type CommandLine } from "../catalog/node.ts";

const DEFAULT_CATALOGS = ["mjs", "js", "mts", "ts"].map((extension) => `chat-overlay.catalog.${extension}`);
const DEFAULT_FOLDER = "generated";
const FILE_NAMES = {
  manifest: "widgets.manifest.json",
  ts: "widgets.ts",
  proto: "widgets.proto",
  tools: "widgets.tools.json",
};

const USAGE = `Usage: chat-overlay generate [CATALOG] [options]

Writes a widget catalog's manifest, TypeScript types, .proto and model tool definitions.
CATALOG is a module whose default or \`catalog\` export comes from createWidgetCatalog
(default: chat-overlay.catalog.mjs, .js, .mts or .ts).

  --out FOLDER      write all four there (default: ${DEFAULT_FOLDER})
  --manifest FILE   write that artifact to FILE; without --out, only those named are written
  --ts FILE
  --proto FILE
  --tools FILE
  --check           write nothing; fail if a file is missing or out of date
  -h, --help`;

class UsageError extends Error {}

function parseCommandLine(args: string[]): CommandLine {
  const paths = ["out", ...Object.keys(FILE_NAMES)].map((name) => [name, { type: "string" }]);
  const options = {
    ...Object.fromEntries(paths),
    check: { type: "boolean" },
    help: { type: "boolean", short: "h" },
  };
  const { parseArgs } = builtin("util");
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

function outputs(values: Record<string, unknown>): GenerateOptions["out"] {
  const named = Object.keys(FILE_NAMES).some((artifact) => values[artifact]);
  const folder = (values.out as string | undefined) ?? (named ? undefined : DEFAULT_FOLDER);
  return Object.fromEntries(
    Object.entries(FILE_NAMES).map(([artifact, file]) => [
      artifact,
      values[artifact] ?? (folder && builtin("path").join(folder, file)),
    ]),
  );
}

async function loadCatalog(given: string | undefined): Promise<WidgetCatalog> {
  const path = (given ? [given] : DEFAULT_CATALOGS).find((path) => builtin("fs").existsSync(path));
  if (!path)
    throw new UsageError(`There is no ${given ?? DEFAULT_CATALOGS[0]}. Give the path of your catalog.`);
  const module = await import(builtin("url").pathToFileURL(path).href).catch((error) => {
    const hint = /\.([cm]?ts|[jt]sx)$/.test(path)
      ? "\nFor TypeScript that this Node cannot run, or JSX, install tsx and set NODE_OPTIONS=--import=tsx."
      : "";
    throw new Error(`${path} did not load: ${error?.message ?? error}${hint}`);
  });
  for (const exported of [module.catalog, module.default, module.default?.catalog, module.default?.default]) {
    if (typeof exported?.generate === "function") return exported;
    if (Array.isArray(exported)) return createWidgetCatalog(exported);
  }
  throw new Error(`${path} exports no catalog. Add \`export default createWidgetCatalog([…])\`.`);
}

async function run(args: string[]): Promise<string> {
  const { values, positionals } = parseCommandLine(args);
  if (values.help) return USAGE;
  const [command, path, extra] = positionals;
  if (command !== "generate")
    throw new UsageError(command ? `Unknown command "${command}".` : "Name a command.");
  if (extra) throw new UsageError(`Unexpected argument "${extra}".`);
  const catalog = await loadCatalog(path);
  const written = await catalog.generate({ out: outputs(values), check: values.check === true });
  return written.map((path) => `Wrote ${path}`).join("\n") || "Up to date.";
}

const { argv, exit } = builtin("process");
// Exits outright, since a catalog's imports may have left timers or sockets open.
run(argv.slice(2)).then(
  (report) => {
    console.log(report);
    exit(0);
  },
  (error: Error) => {
    const isUsage = error instanceof UsageError;
    console.error(`chat-overlay: ${error.message}${isUsage ? `\n\n${USAGE}` : ""}`);
    exit(isUsage ? 2 : 1);
  },
);
