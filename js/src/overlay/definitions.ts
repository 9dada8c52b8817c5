/** The page's widgets, tools and actions: finding one, and describing them all to the runtime. */

import { declareWidget, toJsonSchema } from "../schema/index.ts";
import type { ToolDefinition, WidgetDefinition } from "../types/definitions.ts";
import type { Failure } from "../types/state.ts";
import { codeOf, messageOf } from "./failure.ts";
import { withPatience } from "./patience.ts";
import type { Shell } from "./shell.ts";

/** Of two with the same key, the later one counts. */
const distinct = <Item>(items: Item[], key: (item: Item) => string): Item[] => [
  ...new Map(items.map((item) => [key(item), item])).values(),
];

export class Definitions {
  widgets: WidgetDefinition[] = [];
  tools: ToolDefinition[] = [];
  readonly #shell: Shell;
  readonly #onError: (failure: Failure, cause: unknown) => void;
  /** Each definition is described, checked and complained about once. */
  readonly #declared = new WeakMap<object, Promise<{ declaration?: object; failure?: Failure }>>();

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
  async declare(): Promise<object> {
    const withheld: Record<string, Failure> = {};
    const reported = new Set<string>();
    const each = async <Item extends object>(
      items: [string, Item][],
      describe: (item: Item) => Promise<object>,
    ): Promise<object[]> => {
      const attempt = async (name: string, item: Item) => {
        try {
          return { declaration: await describe(item) };
        } catch (cause) {
          const failure = { code: codeOf(cause, "TOOL_FAILED"), message: messageOf(cause) };
          // Tools that lack the same thing get one complaint between them.
          if (!reported.has(failure.message))
            this.#onError({ ...failure, message: `${name} is not available. ${failure.message}` }, cause);
          reported.add(failure.message);
          return { failure };
        }
      };
      const described = items.map(async ([name, item]) => {
        if (!this.#declared.has(item)) this.#declared.set(item, attempt(name, item));
        const { declaration, failure } = (await this.#declared.get(item)) ?? {};
        if (failure) withheld[name] = failure;
        return declaration ? [{ ...declaration, name }] : [];
      });
      return (await Promise.all(described)).flat();
    };
    const named = <Item extends { name: string }>(items: Item[]): [string, Item][] =>
      items.map((item) => [item.name, item]);
    const [widgets, tools, actions] = await Promise.all([
      each(named(this.widgets), declareWidget),
      each(named(this.tools), declareTool),
      each(Object.entries(this.#shell.config.actions ?? {}), async ({ input }) => ({
        input: await toJsonSchema(input ?? true),
      })),
    ]);
    const capabilities = {
      opfs: !!globalThis.navigator?.storage?.getDirectory,
      wasmWorker: "Worker" in globalThis,
      filePicker: "showOpenFilePicker" in globalThis,
      // A larger result would not fit in a command.
      maxLocalReadBytes: 1_000_000,
    };
    return { capabilities, widgets, tools, actions, withheld };
  }
}

async function declareTool(tool: ToolDefinition): Promise<object> {
  const { description, input, readOnly, approval, visibility, timeoutMs, consent } = tool;
  if (!tool.run && !tool.worker) throw new Error("It needs `run` or `worker`.");
  // A misspelt visibility must not fall back to the one that shows the most.
  if (visibility && !/^(model_visible|user_visible_only|local_only)$/.test(visibility))
    throw new Error(`"${visibility}" is no visibility.`);
  await withPatience(tool.check?.(), 10_000);
  const schema = await toJsonSchema(input ?? { type: "object", properties: {} });
  return {
    description,
    input: schema,
    readOnly,
    approval,
    visibility,
    timeoutMs: timeoutMs && Math.min(Math.ceil(timeoutMs), 2 ** 31),
    consent,
  };
}
