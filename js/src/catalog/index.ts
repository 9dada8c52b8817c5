/** A set of widgets from which build artifacts are generated. A page that imports one loads none of the generator. */

import type { WidgetDefinition } from "../types/overlay.ts";
import type { CatalogOptions, GenerateOptions } from "./generate.ts";

export type { CatalogOptions, GenerateOptions };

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
