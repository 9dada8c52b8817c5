import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { fromBinary, fromJson, toBinary, toJson } from "@bufbuild/protobuf";
import { z } from "zod";
import * as mini from "zod/mini";
import { createProject, entryUrl, object, widget } from "./project.mjs";

const text = { type: "string" };
const section = z.object({
  title: z.string(),
  get sections() {
    return z.array(section).optional();
  },
});
const report = z.object({
  title: z.string().describe("Shown on top.\n*/ message Broken {"),
  tone: z.enum(["calm", "loud"]).default("calm"),
  count: z.int().min(0).max(99),
  views: z.int(),
  sold: z.boolean(),
  note: z.string().nullable().optional(),
  rows: z.array(z.object({ label: z.string(), cells: z.array(z.array(z.number())) })),
  gaps: z.array(z.number().nullable()),
  totals: z.record(z.string(), z.number()),
  point: z.tuple([z.number(), z.string()]),
  media: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("image"), url: z.url() }),
    z.object({ kind: z.literal("text"), body: z.string() }),
  ]),
  outline: section,
});
const reportProps = {
  title: "",
  tone: "loud",
  count: 0,
  views: 2 ** 40,
  sold: false,
  rows: [{ label: "a", cells: [[1, 2]] }],
  gaps: [1, null],
  totals: { eur: 1.5 },
  point: [1, "x"],
  media: { kind: "text", body: "hi" },
  outline: { title: "1", sections: [{ title: "1.1" }] },
};

function throughProtobuf(message, json) {
  return toJson(message, fromBinary(message, toBinary(message, fromJson(message, json))));
}

test("the manifest declares direct and resolved widgets, with their actions", async (t) => {
  const project = createProject(t);
  const [schema, request] = [object({ code: text }), object({ id: text })];
  const actions = { apply: { input: request, command: "coupon.apply", settles: true }, dismiss: {} };
  await project.generate([
    widget("stock", schema, { resolve: () => ({}) }),
    widget("coupon.offer", schema, {
      version: "2",
      description: "A coupon",
      request,
      resolve: "find",
      actions,
    }),
    widget("note", schema),
  ]);
  const [coupon, note, stock] = project.json("w.json").widgets;
  const plain = (value) => JSON.parse(JSON.stringify(value));
  assert.equal(project.json("w.json").format, 1);
  assert.deepEqual(
    coupon,
    plain({
      name: "coupon.offer",
      version: "2",
      description: "A coupon",
      schema,
      request,
      resolver: "find",
      actions: [{ name: "apply", ...actions.apply }, { name: "dismiss" }],
    }),
  );
  assert.deepEqual(note, plain({ name: "note", version: "1", schema, actions: [] }));
  assert.deepEqual(stock.request, { type: "object", properties: {} });
});

test("the model is offered each widget's latest version, and a resolved widget's request", async (t) => {
  const project = createProject(t);
  const request = { type: "object", properties: { id: text } };
  await project.generate([
    widget("a.b", object({ price: text }), { version: "10", description: "New", request, resolve: "find" }),
    widget("a.b", object({}), { version: "9", description: "Old" }),
  ]);
  assert.deepEqual(project.json("tools.json"), [
    { name: "show_a__b", description: "New", parameters: request },
  ]);
});

test("tool names that are too long or that collide get a hash", async (t) => {
  const project = createProject(t);
  const long = "x".repeat(70);
  await project.generate(["a.b", "a__b", long].map((name) => widget(name, object({}))));
  const hash = (name) => createHash("sha256").update(`0 show_${name}`).digest("hex").slice(0, 8);
  assert.deepEqual(
    project.json("tools.json").map(({ name }) => name),
    [`show_a__b_${hash("a.b")}`, "show_a__b", `show_${"x".repeat(49)}_${hash(long)}`],
  );
});

test("props from a Zod schema come back unchanged from the generated message", async (t) => {
  const project = createProject(t);
  await project.generate({ package: "shop.v1", widgets: [widget("sales.report", report)] });
  const message = project.compileProto().getMessage("shop.v1.SalesReportProps");
  assert.deepEqual(throughProtobuf(message, reportProps), reportProps);
  assert.equal(message.field.rows.message.name, "RowsItem");
  assert.equal(message.field.outline.message.field.sections.message, message.field.outline.message);
});

test("the generated TypeScript takes valid props and refuses others", async (t) => {
  const project = createProject(t);
  await project.generate([
    widget("sales.report", report, { actions: { "pick-row": { input: z.object({ row: z.int() }) } } }),
  ]);
  const wrong = [
    "tone: 'shy'",
    "title: undefined",
    "point: [1, 2]",
    "totals: { eur: '1' }",
    "media: { kind: 'image', body: '' }",
    "outline: { title: '', sections: [{}] }",
  ];
  project.write(
    "use.ts",
    `import type { SalesReportPickRowAction, WidgetProps } from "./w.ts";
    type Props = WidgetProps["sales.report"];
    const props: Props = ${JSON.stringify({ ...reportProps, tone: undefined, note: null })};
    const action: SalesReportPickRowAction = { row: 1 };
    ${wrong.map((change) => `// @ts-expect-error\n({ ...props, ${change} }) satisfies Props;`).join("\n")}`,
  );
  project.typeCheck("use.ts");
});

