/** Reads the field numbers out of the last generated `.proto`, which is their only record. */

import { invalidCatalog } from "./shapes.ts";

export interface PastField {
  name: string;
  /** With `repeated` or `map<…>`, and without `optional`. */
  type: string;
  number: number;
}

export interface PastMessage {
  /** By the property's name in JSON. */
  fields: Map<string, PastField>;
  reservedNumbers: number[];
  reservedNames: string[];
  nested: Map<string, PastMessage>;
}

export const noHistory = (): PastMessage => ({
  fields: new Map(),
  reservedNumbers: [],
  reservedNames: [],
  nested: new Map(),
});

const TOKEN = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\/|[\w.]+|\S/g;
const FIELD = /^(?:optional )?(.+) (\w+) = (\d+) \[ json_name = (".*") \]$/;

/** The file as a message whose `nested` are the top-level ones. Layout and comments do not matter. */
export function readHistory(text: string): PastMessage {
  const file = noHistory();
  const open = [file];
  let statement: string[] = [];
  const unreadable = (): Error =>
    invalidCatalog(
      `The existing .proto cannot be read near \`${statement.join(" ").slice(0, 60)}\`, so its field numbers would be lost. Restore it from version control.`,
    );
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^\/[/*]/.test(token)) continue;
    if (!["{", "}", ";"].includes(token)) {
      statement.push(token);
      continue;
    }
    const message = open.at(-1) ?? file;
    const [keyword = "", name = ""] = statement;
    const field = FIELD.exec(statement.join(" "));
    if (token === "{") {
      if (keyword !== "message" || statement.length !== 2) throw unreadable();
      const nested = noHistory();
      message.nested.set(name, nested);
      open.push(nested);
    } else if (token === "}") {
      if (statement.length > 0 || open.pop() === file) throw unreadable();
    } else if (message === file) {
      if (!["syntax", "package", "import", "option"].includes(keyword)) throw unreadable();
    } else if (field && /^(repeated )?[\w.]+$|^map < string , [\w.]+ >$/.test(field[1] ?? "")) {
      const [, type = "", name = "", number, jsonName = ""] = field;
      const compact = type.replace(/ ?([<>]) ?| (,)/g, "$1$2");
      message.fields.set(JSON.parse(jsonName), { name, type: compact, number: Number(number) });
    } else if (/^reserved( (\d+|"\w+"|,))+$/.test(statement.join(" "))) {
      for (const entry of statement.slice(1)) {
        if (entry.startsWith('"')) message.reservedNames.push(JSON.parse(entry));
        else if (entry !== ",") message.reservedNumbers.push(Number(entry));
      }
    } else {
      throw unreadable();
    }
    statement = [];
  }
  if (open.length > 1 || statement.length > 0) throw unreadable();
  return file;
}
