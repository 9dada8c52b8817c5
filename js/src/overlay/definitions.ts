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

  /** The argument of the runtime's `register`. */
  async declare(loadValidator: () => Promise<void>): Promise<object> {
    const { actions = {}, transport, mapEvent, mapEntity } = this.#shell.config;
    // Those that come while this waits get a turn of their own.
    const { widgets, tools } = this;
    const count = widgets.length + tools.length + Object.keys(actions).length;
    let declared: object | undefined;
    if (count || transport || mapEvent || mapEntity) {
      const loads = [
        this.support ?? import("./support.ts").then((support) => (this.support = support)),
        count && loadValidator(),
      ];
      const failed = (await Promise.allSettled(loads)).find((load) => load.status === "rejected");
      this.hasFailed = !!failed;
      if (failed) {
        const { reason } = failed;
        this.#onError({ code: "LOAD_FAILED", message: `Part of the chat could not load: ${reason}` }, reason);
      } else {
        declared = await this.support?.declareAll({ widgets, tools }, actions, this.#declared, this.#onError);
      }
    }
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
