/** The page's widgets, tools and actions: finding one, and describing them all to the runtime. */

import type { ToolDefinition, WidgetDefinition } from "../types/overlay.ts";
import type { Failure } from "../types/state.ts";
import type { Declared } from "./declare.ts";
import type { Shell } from "./halves.ts";

/** Of two with the same key, the later one counts. */
const distinct = <Item>(items: Item[], key: (item: Item) => string): Item[] => [
  ...new Map(items.map((item) => [key(item), item])).values(),
];

export class Definitions {
  widgets: WidgetDefinition[] = [];
  tools: ToolDefinition[] = [];
  /** The code that describes and runs them. The runtime knows of none until it is there. */
  support?: typeof import("./support.ts");
  /** It could not be loaded, so it is worth declaring again. */
  hasFailed = false;
  readonly #shell: Shell;
  readonly #onError: (failure: Failure, cause: unknown) => void;
  readonly #declared: Declared = new WeakMap();

  constructor(shell: Shell, onError: (failure: Failure, cause: unknown) => void) {
    this.#shell = shell;
    this.#onError = onError;
  }

  /** Returns whether anything has changed. */
  refresh(): boolean {
    const { config, widgets, tools } = this.#shell;
    const before = [...this.widgets, ...this.tools];
    this.widgets = distinct(
      [...(config.widgets ?? []), ...widgets],
      ({ name, version }) => `${name} ${version}`,
    );
    this.tools = distinct([...(config.tools ?? []), ...tools], ({ name }) => name);
    const after = [...this.widgets, ...this.tools];
    return before.length !== after.length || after.some((definition, index) => definition !== before[index]);
  }

  widget(name: string, version?: string): WidgetDefinition | undefined {
    return this.widgets.findLast(
      (widget) => widget.name === name && (!version || widget.version === version),
    );
  }

  tool(name: string): ToolDefinition | undefined {
    return this.tools.find((tool) => tool.name === name);
  }

  async #load(): Promise<void> {
    this.support ??= await import("./support.ts").catch((cause) => {
      this.#onError({ code: "LOAD_FAILED", message: `Part of the chat could not load: ${cause}` }, cause);
      return undefined;
    });
    this.hasFailed = !this.support;
  }

  /** The argument of the runtime's `register`. */
  async declare(): Promise<object> {
    const { actions = {}, transport, mapEvent, mapEntity } = this.#shell.config;
    const count = this.widgets.length + this.tools.length + Object.keys(actions).length;
    if (count || transport || mapEvent || mapEntity) await this.#load();
    const declared = await this.support?.declareAll(this, actions, this.#declared, this.#onError);
    const capabilities = {
      opfs: !!globalThis.navigator?.storage?.getDirectory,
      wasmWorker: "Worker" in globalThis,
      filePicker: "showOpenFilePicker" in globalThis,
      // A larger result would not fit in a command.
      maxLocalReadBytes: 1_000_000,
    };
    return { capabilities, widgets: [], tools: [], actions: [], ...declared };
  }
}