test("awkward names give code that compiles and keeps them apart", async (t) => {
  const project = createProject(t);
  const names = [
    "a_b",
    "aB",
    "a-b",
    "A b",
    "a1",
    "a_1",
    "2xl",
    "größe",
    "名前",
    "値",
    "message",
    "google",
    'q"\\',
    "constructor",
    "tagsEntry",
    "x3dProps",
  ];
  const properties = Object.fromEntries(names.map((name) => [name, object({ inner: object({ any: {} }) })]));
  const schema = object({ ...properties, tags: { type: "object", additionalProperties: text } });
  const widgets = ["3d", "a.b-c", "a-b.c", "widget"].map((name) => widget(name, schema));
  await project.generate(widgets);
  const props = Object.fromEntries(names.map((name) => [name, { inner: { any: name } }]));
  const { fields } = project.compileProto().getMessage("widgets.v1.X3DProps");
  assert.deepEqual(
    fields.map(({ jsonName }) => jsonName),
    [...names, "tags"],
  );
  project.write(
    "use.ts",
    `import type { WidgetProps } from "./w.ts"; const props: WidgetProps["widget"] = ${JSON.stringify(props)};`,
  );
  project.typeCheck("use.ts");
  assert.deepEqual(await project.generate(widgets), []);
});

test("a protobuf-es message is declared in its protobuf-JSON form", async (t) => {
  const project = createProject(t);
  project.write(
    "source.proto",
    `syntax = "proto3";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    enum State { STATE_UNSPECIFIED = 0; STATE_SHIPPED = 1; }
    message Money { int64 minor_units = 1; }
    message Order {
      string order_id = 1; State state = 2; Money total = 3; map<int32, Money> fees = 4; repeated Order parts = 5;
      google.protobuf.Timestamp placed = 6; google.protobuf.BoolValue gift = 7;
      oneof delivery { string address = 8; string locker = 9; }
    }`,
  );
  await project.generate([widget("order", project.compileProto("source.proto").getMessage("Order"))]);
  const money = { $ref: "#/$defs/Money" };
  assert.deepEqual(project.json("w.json").widgets[0].schema, {
    type: "object",
    properties: {
      orderId: text,
      state: { type: "string", enum: ["STATE_UNSPECIFIED", "STATE_SHIPPED"] },
      total: money,
      fees: { type: "object", additionalProperties: money, propertyNames: { pattern: "^-?[0-9]+$" } },
      parts: { type: "array", items: { $ref: "#" } },
      placed: { type: "string", format: "date-time" },
      gift: { type: "boolean" },
      address: text,
      locker: text,
    },
    additionalProperties: false,
    dependentSchemas: { address: { properties: { locker: false } } },
    $defs: {
      Money: {
        type: "object",
        properties: { minorUnits: { type: ["string", "integer"], pattern: "^-?[0-9]+$" } },
        additionalProperties: false,
      },
    },
  });
  const props = {
    total: { minorUnits: "9007199254740993" },
    parts: [{ state: "STATE_SHIPPED", gift: false }],
  };
  assert.deepEqual(throughProtobuf(project.compileProto().getMessage("widgets.v1.OrderProps"), props), props);
});

test("the commerce widgets generate code that compiles", async (t) => {
  const project = createProject(t);
  const { ecommercePreset } = await import(entryUrl("ecommerce"));
  await project.generate(ecommercePreset().widgets);
  assert.equal(project.json("tools.json").length, 12);
  assert.ok(project.compileProto().getMessage("widgets.v1.CommerceProductCardProps").fields.length > 0);
  project.typeCheck("w.ts");
});

test("a catalog that cannot be used is refused with the cause, and nothing is written", async (t) => {
  const project = createProject(t);
  for (const [widgets, message] of [
    [[widget("a", object({})), widget("a", object({}))], /"a" version 1 twice/],
    [[undefined], /Entry 0/],
    [[widget("a", undefined)], /Widget "a": Expected a JSON Schema/],
    [[widget("a", z.object({ when: z.date() }))], /Widget "a": This zod schema has no JSON form: Date/],
    [[widget("a", mini.object({}))], /Widget "a": This zod schema cannot give its JSON Schema/],
    [[widget("a", object({}), { request: object({}) })], /Widget "a": .* needs a `resolve`/],
    [
      [widget("a", object({ b: { $ref: "#/$defs/gone" } }))],
      /Widget "a": .*#\/\$defs\/gone points at nothing/,
    ],
    [[widget("a", z.union([z.object({}), z.string()]))], /Widget "a": providers take only an object/],
    [{ package: "my-shop", widgets: [] }, /"my-shop" is not a protobuf package name/],
  ]) {
    await assert.rejects(project.generate(widgets), { message });
  }
  await assert.rejects(
    project.generate([], { out: { types: project.path("w.ts") } }),
    /manifest, ts, proto, tools/,
  );
  assert.equal(existsSync(project.path("w.json")), false);
});

test("a source file at an output's path is not overwritten", async (t) => {
  const project = createProject(t);
  project.write("w.ts", "export const mine = 1;");
  await assert.rejects(project.generate([widget("a", object({}))]), /w\.ts was not generated from a catalog/);
  assert.equal(project.read("w.ts"), "export const mine = 1;");
});
