/** Calls the integrator's tools, actions and resolvers when the runtime says so, and reports how they ended. */

import { ChatOverlayError } from "../error.ts";
import { applyStandardSchema } from "../schema/index.ts";
import type { CallContext, ToolDefinition, WidgetDefinition } from "../types/overlay.ts";
import type { Failure, ToolCall, ToolProgress } from "../types/state.ts";
import { codeOf, messageOf } from "./failure.ts";
import type { Shell } from "./halves.ts";
import type { Link } from "./link.ts";

export interface HandlerHost {
  readonly shell: Shell;
  readonly link: Link;
  readonly definitions: {
    widget(name: string, version?: string): WidgetDefinition | undefined;
    tool(name: string): ToolDefinition | undefined;
  };
  widgetVersion(id: string): string | undefined;
  progress(callId: string, progress: ToolProgress): void;
  diagnose(kind: string, detail: unknown): void;
}

export class Handlers {
  readonly #host: HandlerHost;
  readonly #running = new Map<string, AbortController>();

  constructor(host: HandlerHost) {
    this.#host = host;
  }

  async run(call: ToolCall, byHost: boolean): Promise<void> {
    const { link, progress, diagnose } = this.#host;
    const controller = new AbortController();
    const isRunning = (): boolean => this.#running.get(call.id) === controller;
    const meta = {};
    this.#running.set(call.id, controller);
    try {
      const output = await this.#invoke(call, {
        signal: controller.signal,
        callId: call.id,
        caller: byHost ? "host" : "model",
        progress: (update) => isRunning() && progress(call.id, update),
        annotate: (facts) => Object.assign(meta, facts),
        diagnose,
      });
      // The host's own call gets the value itself, which need not be JSON.
      if (isRunning() && byHost) link.settle(call.id, null, output);
      if (isRunning()) link.tell("finish", call.id, { output: byHost ? undefined : output, meta });
    } catch (cause) {
      const error = { code: codeOf(cause, "TOOL_FAILED"), message: messageOf(cause).slice(0, 4000) };
      if (isRunning() && byHost) link.settle(call.id, error, undefined, cause);
      if (isRunning()) link.tell("finish", call.id, { error, meta });
    }
    if (isRunning()) this.#running.delete(call.id);
  }

  abort(id: string, reason: Failure): void {
    const controller = this.#running.get(id);
    this.#running.delete(id);
    controller?.abort(new ChatOverlayError(reason.code, reason.message));
  }

  abortAll(): void {
    for (const id of this.#running.keys())
      this.abort(id, { code: "CANCELLED", message: "The overlay has stopped." });
  }

  async #invoke({ purpose, tool: name, args, widgetId }: ToolCall, context: CallContext): Promise<unknown> {
    const { shell, definitions, widgetVersion } = this.#host;
    const checked = async (schema: object | boolean | undefined): Promise<unknown> => {
      const value = await applyStandardSchema(schema, args);
      context.signal.throwIfAborted();
      return value;
    };
    if (purpose === "resolve") {
      const widget = definitions.widget(name, widgetVersion(widgetId));
      if (typeof widget?.resolve === "function")
        return widget.resolve(await checked(widget.request), context);
    } else if (purpose === "action") {
      const action = shell.config.actions?.[name];
      if (action) return action.run(await checked(action.input), context);
    } else {
      const tool = definitions.tool(name);
      if (tool?.run) return tool.run(await checked(tool.input), context);
      if (tool)
        return (await import("../worker/client.ts")).runInWorker(tool, await checked(tool.input), context);
    }
    throw new ChatOverlayError("UNKNOWN_TOOL", `${name} is not registered in this page.`);
  }
}
