// Compiled by inference.test.mjs against the published types. It never runs.

import type { Message } from "@bufbuild/protobuf";
import type { GenMessage } from "@bufbuild/protobuf/codegenv2";
import { type SourceContextJson, SourceContextSchema, type Timestamp } from "@bufbuild/protobuf/wkt";
import {
  type ChatOverlayConfig,
  createWidgetCatalog,
  defineAction,
  defineTool,
  defineWidget,
  type WidgetDefinition,
} from "chat-overlay";
import { z } from "zod";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<Actual>(value: Actual): { is<Expected>(proof: Same<Actual, Expected>): void };
declare function propsOf<Props>(widget: WidgetDefinition<Props, never>): Props;
declare function render(): void;

const fromJsonSchema = defineWidget("json", {
  schema: {
    type: "object",
    required: ["title", "rows", "media"],
    properties: {
      title: { type: "string" },
      tone: { enum: ["calm", "loud"] },
      note: { type: ["string", "null"] },
      rows: { type: "array", items: { $ref: "#/$defs/row" } },
      totals: { type: "object", additionalProperties: { type: "integer" } },
      media: { oneOf: [{ const: "none" }, { properties: { url: { type: "string" } }, required: ["url"] }] },
      parent: { $ref: "#" },
    },
    $defs: { row: { type: "object", properties: { done: { type: "boolean" } }, required: ["done"] } },
  },
  render(_, { props, status }) {
    typeOf(props.title).is<string | undefined>(true);
    if (status !== "ready") return;
    typeOf(props.title).is<string>(true);
    typeOf(props.tone).is<"calm" | "loud" | undefined>(true);
    typeOf(props.note).is<string | null | undefined>(true);
    typeOf(props.rows).is<{ done: boolean }[]>(true);
    typeOf(props.totals?.eur).is<number | undefined>(true);
    typeOf(props.media).is<"none" | { url: string }>(true);
    typeOf(props.parent?.parent?.title).is<string | undefined>(true);
    // @ts-expect-error
    props.subtitle;
  },
});

const offer = z.object({ code: z.string(), percent: z.number().default(10) });
const fromZod = defineWidget("zod", {
  schema: offer,
  request: z.object({ id: z.string() }),
  async resolve(request) {
    typeOf(request).is<{ id: string }>(true);
    return { code: request.id };
  },
  render,
});
typeOf(propsOf(fromZod)).is<{ code: string; percent: number }>(true);
// @ts-expect-error
defineWidget("zod", { schema: offer, resolve: () => ({ code: 1 }), render });

defineWidget("resolved", {
  schema: { type: "object", properties: { tone: { enum: ["calm"] } }, required: ["tone"] },
  request: {
    type: "object",
    properties: { ids: { type: "array", items: { type: "string" } } },
    required: ["ids"],
  },
  resolve: ({ ids }) => {
    typeOf(ids).is<string[]>(true);
    return { tone: "calm" };
  },
  render,
});

const tones = z.object({ rows: z.array(z.object({ tone: z.enum(["calm", "loud"]) })) });
defineWidget("tones", { schema: tones, resolve: () => ({ rows: [{ tone: "calm" }] }), render });
defineWidget("tones", { schema: tones, resolve: async (_) => ({ rows: [{ tone: "calm" }] }), render });
// @ts-expect-error
defineWidget("tones", { schema: tones, resolve: async () => ({ rows: [{ tone: "shy" }] }), render });

enum State {
  UNSPECIFIED,
  SHIPPED,
}
type Order = Message<"shop.Order"> & {
  id: string;
  count: number;
  cents: bigint;
  state: State;
  placed?: Timestamp;
  parts: Order[];
  fees: { [key: string]: number };
  delivery:
    | { case: "address"; value: string }
    | { case: "locker"; value: number }
    | { case: undefined; value?: undefined };
};
declare const OrderSchema: GenMessage<Order>;
const fromProtobuf = defineWidget("order", { schema: OrderSchema, render });
const order = propsOf(fromProtobuf);
typeOf(order.count).is<number | undefined>(true);
typeOf(order.cents).is<string | number | undefined>(true);
typeOf(order.state).is<string | undefined>(true);
typeOf(order.placed).is<string | undefined>(true);
typeOf(order.parts?.[0]?.id).is<string | undefined>(true);
typeOf(order.fees?.post).is<number | undefined>(true);
typeOf(order.locker).is<number | undefined>(true);
// @ts-expect-error
order.delivery;
typeOf(propsOf(defineWidget("source", { schema: SourceContextSchema, render }))).is<SourceContextJson>(true);

declare const loaded: object;
typeOf(propsOf(defineWidget("loaded", { schema: loaded, render }))).is<unknown>(true);

const find = defineTool("find", {
  input: z.object({ query: z.string() }),
  run: (args) => typeOf(args).is<{ query: string }>(true),
});
const add = defineAction({
  input: { type: "object", properties: { sku: { type: "string" } }, required: ["sku"] },
  run: (data) => typeOf(data).is<{ sku: string }>(true),
});

const widgets = [fromJsonSchema, fromZod, fromProtobuf];
createWidgetCatalog(widgets);
({
  widgets,
  tools: [find, defineTool("now", { run: Date.now })],
  actions: { add },
}) satisfies ChatOverlayConfig;
