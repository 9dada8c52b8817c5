/** Describes the page's definitions to the runtime. */

import { declareWidget, toJsonSchema } from "../schema/index.ts";
import type { ActionDefinition, ToolDefinition, WidgetDefinition } from "../types/overlay.ts";
import type { Failure } from "../types/state.ts";
import { codeOf, messageOf } from "./failure.ts";
import { withPatience } from "./patience.ts";

/** Each definition is described, checked and complained about once. */
export type Declared = WeakMap<object, Promise<{ declaration?: object; failure?: Failure }>>;

export async function declareAll(
  definitions: { widgets: WidgetDefinition[]; tools: ToolDefinition[] },
  actions: Readonly<Record<string, ActionDefinition>>,
  declared: Declared,
  onError: (failure: Failure, cause: unknown) => void,
): Promise<object> {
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
          onError({ ...failure, message: `${name} is not available. ${failure.message}` }, cause);
        reported.add(failure.message);
        return { failure };
      }
    };
    const described = items.map(async ([name, item]) => {
      if (!declared.has(item)) declared.set(item, attempt(name, item));
      const { declaration, failure } = (await declared.get(item)) ?? {};
      if (failure) withheld[name] = failure;
      return declaration ? [{ ...declaration, name }] : [];
    });
    return (await Promise.all(described)).flat();
  };
  const named = <Item extends { name: string }>(items: Item[]): [string, Item][] =>
    items.map((item) => [item.name, item]);
  const [widgets, tools, handled] = await Promise.all([
    each(named(definitions.widgets), declareWidget),
    each(named(definitions.tools), declareTool),
    each(Object.entries(actions), async ({ input }) => ({
      input: await toJsonSchema(input ?? true),
    })),
  ]);
  return { widgets, tools, actions: handled, withheld };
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
