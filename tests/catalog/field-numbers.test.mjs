import assert from "node:assert/strict";
import { test } from "node:test";
import { createProject, object, widget } from "./project.mjs";

const text = { type: "string" };
const number = { type: "number" };

function numbering(message) {
  return {
    ...Object.fromEntries(message.fields.map((field) => [field.jsonName, field.number])),
    reserved: [...message.proto.reservedRange.map(({ start }) => start), ...message.proto.reservedName],
  };
}

async function evolve(project, properties, more) {
  await project.generate([widget("card", object(properties), more)]);
  return project.compileProto().getMessage("widgets.v1.CardProps");
}

test("a property keeps its number; a removed or retyped one gives it up for good", async (t) => {
  const project = createProject(t);
  for (const [properties, expected] of [
    [
      { a: text, b: text, c: text },
      { a: 1, b: 2, c: 3, reserved: [] },
    ],
    [
      { d: text, b: text, a: text },
      { a: 1, b: 2, d: 4, reserved: [3, "c"] },
    ],
    [
      { a: number, b: { type: "array", items: text }, d: text },
      { a: 5, b: 6, d: 4, reserved: [1, 2, 3, "c"] },
    ],
    [
      { c: text, d: text },
      { c: 7, d: 4, reserved: [1, 2, 3, 5, 6, "a", "b"] },
    ],
  ]) {
    assert.deepEqual(numbering(await evolve(project, properties)), expected);
  }
});

test("numbers carry over into a widget's next version, and into nested messages", async (t) => {
  const project = createProject(t);
  await evolve(project, { title: text, price: object({ amount: number, currency: text }) });
  const card = await evolve(
    project,
    { price: object({ was: number, currency: text }), title: text },
    { version: "2" },
  );
  assert.deepEqual(numbering(card), { title: 1, price: 2, reserved: [] });
  assert.deepEqual(numbering(card.field.price.message), { currency: 2, was: 3, reserved: [1, "amount"] });
});

test("a widget that leaves the catalog and returns reuses no number", async (t) => {
  const project = createProject(t);
  await evolve(project, { price: object({ amount: text }) });
  await project.generate([]);
  project.compileProto();
  assert.deepEqual(await project.generate([]), []);
  const card = await evolve(project, { price: object({ amount: number }) });
  assert.deepEqual(numbering(card), { price: 2, reserved: [1] });
  assert.deepEqual(numbering(card.field.price.message), { amount: 2, reserved: [1] });
});

test("numbers survive a formatter, CRLF and a BOM", async (t) => {
  const project = createProject(t);
  const totals = { type: "object", additionalProperties: number };
  await evolve(project, { a: { ...text, description: "x = 9; }" }, totals, b: text });
  project.buf("format", "-w", "w.proto");
  project.write(
    "w.proto",
    `\ufeff${project.read("w.proto").replaceAll(" [", "\n\t[").replaceAll("\n", "\r\n")}`,
  );
  assert.deepEqual(numbering(await evolve(project, { b: text, totals })), {
    totals: 2,
    b: 3,
    reserved: [1, "a"],
  });
});

test("a .proto that cannot be read is left as it is", async (t) => {
  const project = createProject(t);
  await evolve(project, { a: text, b: text });
  const whole = project.read("w.proto");
  for (const damaged of [whole.replace("  optional string b", "<<<<<<< HEAD\n$&"), whole.slice(0, -3)]) {
    project.write("w.proto", damaged);
    await assert.rejects(evolve(project, { b: text }), /field numbers would be lost/);
    assert.equal(project.read("w.proto"), damaged);
  }
});
