/**
 * Definitions written inline are new objects on each render, and the runtime would take each for a new
 * definition. It gets copies instead, which keep their identity and take on the newest functions.
 */

import { toJsonSchema } from "../schema/index.ts";
import type { ChatOverlayConfig } from "../types/overlay.ts";
import type { Schema } from "../types/schema.ts";

/** Equal for two definitions that the relay could not tell apart. */
function outline(definition: object): string {
  try {
    return JSON.stringify(definition, function (this: Record<string, unknown>, key, value) {
      const original = Object(this[key]);
      if (original["~standard"]) return toJsonSchema(original as Schema);
      if (original.kind === "message" && original.fields) return original.typeName;
      return typeof value === "function" || value;
    });
  } catch {
    // The runtime says what is wrong with it.
    return "";
  }
}

export class Steady<Definition extends object> {
  /** Replaced only when the definition's outline changes. */
  copy: Definition;
  #source: Definition;
  #outline: string;

  constructor(source: Definition) {
    this.copy = { ...source };
    this.#source = source;
    this.#outline = outline(source);
  }

  /** Returns whether the copy was replaced. */
  follow(source: Definition): boolean {
    if (source === this.#source) return false;
    const before = this.#outline;
    this.#source = source;
    this.#outline = outline(source);
    if (before !== this.#outline) {
      this.copy = { ...source };
      return true;
    }
    // Each function that starts a worker gets a worker of its own.
    const { worker } = this.copy as { worker?: unknown };
    Object.assign(this.copy, source, typeof worker === "function" && { worker });
    return false;
  }
}

export class SteadyConfig {
  readonly #first: ChatOverlayConfig;
  #definitions = new Map<string, Steady<object>>();
  config: ChatOverlayConfig;

  constructor(first: ChatOverlayConfig) {
    this.#first = first;
    this.config = first;
    this.follow(first);
  }

  /** Returns whether a definition came, went or changed its outline. */
  follow(latest: ChatOverlayConfig): boolean {
    const before = this.#definitions;
    const after = new Map<string, Steady<object>>();
    let hasChanged = false;
    const steady = <Definition extends object>(key: string, source: Definition): Definition => {
      const definition = before.get(key) ?? new Steady<object>(source);
      if (definition.follow(source) || !before.has(key)) hasChanged = true;
      after.set(key, definition);
      return definition.copy as Definition;
    };
    // These may remember what they have seen of the connection.
    const { transport, mapEvent, mapEntity } = this.#first;
    const hasToken = transport && latest.transport && "token" in latest.transport && "url" in transport;
    this.config = {
      ...latest,
      mapEvent,
      mapEntity,
      transport: hasToken ? { ...transport, token: Object(latest.transport).token } : transport,
      widgets: latest.widgets?.map((widget) => steady(`widget ${widget.name} ${widget.version}`, widget)),
      tools: latest.tools?.map((tool) => steady(`tool ${tool.name}`, tool)),
      actions: Object.fromEntries(
        Object.entries(latest.actions ?? {}).map(([name, action]) => [
          name,
          steady(`action ${name}`, action),
        ]),
      ),
    };
    this.#definitions = after;
    return hasChanged || before.size !== after.size;
  }
}
