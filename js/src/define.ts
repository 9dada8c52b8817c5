/** The `define…` functions. They exist for their types, and ship in the loader, so they do next to nothing. */

import type {
  ActionDefinition,
  CallContext,
  SuggestionProvider,
  ToolDefinition,
  WidgetDefinition,
} from "./types/overlay.ts";
import type { Infer, InferInput, Schema } from "./types/schema.ts";

export type NoArguments = { type: "object" };

export type DeepReadonly<T> = T extends readonly (infer Item)[]
  ? readonly DeepReadonly<Item>[]
  : T extends object
    ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> }
    : T;

export interface WidgetOptions<
  Props extends Schema,
  Request extends Schema = NoArguments,
  Resolved = InferInput<Props>,
> extends Omit<WidgetDefinition<Infer<Props>>, "name" | "version" | "schema" | "request" | "resolve"> {
  /** "1" by default. Change it when stored props no longer fit the schema. */
  readonly version?: string;
  readonly schema: Props;
  /** What the model sends for a resolved widget. */
  readonly request?: Request;
  /** Expands the request into props: a function of the page, or the name of a server tool. */
  readonly resolve?:
    | string
    | ((request: Infer<Request>, context: CallContext) => Resolved | Promise<Resolved>);
}

export interface ToolOptions<Input extends Schema = NoArguments>
  extends Omit<ToolDefinition<Infer<Input>>, "name" | "input"> {
  readonly input?: Input;
}

export interface ActionOptions<Input extends Schema = true>
  extends Omit<ActionDefinition<Infer<Input>>, "input"> {
  readonly input?: Input;
}

export function defineWidget<
  const Props extends Schema,
  const Request extends Schema = NoArguments,
  // A parameter of its own, or the literals that `resolve` returns would widen to `string`.
  const Resolved extends DeepReadonly<InferInput<Props>> = DeepReadonly<InferInput<Props>>,
>(
  name: string,
  options: WidgetOptions<Props, Request, Resolved>,
): WidgetDefinition<Infer<Props>, Infer<Request>> {
  // `resolve` returns props as they travel; the runtime applies the schema before `render` sees them.
  return { ...options, name, version: `${options.version ?? 1}` } as WidgetDefinition<
    Infer<Props>,
    Infer<Request>
  >;
}

export function defineTool<const Input extends Schema = NoArguments>(
  name: string,
  options: ToolOptions<Input>,
): ToolDefinition<Infer<Input>> {
  return { ...options, name };
}

/** A page-side handler for a widget action, or for a product command such as `cart.add`. */
export function defineAction<const Input extends Schema = true>(
  options: ActionOptions<Input>,
): ActionDefinition<Infer<Input>> {
  return options;
}

export function defineSuggestionProvider(provider: SuggestionProvider): SuggestionProvider {
  return provider;
}
