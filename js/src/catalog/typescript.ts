/** Writes a catalog's schemas as TypeScript types that import nothing, for servers and other projects. */

import {
  claim,
  commentLines,
  follow,
  GENERATED,
  indent,
  itemsOf,
  type JsonSchema,
  type Keywords,
  type Shape,
  typesOf,
} from "./shapes.ts";

/** A type as the members of a union, so that it is bracketed only where it must be. */
type Union = string[];

const bracketed = (union: Union): string => (union.length > 1 ? `(${inline(union)})` : inline(union));
const inline = (union: Union): string => [...new Set(union)].join(" | ") || "never";
const propertyName = (name: string): string =>
  /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
const block = (lines: string[]): string => ["{", ...indent(lines.join("\n").split("\n")), "}"].join("\n");

function comment(text: string | undefined): string[] {
  const lines = commentLines(text).map((line) => line.replaceAll("*/", "*\\/"));
  if (lines.length < 2) return lines.map((line) => `/** ${line} */`);
  return ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"];
}

export function writeTypeScript(shapes: Shape[]): string {
  const taken = new Set(shapes.map(({ name }) => name));
  const props = shapes.filter((shape) => shape.isCurrentProps);
  const index = block(props.map(({ widget, name }) => `${propertyName(widget)}: ${name};`));
  return `${[
    `// ${GENERATED}`,
    ...shapes.flatMap((shape) => aliases(shape, taken)),
    `/** The props of each widget's latest version, by name. */\nexport interface WidgetProps ${index}`,
  ].join("\n\n")}\n`;
}

/** The shape's own type, then one for each schema that it refers to. */
function aliases(shape: Shape, taken: Set<string>): string[] {
  const names = new Map<JsonSchema, string>([[shape.schema, shape.name]]);

  function reference(pointer: string): string {
    const { name, target } = follow(shape, pointer);
    const alias = names.get(target) ?? claim(taken, shape.name + name);
    names.set(target, alias);
    return alias;
  }

  function type(schema: JsonSchema): Union {
    if (typeof schema === "boolean") return schema ? ["unknown"] : [];
    const choices = "const" in schema ? [schema.const] : schema.enum;
    if (choices) return choices.map((choice) => JSON.stringify(choice));
    const types = typesOf(schema);
    const parts = [
      types.length > 0 && types.map((name) => named(name, schema)),
      schema.$ref !== undefined && [reference(schema.$ref)],
      schema.anyOf?.flatMap(type),
      schema.oneOf?.flatMap(type),
      ...(schema.allOf ?? []).map(type),
    ].filter((part): part is Union => Array.isArray(part) && !part.includes("unknown"));
    if (parts.length > 1) return [`(${parts.map(bracketed).join(" & ")})`];
    return parts[0] ?? ["unknown"];
  }

  function named(name: string, schema: Keywords): string {
    if (name === "object") return object(schema);
    if (name === "array") return array(schema);
    return name === "integer"
      ? "number"
      : ["string", "number", "boolean", "null"].includes(name)
        ? name
        : "never";
  }

  function array(schema: Keywords): string {
    const [head, rest] = itemsOf(schema);
    const list = `${bracketed(type(rest))}[]`;
    if (head.length === 0) return list;
    const items = head.map(
      (item, index) => bracketed(type(item)) + (index < (schema.minItems ?? 0) ? "" : "?"),
    );
    return `[${[...items, ...(rest === false ? [] : [`...${list}`])].join(", ")}]`;
  }

  function object({
    properties = {},
    required = [],
    additionalProperties,
    patternProperties,
  }: Keywords): string {
    const lines = Object.entries(properties).flatMap(([name, schema]) => [
      ...comment((schema as Keywords).description),
      `${propertyName(name)}${required.includes(name) ? "" : "?"}: ${inline(type(schema))};`,
    ]);
    const others = [...Object.values(patternProperties ?? {}), additionalProperties ?? lines.length === 0];
    const otherTypes = others.flatMap(type);
    if (lines.length === 0) return `{ [key: string]: ${inline(otherTypes)} }`;
    // An index signature must also cover the named properties.
    return block(otherTypes.length > 0 ? [...lines, "[key: string]: unknown;"] : lines);
  }

  const declarations: string[] = [];
  // A map's iterator also visits the entries that are added on the way.
  for (const [schema, name] of names) {
    const description = schema === shape.schema ? shape.description : (schema as Keywords).description;
    declarations.push([...comment(description), `export type ${name} = ${inline(type(schema))};`].join("\n"));
  }
  return declarations;
}
