/** `chat-overlay/worker`: runs the integrator's own tools in a web worker. */

import { ChatOverlayError } from "../error.ts";
import type { CallContext, ToolDefinition } from "../types/overlay.ts";
import type { Reply, Request } from "./messages.ts";

export type { CallContext };

// biome-ignore lint/suspicious/noExplicitAny: the page has checked the arguments against the tool's schema
export type ToolHandler = (args: any, context: CallContext) => unknown;

export type ServedTools =
  | Readonly<Record<string, ToolHandler | { run: ToolHandler }>>
  | readonly Pick<ToolDefinition, "name" | "run">[];

function reply(message: Reply): void {
  postMessage(message);
}

/**
 * Call once in a worker, with handlers by tool name or a list of definitions. On the page, give each of
 * those tools `worker` in place of `run`.
 */
export function serveTools(tools: ServedTools): void {
  if (typeof document !== "undefined" || typeof postMessage === "undefined") {
    throw new ChatOverlayError(
      "INVALID_CONFIG",
      "serveTools must be called inside a web worker. On the page, use defineTool(name, { worker }).",
    );
  }
  const handlers = new Map<string, ToolHandler | Pick<ToolDefinition, "run">>(
    Array.isArray(tools) ? tools.map((tool) => [tool.name, tool]) : Object.entries(tools),
  );
  const running = new Map<number, AbortController>();

  async function serve({ id, tool, args, callId, caller }: Request & { chatOverlay: "call" }): Promise<void> {
    const controller = new AbortController();
    running.set(id, controller);
    reply({ chatOverlay: "started", id });
    try {
      const handler = handlers.get(tool);
      const run = typeof handler === "function" ? handler : handler?.run?.bind(handler);
      if (!run) {
        const served = [...handlers.keys()].join(", ");
        throw new ChatOverlayError(
          "UNKNOWN_TOOL",
          `The worker does not serve "${tool}". It serves: ${served}.`,
        );
      }
      const output = await run(args, {
        signal: controller.signal,
        callId,
        caller,
        progress: (progress) => reply({ chatOverlay: "progress", id, progress }),
        annotate: (meta) => reply({ chatOverlay: "annotate", id, meta }),
        diagnose: (kind, detail) => reply({ chatOverlay: "diagnose", id, kind, detail }),
      });
      reply({ chatOverlay: "output", id, output });
    } catch (thrown) {
      // An error loses its `code` when it is posted as it is.
      const { code, message } = Object(thrown);
      reply({
        chatOverlay: "error",
        id,
        code: typeof code === "string" ? code : "TOOL_FAILED",
        message: String(message ?? thrown),
      });
    } finally {
      running.delete(id);
    }
  }

  addEventListener("message", ({ data }: MessageEvent<Request | null>) => {
    if (data?.chatOverlay === "ping") reply({ chatOverlay: "ready" });
    else if (data?.chatOverlay === "call") void serve(data);
    else if (data?.chatOverlay === "cancel") running.get(data.id)?.abort();
  });
  // A ping is lost if it arrives while the worker's script still awaits something.
  reply({ chatOverlay: "ready" });
}
