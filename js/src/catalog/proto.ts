/**
 * Writes a catalog's `.proto` so that no field number ever changes its meaning. A property keeps its number while
 * it keeps its type. Any other number that a message has used stays reserved, even when the message is gone.
 */

import { noHistory, type PastMessage, readHistory } from "./proto-history.ts";
import { type ProtoMessage, toMessage } from "./proto-types.ts";
import {
  byText,
  claim,
  commentLines,
  GENERATED,
  indent,
  invalidCatalog,
  type Shape,
  words,
} from "./shapes.ts";

const comment = (text: string | undefined): string[] =>
  commentLines(text).map((line) => `// ${line}`.trimEnd());

/** Compilers refuse two fields whose names differ only in case and underscores. */
const folded = (name: string): string => name.replaceAll("_", "");

export function writeProto(shapes: Shape[], packageName: string, previous: string): string {
  if (!/^[a-z]\w*(\.[a-z]\w*)*$/.test(packageName)) {
    throw invalidCatalog(`"${packageName}" is not a protobuf package name. Use one like "shop.widgets.v1".`);
  }
  const body = messages(shapes.map(toMessage), readHistory(previous));
  const usesStruct = body.some((line) => /^ +[^/"]*google\.protobuf\./.test(line));
  return [
    `// ${GENERATED}`,
    "// Keep this file in version control: the next run reads its field numbers.",
    'syntax = "proto3";',
    "",
    `package ${packageName};`,
    ...(usesStruct ? ["", 'import "google/protobuf/struct.proto";'] : []),
    ...body,
    "",
  ].join("\n");
}

/** The messages of one scope, each after an empty line. */
function messages(current: ProtoMessage[], scope: PastMessage): string[] {
  const description = "No longer in the catalog. Its numbers stay reserved in case it returns.";
  const retired = [...scope.nested.keys()]
    .filter((name) => !current.some((message) => message.name === name))
    .sort(byText)
    .map((name) => ({ name, description, fields: [], nested: [] }));
  return [...current, ...retired].flatMap((message) => {
    const past = scope.nested.get(message.name) ?? noHistory();
    const body = [...fields(message, past), ...messages(message.nested, past)];
    const lines =
      body.length > 0 ? [`message ${message.name} {`, ...indent(body), "}"] : [`message ${message.name} {}`];
    return ["", ...comment(message.description), ...lines];
  });
}

function fields(message: ProtoMessage, past: PastMessage): string[] {
  const pastFields = [...past.fields.values()];
  const unusedNumbers = new Set([...past.reservedNumbers, ...pastFields.map(({ number }) => number)]);
  const unusedNames = new Set([...past.reservedNames, ...pastFields.map(({ name }) => name)]);
  const taken = new Set(message.fields.map(({ jsonName }) => folded(past.fields.get(jsonName)?.name ?? "")));
  let highest = Math.max(0, ...unusedNumbers);
  const lines = message.fields.flatMap(({ jsonName, type, description }) => {
    const before = past.fields.get(jsonName);
    const name = before?.name ?? claim(taken, words(jsonName).join("_"), folded);
    const number = before?.type === type ? before.number : ++highest;
    unusedNumbers.delete(number);
    unusedNames.delete(name);
    // Without `optional`, protobuf-JSON would drop a required 0, "" or false.
    const label = /^[a-z0-9]+$/.test(type) ? "optional " : "";
    return [
      ...comment(description),
      `${label}${type} ${name} = ${number} [json_name = ${JSON.stringify(jsonName)}];`,
    ];
  });
  const reserved = [
    [...unusedNumbers].sort((a, b) => a - b),
    [...unusedNames].sort(byText).map((name) => `"${name}"`),
  ];
  return [
    ...reserved.filter((list) => list.length > 0).map((list) => `reserved ${list.join(", ")};`),
    ...lines,
  ];
}
