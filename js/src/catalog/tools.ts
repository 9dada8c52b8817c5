/** The tools that a model is offered for a catalog's widgets, for those who call a model from their own server. */

import type { WidgetDeclaration } from "../types/schema.ts";
import type { Json } from "../types/state.ts";
import { builtin } from "./node.ts";
import { invalidCatalog, isLatest, type Keywords } from "./shapes.ts";

const ACCEPTED_NAME = /^[A-Za-z_][\w-]{0,62}$/;
const HASH_DIGITS = 8;
const LONGEST_STEM = 63 - HASH_DIGITS - 1;

export interface ModelTool {
  name: string;
  description: string;
  parameters: Json;
}

export function toolDefinitions(widgets: WidgetDeclaration[]): ModelTool[] {
  const offered = widgets.filter((_, index) => isLatest(widgets, index));
  // Names that need no change choose first.
  const taken = new Set(offered.map(({ name }) => `show_${name}`).filter((name) => ACCEPTED_NAME.test(name)));
  return offered.map(({ name, description, schema, request }) => {
    const parameters = request ?? schema;
    const { type = "object", anyOf, oneOf, allOf } = parameters as Keywords;
    if (typeof parameters !== "object" || type !== "object" || anyOf || oneOf || allOf) {
      throw invalidCatalog(
        `Widget "${name}": providers take only an object, with no anyOf, oneOf or allOf, at the root of a tool's schema. Put it inside a property.`,
      );
    }
    return {
      name: wireName(`show_${name}`, taken),
      description: description ?? "",
      parameters: { type, ...parameters },
    };
  });
}

/** The spelling that the relay sends to providers. */
function wireName(name: string, taken: Set<string>): string {
  if (ACCEPTED_NAME.test(name)) return name;
  const plain = name.replaceAll(".", "__");
  const stem = plain.replace(/[^\w-]/gu, "_").slice(0, LONGEST_STEM);
  let wire = plain;
  for (let salt = 0; !ACCEPTED_NAME.test(wire) || taken.has(wire); salt++) {
    const hash = builtin("crypto").createHash("sha256").update(`${salt} ${name}`).digest("hex");
    wire = `${stem}_${hash.slice(0, HASH_DIGITS)}`;
  }
  taken.add(wire);
  return wire;
}
