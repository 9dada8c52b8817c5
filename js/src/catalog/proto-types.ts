/**
 * Chooses protobuf types for a schema such that the message's protobuf-JSON is the widget's JSON. So string
 * enums stay strings, and an integer that may not fit 32 bits is a double: protobuf-JSON quotes an int64.
 */

import {
  claim,
  follow,
  itemsOf,
  type JsonSchema,
  type Keywords,
  pascalCase,
  type Shape,
  typesOf,
} from "./shapes.ts";

export interface ProtoMessage {
  name: string;
  description?: string;
  fields: ProtoField[];
  nested: ProtoMessage[];
}

export interface ProtoField {
  jsonName: string;
  /** With `repeated` or `map<…>`. A message of ours is given by its path from the package. */
  type: string;
  description: string;
}

const VALUE = "google.protobuf.Value";
const STRUCT = "google.protobuf.Struct";
const LIST = "google.protobuf.ListValue";

/** A schema with its references followed and `null` set aside. `name` is that of the last reference. */
interface Core {
  schema: Keywords;
  nullable: boolean;
  name?: string;
}

export function toMessage(shape: Shape): ProtoMessage {
  const root: ProtoMessage = { name: shape.name, description: shape.description, fields: [], nested: [] };
  const paths = new Map<Keywords, string>();

  function core(source: JsonSchema): Core {
    const found: Core = { schema: {}, nullable: false };
    const seen = new Set<JsonSchema>();
    for (let next: JsonSchema | undefined = source; typeof next === "object" && !seen.has(next); ) {
      const schema: Keywords = next;
      seen.add(schema);
      found.schema = schema;
      found.nullable ||= typesOf(schema).includes("null");
      if (typesOf(schema).length > 0) break;
      if (schema.$ref !== undefined) {
        ({ target: next, name: found.name } = follow(shape, schema.$ref));
      } else {
        const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
        const others = branches.filter((branch) => (branch as Keywords).type !== "null");
        found.nullable ||= others.length < branches.length;
        next = others.length === 1 ? others[0] : undefined;
      }
    }
    return found;
  }

  /** The one JSON type, apart from null, that every value has. */
  function soleType(schema: Keywords, within: Keywords[] = []): string | undefined {
    if (within.includes(schema)) return undefined;
    const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
    const own = typesOf(schema);
    const all =
      own.length > 0 ? own : branches.map((branch) => soleType(core(branch).schema, [...within, schema]));
    const types = new Set(all.length > 1 ? all.filter((type) => type !== "null") : all);
    if (types.has("number")) types.delete("integer");
    return types.size === 1 ? [...types][0] : undefined;
  }

  function fill(message: ProtoMessage, path: string, schema: Keywords): void {
    paths.set(schema, path);
    for (const [jsonName, property] of Object.entries(schema.properties ?? {})) {
      if (property === false) continue;
      const found = core(property);
      const choices = found.schema.enum?.map((choice) => JSON.stringify(choice)).join(", ");
      const description = (property as Keywords).description ?? found.schema.description ?? "";
      message.fields.push({
        jsonName,
        type: fieldType(found, pascalCase(jsonName), message, path),
        description: [description, choices && `One of: ${choices}.`].filter(Boolean).join("\n"),
      });
    }
  }

  function fieldType(found: Core, name: string, parent: ProtoMessage, path: string): string {
    const { schema } = found;
    const element = (source: JsonSchema): string => {
      const item = core(source);
      // A list or a map has no way to leave a value out.
      return item.nullable ? VALUE : singleType(item, `${name}Item`, parent, path);
    };
    const type = soleType(schema);
    const [head, rest] = itemsOf(schema);
    if (type === "array" && head.length === 0) return `repeated ${element(rest)}`;
    const { properties = {}, patternProperties, additionalProperties } = schema;
    const isMap = Object.keys(properties).length === 0 && !patternProperties;
    if (type === "object" && isMap && typeof additionalProperties === "object") {
      return `map<string, ${element(additionalProperties)}>`;
    }
    return singleType(found, name, parent, path);
  }

  function singleType(
    { schema, name: shared }: Core,
    name: string,
    parent: ProtoMessage,
    path: string,
  ): string {
    if (schema.pattern && typesOf(schema).join() === "string,integer")
      return schema.minimum === 0 ? "uint64" : "int64";
    switch (soleType(schema)) {
      case "string":
        return schema.contentEncoding === "base64" ? "bytes" : "string";
      case "boolean":
        return "bool";
      case "integer":
        return (schema.minimum ?? -Infinity) >= -(2 ** 31) && (schema.maximum ?? Infinity) < 2 ** 31
          ? "int32"
          : "double";
      case "number":
        return "double";
      case "array":
        return LIST;
      case "object":
        if (!isRecord(schema)) return STRUCT;
        return (
          paths.get(schema) ??
          (shared ? nest(schema, shared, root, root.name) : nest(schema, name, parent, path))
        );
      default:
        return VALUE;
    }
  }

  function nest(schema: Keywords, wanted: string, parent: ProtoMessage, path: string): string {
    // A map field `a` makes a hidden message `AEntry`, and the root's name would hide the root.
    const name = claim(
      new Set([root, ...parent.nested].map(({ name }) => name)),
      wanted.replace(/Entry$/, "EntryMessage"),
    );
    const message: ProtoMessage = { name, fields: [], nested: [] };
    parent.nested.push(message);
    fill(message, `${path}.${name}`, schema);
    return `${path}.${name}`;
  }

  const found = core(shape.schema);
  if (found.schema.properties) fill(root, root.name, found.schema);
  else fill(root, root.name, { properties: { value: shape.schema } });
  return root;
}

/** Whether the named properties are all that the schema describes. */
function isRecord({
  properties = {},
  additionalProperties,
  patternProperties,
  anyOf,
  oneOf,
  allOf,
}: Keywords): boolean {
  const isOpen = additionalProperties || patternProperties || anyOf || oneOf || allOf;
  return !isOpen && (Object.keys(properties).length > 0 || additionalProperties === false);
}
