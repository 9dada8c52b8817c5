/** Makes a catalog's four artifacts, then writes them or checks them. No file is touched until all are made. */

import { ChatOverlayError } from "../error.ts";
import { declareWidget } from "../schema/index.ts";
import type { WidgetDefinition } from "../types/overlay.ts";
import type { WidgetDeclaration } from "../types/schema.ts";
import { builtin } from "./node.ts";
import { writeProto } from "./proto.ts";
import { byText, GENERATED, invalidCatalog, nameShapes } from "./shapes.ts";
import { toolDefinitions } from "./tools.ts";
import { writeTypeScript } from "./typescript.ts";

export interface CatalogOptions {
  readonly widgets: readonly WidgetDefinition[];
  /** The protobuf package, `widgets.v1` by default. */
  readonly package?: string;
}

export interface GenerateOptions {
  /** Where to write each artifact. One without a path is skipped. */
  readonly out: {
    readonly manifest?: string;
    readonly ts?: string;
    /** Keep this file in version control: it is the record of the field numbers. */
    readonly proto?: string;
    readonly tools?: string;
  };
  /** Writes nothing, and rejects with `CATALOG_DRIFT` if a file is missing or out of date. */
  readonly check?: boolean;
}

const MANIFEST_FORMAT = 1;

type Artifact = keyof GenerateOptions["out"];

export async function generate(catalog: CatalogOptions, options: GenerateOptions): Promise<string[]> {
  const widgets = await declare(catalog);
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const writers: Record<Artifact, (previous: string) => string> = {
    manifest: () => json({ format: MANIFEST_FORMAT, widgets }),
    ts: () => writeTypeScript(nameShapes(widgets)),
    proto: (previous) => writeProto(nameShapes(widgets), catalog.package ?? "widgets.v1", previous),
    tools: () => json(toolDefinitions(widgets)),
  };
  const stale = targets(options, Object.keys(writers)).flatMap(([artifact, path]) => {
    const previous = read(path);
    if ((artifact === "ts" || artifact === "proto") && previous.trim() && !previous.includes(GENERATED)) {
      throw invalidCatalog(`${path} was not generated from a catalog. Move it, or choose another path.`);
    }
    const text = writers[artifact](previous);
    return text === previous ? [] : [{ path, text }];
  });
  const paths = stale.map(({ path }) => path);
  if (options.check && stale.length > 0) {
    throw new ChatOverlayError(
      "CATALOG_DRIFT",
      `Missing or out of date: ${paths.join(", ")}. Run \`chat-overlay generate\` and commit the result.`,
    );
  }
  for (const { path, text } of stale) write(path, text);
  return paths;
}

/** Sorted by name and then by version, so that reordering the catalog changes nothing. */
async function declare({ widgets }: CatalogOptions): Promise<WidgetDeclaration[]> {
  const seen = new Set<string>();
  for (const [index, widget] of widgets.entries()) {
    if (typeof widget?.name !== "string" || !widget.name || typeof widget.version !== "string") {
      throw invalidCatalog(
        `Entry ${index} of the catalog is not a widget with a name and a version from defineWidget.`,
      );
    }
    const key = `"${widget.name}" version ${widget.version}`;
    if (seen.has(key)) throw invalidCatalog(`The catalog has the widget ${key} twice.`);
    seen.add(key);
  }
  // Through JSON, so that the writers see just what the relay will.
  const declarations: WidgetDeclaration[] = JSON.parse(
    JSON.stringify(await Promise.all(widgets.map(declareWidget))),
  );
  return declarations.sort(
    (a, b) => byText(a.name, b.name) || a.version.localeCompare(b.version, "en", { numeric: true }),
  );
}

function targets(options: GenerateOptions, known: string[]): [Artifact, string][] {
  const chosen = Object.entries(options?.out ?? {}).filter(([, path]) => path);
  if (chosen.length === 0 || chosen.some(([artifact]) => !known.includes(artifact))) {
    throw invalidCatalog(`\`out\` must be an object with a path for one or more of: ${known.join(", ")}.`);
  }
  if (new Set(chosen.map(([, path]) => builtin("path").resolve(path))).size < chosen.length) {
    throw invalidCatalog("Two artifacts in `out` have the same path.");
  }
  return chosen as [Artifact, string][];
}

/** Empty if there is no such file. A checkout's CRLF or an editor's BOM is not a change. */
function read(path: string): string {
  const fs = builtin("fs");
  return fs.existsSync(path) ? new TextDecoder().decode(fs.readFileSync(path)).replaceAll("\r\n", "\n") : "";
}

/** By way of a second file, so that a failed write cannot lose the field numbers. */
function write(path: string, text: string): void {
  const fs = builtin("fs");
  fs.mkdirSync(builtin("path").dirname(path), { recursive: true });
  fs.writeFileSync(`${path}.tmp`, text);
  fs.renameSync(`${path}.tmp`, path);
}
