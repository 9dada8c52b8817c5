/** A JSON Schema, a Standard Schema such as Zod, or a protobuf-es message descriptor. */
export type Schema = object | boolean;
