/** Turns the integrator's schemas into JSON Schema, the one kind that the validator and the relay read. */

import { ChatOverlayError } from "../error.ts";
import type { WidgetDefinition } from "../types/overlay.ts";
import type { Schema, WidgetDeclaration } from "../types/schema.ts";
import type { Json } from "../types/state.ts";
import type { MessageDescriptor } from "./protobuf.ts";

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

type Outcome = { value?: unknown; issues?: readonly Issue[] };

/** The parts of https://standardschema.dev that are used here. */
interface StandardSchema {
  "~standard"?: {
    vendor: string;
    validate?(value: unknown): Outcome | Promise<Outcome>;
    jsonSchema?: { input(options: { target: string }): Json };
  };
}

const unusable = (message: string, cause?: unknown): ChatOverlayError =>
  new ChatOverlayError("INVALID_SCHEMA", message, { cause });

/** The schema of the value as it travels: before a Standard Schema's defaults and transforms. */
export function toJsonSchema(schema: Schema): Json | Promise<Json> {
  const standard = (schema as StandardSchema | undefined)?.["~standard"];
  if (standard) {
    if (!standard.jsonSchema) {
      throw unusable(
        `This ${standard.vendor} schema cannot give its JSON Schema. Use a version with Standard JSON Schema (such as Zod 4.2), or pass a JSON Schema.`,
      );
    }
    try {
      return standard.jsonSchema.input({ target: "draft-2020-12" });
    } catch (cause) {
      throw unusable(`This ${standard.vendor} schema has no JSON form: ${(cause as Error).message}`, cause);
    }
  }
  if (typeof schema !== "boolean" && (typeof schema !== "object" || !schema || Array.isArray(schema))) {
    throw unusable("Expected a JSON Schema, a Standard Schema or a protobuf-es message descriptor.");
  }
  const message = schema as MessageDescriptor;
  return message.kind === "message" && message.fields
    ? import("./protobuf.ts").then((module) => module.messageToJsonSchema(message))
    : (schema as Json);
}

/** Applies a Standard Schema's defaults, transforms and refinements. Other schemas leave the value as it is. */
export async function applyStandardSchema(schema: Schema | undefined, value: unknown): Promise<unknown> {
  const outcome = await (schema as StandardSchema | undefined)?.["~standard"]?.validate?.(value);
  if (!outcome) return value;
  if (!outcome.issues) return outcome.value;
  const problems = outcome.issues.map(({ path = [], message }) => {
    const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
    return keys.length ? `/${keys.join("/")}: ${message}` : message;
  });
  throw new ChatOverlayError("INVALID_ARGS", problems.join("; "));
}

/** A widget as the relay must know it, for `session.capabilities` and for the manifest. */
export async function declareWidget(definition: WidgetDefinition): Promise<WidgetDeclaration> {
  const { name, version, description, schema, request, resolve, actions = {} } = definition;
  try {
    if (request !== undefined && !resolve) throw unusable("It has a `request`, so it needs a `resolve`.");
    const declaration: WidgetDeclaration = { name, version, schema: await toJsonSchema(schema), actions: [] };
    if (description) declaration.description = description;
    // A widget with no request would count as direct, and show the model's words in place of real data.
    if (resolve) declaration.request = await toJsonSchema(request ?? { type: "object", properties: {} });
    if (typeof resolve === "string") declaration.resolver = resolve;
    for (const [name, { input, command, settles }] of Object.entries(actions)) {
      declaration.actions.push({
        name,
        ...(input !== undefined && { input: await toJsonSchema(input) }),
        ...(command && { command }),
        ...(settles && { settles }),
      });
    }
    return declaration;
  } catch (cause) {
    throw unusable(`Widget "${name}": ${(cause as Error).message}`, cause);
  }
}
