/** A set of widgets from which build artifacts are generated. A page that imports one loads none of the generator. */

import type { WidgetDefinition } from "../types/definitions.ts";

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

export interface WidgetCatalog {
  readonly widgets: readonly WidgetDefinition[];
  /** Needs Node. Resolves to the paths that it wrote; a file that is up to date is left alone. */
  generate(options: GenerateOptions): Promise<string[]>;
}

export function createWidgetCatalog(source: readonly WidgetDefinition[] | CatalogOptions): WidgetCatalog {
  const catalog = "widgets" in source ? source : { widgets: source };
  return {
    widgets: catalog.widgets,
    generate: async (options) => (await import("./generate.ts")).generate(catalog, options),
  };
}
