/** Says in plain words what a tool call does. */

import type { ToolCall } from "../../types/state.ts";
import type { ViewContext } from "../context.ts";
import { toolNames } from "./strings.ts";

/** `catalog.search` and `catalogSearch` become "Catalog search". */
export function inWords(name: string): string {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[._-]+/g, " ")
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function toolTitle({ wording }: ViewContext, { tool, args }: ToolCall): string {
  const tools: Readonly<Record<string, string>> = wording.strings("tools", toolNames);
  const known = [`${tool} ${members(args).task}`, tool].find((name) => Object.hasOwn(tools, name));
  return (known && tools[known]) || inWords(tool);
}

/** The argument that best tells this call from another of the same tool. */
export function toolSubject({ args }: ToolCall): string {
  const { query, path, from, topic, name } = { ...members(members(args).args), ...members(args) };
  const subject = [query, path, from, topic, name].find((value) => typeof value === "string");
  return subject?.slice(0, 200) ?? "";
}

export function members(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value ? (value as Record<string, unknown>) : {};
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
}
