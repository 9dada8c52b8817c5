/** The three kinds of schema that definitions take, and the TypeScript types that follow from them. */

import type { Json } from "./state.ts";

/** A JSON Schema, a Standard Schema such as Zod, or a protobuf-es message descriptor. */
export type Schema = object | boolean;

/** The value that a renderer or a handler gets: after a Standard Schema's defaults and transforms. */
export type Infer<S> = Side<S, "output">;

/** The value as it travels: what the model, a resolver or a caller supplies. */
export type InferInput<S> = Side<S, "input">;

type Side<S, Which extends "input" | "output"> = S extends {
  readonly "~standard": { readonly types?: infer Types };
}
  ? NonNullable<Types>[Which & keyof NonNullable<Types>]
  : S extends { readonly $codegenv2: { a: infer Shape; b: infer Options } }
    ? Options extends { jsonType: infer JsonType }
      ? JsonType
      : FromProtobuf<Shape>
    : FromJsonSchema<S, S>;

type Flat<T> = { [Key in keyof T]: T[Key] } & {};

/** Keywords narrow each other, so the result is the intersection of what each says. */
type FromJsonSchema<S, Root> = [S] extends [false]
  ? never
  : S extends { const: infer Only }
    ? Only
    : S extends { enum: readonly (infer Choice)[] }
      ? Choice
      : FromType<S, Root> &
          (S extends { $ref: infer Target } ? FromReference<Target, Root> : unknown) &
          (S extends { anyOf: readonly (infer Branch)[] } ? FromBranch<Branch, Root> : unknown) &
          (S extends { oneOf: readonly (infer Branch)[] } ? FromBranch<Branch, Root> : unknown) &
          (S extends { allOf: infer Parts } ? FromParts<Parts, Root> : unknown);

type FromBranch<Branch, Root> = Branch extends unknown ? FromJsonSchema<Branch, Root> : never;

type FromParts<Parts, Root> = Parts extends readonly [infer First, ...infer Rest]
  ? FromJsonSchema<First, Root> & FromParts<Rest, Root>
  : unknown;

type FromReference<Target, Root> = Target extends "#"
  ? FromJsonSchema<Root, Root>
  : Target extends `#/${infer Section extends keyof Root & string}/${infer Name}`
    ? Name extends keyof Root[Section]
      ? FromJsonSchema<Root[Section][Name], Root>
      : unknown
    : unknown;

type FromType<S, Root> = S extends { type: infer Type }
  ? FromTypeName<Type extends readonly (infer Name)[] ? Name : Type, S, Root>
  : S extends { properties: object }
    ? FromObject<S, Root>
    : unknown;

type FromTypeName<Name, S, Root> = Name extends keyof Scalars
  ? Scalars[Name]
  : Name extends "array"
    ? FromArray<S, Root>
    : Name extends "object"
      ? FromObject<S, Root>
      : unknown;

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type FromArray<S, Root> = S extends
  | { prefixItems: infer Head }
  | { items: infer Head extends readonly unknown[] }
  ? Head extends readonly unknown[]
    ? [...{ -readonly [Index in keyof Head]?: FromJsonSchema<Head[Index], Root> }, ...unknown[]]
    : unknown[]
  : S extends { items: infer Item }
    ? FromJsonSchema<Item, Root>[]
    : unknown[];

type RequiredKeys<S> = S extends { required: readonly (infer Key)[] }
  ? string extends Key
    ? never
    : Key
  : never;

type FromObject<S, Root> = S extends { properties: infer Members }
  ? Flat<
      { -readonly [Key in keyof Members & RequiredKeys<S>]: FromJsonSchema<Members[Key], Root> } & {
        -readonly [Key in Exclude<keyof Members, RequiredKeys<S>>]?: FromJsonSchema<Members[Key], Root>;
      }
    >
  : {
      [key: string]: S extends { additionalProperties: infer Other } ? FromJsonSchema<Other, Root> : unknown;
    };

/** A generated message's protobuf-JSON form, in which any field may be absent and oneofs are flat. */
type FromProtobuf<T> = T extends bigint
  ? string | number
  : T extends Uint8Array
    ? string
    : T extends number
      ? `${number}` extends `${T}`
        ? number
        : string
      : T extends (infer Item)[]
        ? FromProtobuf<Item>[]
        : T extends { $typeName: infer Name }
          ? Name extends `google.protobuf.${"Timestamp" | "Duration" | "FieldMask"}`
            ? string
            : Name extends `google.protobuf.${string}`
              ? Json
              : Flat<
                  PlainFields<T> & { [Case in OneofCases<T> as Case["case"]]?: FromProtobuf<Case["value"]> }
                >
          : Json extends T
            ? Json
            : T extends object
              ? { [key: string]: FromProtobuf<T[keyof T]> }
              : T;

type OneofCases<T> = Extract<T[keyof T], { case: string; value: unknown; $typeName?: never }>;

type PlainFields<T> = {
  [Key in keyof T as Key extends `$${string}`
    ? never
    : { case: undefined } extends T[Key]
      ? never
      : Key]?: FromProtobuf<Exclude<T[Key], undefined>>;
};

/** A widget as the relay knows it: the protobuf-JSON form of `chatoverlay.v1.WidgetDeclaration`. */
export interface WidgetDeclaration {
  name: string;
  version: string;
  description?: string;
  schema: Json;
  request?: Json;
  resolver?: string;
  actions: WidgetActionDeclaration[];
}

export interface WidgetActionDeclaration {
  name: string;
  input?: Json;
  command?: string;
  settles?: boolean;
}
