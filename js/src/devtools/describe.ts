/** The one line that stands for an entry, and the filter group that it belongs to. */

import type { Json } from "../types/state.ts";
import type { LogEntry } from "./log.ts";

export const groups = ["Frames", "Commands", "Tools", "WASM"] as const;

export interface Description {
  readonly group: (typeof groups)[number] | "";
  readonly problem: boolean;
  readonly title: string;
  readonly note: string;
  readonly milliseconds?: number;
}

type Fields = { readonly [key: string]: Json | undefined };

const groupOfKind: Record<string, Description["group"]> = {
  frame: "Frames",
  connection: "Frames",
  command: "Commands",
  capabilities: "Commands",
  "tool.request": "Tools",
  "tool.result": "Tools",
  module: "WASM",
  wasm: "WASM",
};

function fieldsOf(value: Json | undefined): Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? value : {};
}

/** A frame has one key, its type, and a UI event is known by its own name. */
function unwrapFrame(frame: Fields): Fields {
  const [type, body] = Object.entries(frame)[0] ?? [];
  return { name: type, ...fieldsOf(body) };
}

export function describe({ kind, detail }: LogEntry): Description {
  const fields = kind === "frame" ? unwrapFrame(fieldsOf(detail)) : fieldsOf(detail);
  const { name, payload, loadMs, startMs, ...rest } = fields;
  const { "@type": _type, id: _id, ...shown } = payload === undefined ? rest : fieldsOf(payload);
  const title = typeof name === "string" ? name : "";
  const timings = [loadMs, startMs, fieldsOf(shown.meta).durationMs];
  const note = Object.entries(shown).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return {
    group: groupOfKind[kind] ?? "",
    problem: kind === "error" || kind === "skipped" || title === "error" || shown.ok === false,
    title,
    note: (typeof detail === "object" ? note.join(", ") : `${detail}`).slice(0, 160),
    milliseconds: timings.find((value) => typeof value === "number"),
  };
}
