/** The script tag: defines the global `ChatOverlay`, and mounts an overlay if the tag has `data-relay`. */

import { defineAction, defineSuggestionProvider, defineTool, defineWidget } from "./define.ts";
import { ChatOverlayError } from "./error.ts";
import type { Shell } from "./overlay/halves.ts";
import { createShell, overlayKey } from "./overlay/shell.ts";
import { tokenOf } from "./overlay/token-source.ts";
import type {
  ChatOverlay,
  ChatOverlayConfig,
  Theme,
  ToolDefinition,
  WidgetDefinition,
} from "./types/overlay.ts";

type MountConfig = ChatOverlayConfig & { el?: Element | string };

const entries: Record<string, () => Promise<unknown>> = {
  ecommerce: () => import("./ecommerce/index.ts"),
  local: () => import("./local/index.ts"),
  pinocchio: () => import("./pinocchio/index.ts"),
  devtools: () => import("./devtools/index.ts"),
};

function createGlobal() {
  const widgets: WidgetDefinition[] = [];
  const tools: ToolDefinition[] = [];
  let shells: Shell[] = [];
  const global = {
    instance: undefined as ChatOverlay | undefined,
    mount(config: MountConfig = {}): ChatOverlay {
      shells = shells.filter((shell) => !shell.destroyed);
      // A page that swaps its body runs its scripts again, and must get its overlay back, not a second one.
      let shell = shells.find(
        (other) =>
          overlayKey(other.config) === overlayKey(config) &&
          other.config.session?.userId === config.session?.userId &&
          ((other.config as MountConfig).el === config.el || !other.parts?.element.isConnected),
      );
      // Only when it starts does the runtime look for a token, and a guest may have signed in since.
      if (shell && tokenOf(config) && !tokenOf(shell.config)) shell.overlay.destroy();
      if (shell && !shell.destroyed) {
        shell.config = config;
        shell.engine?.redefine();
      } else {
        shell = createShell(config);
        shell.start();
        shells.push(shell);
        widgets.forEach(shell.overlay.registerWidget);
        tools.forEach(shell.overlay.registerTool);
      }
      shell.overlay.mount(config.el);
      global.instance = shell.overlay;
      return shell.overlay;
    },
    defineWidget(...args: Parameters<typeof defineWidget>): WidgetDefinition {
      const widget: WidgetDefinition = defineWidget(...args);
      widgets.push(widget);
      for (const shell of shells) shell.overlay.registerWidget(widget);
      return widget;
    },
    defineTool(...args: Parameters<typeof defineTool>): ToolDefinition {
      const tool: ToolDefinition = defineTool(...args);
      tools.push(tool);
      for (const shell of shells) shell.overlay.registerTool(tool);
      return tool;
    },
    defineAction,
    defineSuggestionProvider,
    load: (entry: string): Promise<unknown> =>
      entries[entry]?.() ??
      Promise.reject(new ChatOverlayError("UNKNOWN_ENTRY", `"${entry}" is none of ${Object.keys(entries)}.`)),
  };
  return global;
}

const host = window as { ChatOverlay?: ReturnType<typeof createGlobal> };
// An element with that id shows up on `window` too.
const global = host.ChatOverlay?.mount ? host.ChatOverlay : createGlobal();
host.ChatOverlay = global;

const { relay, app, assets, locale, ...theme } = document.currentScript?.dataset ?? {};
if (relay) global.mount({ relay, app, assets, locale, theme: theme as Theme });
dispatchEvent(new CustomEvent("chat-overlay:ready", { detail: global }));
