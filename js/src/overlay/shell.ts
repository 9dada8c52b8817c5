/**
 * The overlay object, and all that it does before the runtime is needed: listeners, definitions, the launcher.
 * It ships in the loader, so everything else belongs in runtime.ts.
 */

import { ChatOverlayError } from "../error.ts";
import type { ChatOverlay, ChatOverlayConfig } from "../types/overlay.ts";
import type { SessionstreamTransport } from "../types/transport.ts";
import { createLauncher } from "../view/launcher.ts";
import { emptyState } from "./empty-state.ts";
import { delegated, type Engine, type Shell } from "./halves.ts";
import { notify } from "./notify.ts";
import { stored } from "./stored.ts";

/** The 1 is the format of all that is kept in Web Storage. */
function relayKey({ transport, relay = "" }: ChatOverlayConfig): string {
  const url = (transport as SessionstreamTransport | undefined)?.url ?? relay;
  return `chat-overlay:1:${url.replace(/^ws/, "http").replace(/\/(ws)?$/, "")}`;
}

export const overlayKey = (config: ChatOverlayConfig): string =>
  `${relayKey(config)} ${config.app ?? "default"} ${config.session?.id ?? ""} `;

export function createShell(config: ChatOverlayConfig): Shell {
  const key = overlayKey(config);
  const listeners: Shell["listeners"] = {};
  const wasBusy = stored("localStorage", `${key}busy`);
  let loading: Promise<Engine> | undefined;
  let tearDown: ReturnType<NonNullable<ChatOverlayConfig["setup"]>>;
  let view: { hide?: () => void } | undefined;

  const failToLoad = (cause: unknown): never => {
    const error = new ChatOverlayError("LOAD_FAILED", `The chat could not load: ${cause}`, { cause });
    const launcher = shell.parts?.launcher;
    if (launcher) {
      launcher.hidden = false;
      launcher.title = shell.config.strings?.unavailable ?? "The chat could not load. Try again.";
    }
    shell.update(shell.engine ? { open: false } : { open: false, connection: "unavailable" });
    shell.report(error);
    throw error;
  };

  /** A failure is also in `errors`, so a caller who ignores the promise causes no unhandled rejection. */
  const withEngine = <Result>(use: (engine: Engine) => Result | Promise<Result>): Promise<Result> => {
    loading ??= import("./runtime.ts").then(
      (module) => (shell.engine = module.startEngine(shell)),
      (cause) => {
        loading = undefined;
        return failToLoad(cause);
      },
    );
    const result = loading.then(use);
    result.catch(() => {});
    return result;
  };

  const showView = (): void => {
    const { parts } = shell;
    // An answer that is under way needs the view even if closed, to mark the launcher when it ends.
    if (view || !parts || !(shell.state.open || wasBusy)) return;
    const mine: { hide?: () => void } = {};
    view = mine;
    shell.load(import("../view/index.ts")).then(
      ([{ mountView }, engine]) => {
        if (view === mine) mine.hide = engine.showView(mountView, parts);
      },
      () => {
        view = undefined;
      },
    );
  };

  const connect = (): unknown => withEngine((engine) => engine.connect());

  const setOpen = (open: boolean): void => {
    if (open === shell.state.open || shell.destroyed) return;
    stored("sessionStorage", `${key}open`, open ? "1" : "");
    shell.update({ open });
    shell.emit(open ? "open" : "close", undefined);
    if (open) connect();
    showView();
  };

  const add = <Item>(items: Set<Item>, item: Item): (() => void) => {
    items.add(item);
    shell.engine?.redefine();
    return () => {
      items.delete(item);
      shell.engine?.redefine();
    };
  };

  const on = (event: string, listener: (detail: never) => unknown): (() => void) => {
    listeners[event] ??= new Set();
    return add(listeners[event], listener);
  };

  const local: Omit<ChatOverlay, (typeof delegated)[number]> = {
    mount(target) {
      if (shell.destroyed) return;
      const parent = typeof target === "string" ? document.querySelector(target) : (target ?? document.body);
      if (parent) {
        shell.parts ??= createLauncher(shell.config, overlay.toggle);
        if (shell.parts.element.parentNode !== parent) parent.append(shell.parts.element);
        if (shell.config.theme?.layout === "inline") {
          // Not `open()`, which would open the floating chat of the next page too.
          shell.update({ open: true });
          connect();
        }
        showView();
      } else if (document.readyState === "loading") {
        document.addEventListener("DOMContentLoaded", () => overlay.mount(target));
      } else {
        throw new ChatOverlayError("NOT_FOUND", `No element to mount in matches "${target}".`);
      }
    },
    unmount() {
      view?.hide?.();
      shell.parts?.element.remove();
      view = shell.parts = undefined;
    },
    open: () => setOpen(true),
    close: () => setOpen(false),
    toggle: () => setOpen(!shell.state.open),
    destroy() {
      if (shell.destroyed) return;
      shell.destroyed = true;
      overlay.unmount();
      shell.engine?.destroy();
      tearDown?.();
    },
    setContext: (patch) =>
      void (shell.engine ? withEngine((engine) => engine.setContext(patch)) : shell.patches.push(patch)),
    registerWidget: (widget) => add(shell.widgets, widget),
    registerTool: (tool) => add(shell.tools, tool),
    getState: () => shell.state,
    subscribe: (listener) => on("state", () => listener(shell.state)),
    on,
    tools: { call: (...args) => withEngine((engine) => engine.call(...args)) },
  };
  const overlay = local as ChatOverlay;
  for (const name of delegated) {
    overlay[name] = (...args: unknown[]) =>
      withEngine((engine) => (engine[name] as (...args: unknown[]) => never)(...args));
  }

  const shell: Shell = {
    overlay,
    config,
    listeners,
    state: {
      ...emptyState(),
      sessionId: config.session?.id ?? "",
      open: !!stored("sessionStorage", `${key}open`),
    },
    widgets: new Set(),
    tools: new Set(),
    patches: [],
    keys: [relayKey(config), key],
    start() {
      tearDown = config.setup?.(overlay);
      if (shell.state.open || wasBusy) connect();
    },
    load: (chunk) => Promise.all([chunk.catch(failToLoad), withEngine((engine) => engine)]),
    update(changes) {
      shell.state = Object.assign({ ...shell.state }, changes);
      shell.emit("state" as "open", undefined);
    },
    emit: (event, detail) => shell.destroyed || notify(listeners[event], detail as never),
    report(error) {
      shell.update({ errors: [...shell.state.errors.slice(-49), error] });
      shell.emit("error", error);
    },
  };

  return shell;
}
