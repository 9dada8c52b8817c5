/** The JSON Schema of a protobuf-es message's protobuf-JSON form. It reads descriptors by shape, and imports nothing. */

import type { Json } from "../types/state.ts";

type JsonSchema = { [keyword: string]: Json };

export interface MessageDescriptor {
  kind: string;
  typeName: string;
  fields: readonly FieldDescriptor[];
  oneofs: readonly { fields: readonly FieldDescriptor[] }[];
}

interface FieldDescriptor {
  jsonName: string;
  fieldKind: string;
  presence: number;
  scalar?: number;
  mapKey?: number;
  message?: MessageDescriptor;
  enum?: { typeName: string; values: readonly { name: string; jsonName?: string }[] };
}

/** `FeatureSet.FieldPresence.LEGACY_REQUIRED` */
const REQUIRED = 3;
const WELL_KNOWN_PREFIX = "google.protobuf.";

const WELL_KNOWN: Record<string, JsonSchema> = {
  Timestamp: { type: "string", format: "date-time" },
  Duration: { type: "string", pattern: "^-?[0-9]+(\\.[0-9]{1,9})?s$" },
  FieldMask: { type: "string" },
  Struct: { type: "object" },
  ListValue: { type: "array" },
  Value: {},
  Any: { type: "object", properties: { "@type": { type: "string" } } },
};

/** By `FieldDescriptorProto.Type`. */
function scalarSchema(type: number | undefined): JsonSchema {
  switch (type) {
    case 1: // double
    case 2: // float
      return { type: "number" };
    case 3: // int64
    case 16: // sfixed64
    case 18: // sint64
      return { type: ["string", "integer"], pattern: "^-?[0-9]+$" };
    case 4: // uint64
    case 6: // fixed64
      return { type: ["string", "integer"], pattern: "^[0-9]+$", minimum: 0 };
    case 5: // int32
    case 15: // sfixed32
    case 17: // sint32
      return { type: "integer", minimum: -(2 ** 31), maximum: 2 ** 31 - 1 };
    case 7: // fixed32
    case 13: // uint32
      return { type: "integer", minimum: 0, maximum: 2 ** 32 - 1 };
    case 8:
      return { type: "boolean" };
    case 12:
      return { type: "string", contentEncoding: "base64" };
    default:
      return { type: "string" };
  }
}

/** Messages are written in place, which models read best. Only those met twice go to `$defs`. */
export function messageToJsonSchema(root: MessageDescriptor): Json {
  const uses = new Map<MessageDescriptor, number>();
  const count = (message: MessageDescriptor): void => {
    const before = uses.get(message) ?? 0;
    uses.set(message, before + 1);
    if (!before) for (const field of message.fields) if (field.message) count(field.message);
  };
  count(root);
  const $defs: JsonSchema = {};

  const wellKnown = ({ typeName, fields }: MessageDescriptor): JsonSchema | undefined => {
    if (!typeName.startsWith(WELL_KNOWN_PREFIX)) return undefined;
    const isWrapper = fields.length === 1 && fields[0]?.jsonName === "value";
    return isWrapper ? scalarSchema(fields[0]?.scalar) : WELL_KNOWN[typeName.slice(WELL_KNOWN_PREFIX.length)];
  };

  const nested = (message: MessageDescriptor): JsonSchema => {
    if (message === root) return { $ref: "#" };
    if (wellKnown(message) || uses.get(message) === 1) return object(message);
    if (!(message.typeName in $defs)) {
      // Taken before it is filled, since the message may contain itself.
      $defs[message.typeName] = true;
      $defs[message.typeName] = object(message);
    }
    return { $ref: `#/$defs/${message.typeName}` };
  };

  const single = (field: FieldDescriptor): JsonSchema => {
    if (field.message) return nested(field.message);
    if (!field.enum) return scalarSchema(field.scalar);
    if (field.enum.typeName === `${WELL_KNOWN_PREFIX}NullValue`) return { type: "null" };
    return { type: "string", enum: field.enum.values.map((value) => value.jsonName ?? value.name) };
  };

  const property = (field: FieldDescriptor): JsonSchema => {
    if (field.fieldKind === "list") return { type: "array", items: single(field) };
    if (field.fieldKind !== "map") return single(field);
    const { type } = scalarSchema(field.mapKey);
    const keys = type === "boolean" ? "^(true|false)$" : "^-?[0-9]+$";
    return {
      type: "object",
      additionalProperties: single(field),
      ...(type !== "string" && { propertyNames: { pattern: keys } }),
    };
  };

  const object = (message: MessageDescriptor): JsonSchema => {
    const known = wellKnown(message);
    if (known) return known;
    const schema: JsonSchema = {
      type: "object",
      properties: Object.fromEntries(message.fields.map((field) => [field.jsonName, property(field)])),
      additionalProperties: false,
    };
    const required = message.fields.filter((field) => field.presence === REQUIRED);
    if (required.length) schema.required = required.map((field) => field.jsonName);
    // Providers refuse `oneOf` at the root of a tool, so each member of a oneof forbids its rivals.
    const exclusions = message.oneofs.flatMap(({ fields }) =>
      fields.slice(0, -1).map((field, index) => {
        const rivals = fields.slice(index + 1).map((rival) => [rival.jsonName, false]);
        return [field.jsonName, { properties: Object.fromEntries(rivals) }];
      }),
    );
    if (exclusions.length) schema.dependentSchemas = Object.fromEntries(exclusions);
    return schema;
  };

  const schema = object(root);
  return Object.keys($defs).length ? { ...schema, $defs } : schema;
}
