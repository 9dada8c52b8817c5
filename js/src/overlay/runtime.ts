/** The overlay once it is needed: passes its methods to the Rust runtime, and the runtime's notices to whoever acts on them. */

import { loadWasm, setAssetFolder } from "../assets.ts";
import { ChatOverlayError } from "../error.ts";
import { clearTraces } from "../local/traces.ts";
import type { ToolCall, ToolProgress } from "../types/state.ts";
import type { TransportBridge } from "./bridge.ts";
import { readContext } from "./context.ts";
import { Definitions } from "./definitions.ts";
import { Draft } from "./draft.ts";
import { messageOf } from "./failure.ts";
import type { Engine, Shell } from "./halves.ts";
import type { HandlerHost, Handlers } from "./handlers.ts";
import type { Library } from "./library/index.ts";
import { Link, randomId } from "./link.ts";
import type { Notice, Requests } from "./notices.ts";
import { Publisher } from "./publisher.ts";
import { stored } from "./stored.ts";
import { askForToken, settingsOf } from "./transport.ts";

export function startEngine(shell: Shell): Engine {
  setAssetFolder(shell.config.assets);
  const report = (code: string, message: string, cause?: unknown): void =>
    shell.report(new ChatOverlayError(code, message, { cause }));
  const diagnose = (kind: string, detail: unknown): void =>
    shell.emit("diagnostic", { time: Date.now(), kind, detail });
  const pageContext = () =>
    readContext(shell.config.context, (cause) =>
      report("CONTEXT_FAILED", `The context could not be read: ${messageOf(cause)}`, cause),
    );

  const definitions = new Definitions(shell, ({ code, message }, cause) => report(code, message, cause));
  const publisher = new Publisher(shell, definitions, pageContext);
  const { mirror } = publisher;
  const draft = new Draft(`${shell.keys[1]}draft`);
  const progressListeners = new Map<string, ((progress: ToolProgress) => void) | undefined>();
  let registry: object | undefined;
  let registered: Promise<unknown> = Promise.resolve();
  let lastInLine = registered;
  let declaredConfig: object | undefined;
  let isWanted = false;
  let library: Library | undefined;
  const loadingSince = performance.now();

  const link: Link = new Link({
    settings: () => settingsOf(shell),
    receive,
    started() {
      diagnose("wasm", { name: "sdk", startMs: performance.now() - loadingSince });
      tellDiagnostics();
      if (registry) link.tell("register", "", registry);
      if (isWanted) link.tell("connect", "", null);
    },
    stopped() {
      handlers?.abortAll();
      bridge?.disconnect();
    },
    failed(error, isFinal) {
      if (isFinal) shell.update({ connection: "unavailable" });
      shell.report(error);
    },
  });
  let bridge: TransportBridge | undefined;
  let handlers: Handlers | undefined;
  const handlerHost: HandlerHost = {
    shell,
    link,
    definitions,
    diagnose,
    widgetVersion: (id) => mirror.records.widget.get(id)?.version,
    progress(id, progress) {
      if (progressListeners.has(id)) return progressListeners.get(id)?.(progress);
      const slot = mirror.slots.findLast((slot) => slot?.place.id === id && slot.place.kind === "toolCall");
      if (!slot) return;
      mirror.setLocal(slot, { progress });
      queueMicrotask(() => publisher.publish());
    },
  };

  function receive(notices: Notice[]): void {
    const first = notices[0] as Notice;
    if (notices.length === 1 && first[0] === "text" && publisher.publishText(first)) return;
    for (const notice of notices) {
      // After a sign-out the runtime rests, and a restart must not wake it.
      if (notice[0] === "connection" && notice[1] === "idle") isWanted = false;
      if (notice[0] === "connection" && notice[1] === "signed-out") hideList();
      if (mirror.apply(notice)) continue;
      if (notice[0] === "forget") {
        forget();
      } else if (notice[0] === "departed") {
        clearTraces().catch(({ code, message, cause }) => report(code, message, cause));
      } else if (notice[0] === "partition") {
        // Someone else may have signed in while this page was in the back/forward cache.
        if (draft.partition && draft.partition !== notice[1]) forget();
        draft.adopt(notice[1]);
        publisher.isDraftNew = true;
      } else {
        const call = notice[0] === "ended" ? mirror.slots[notice[1]] : undefined;
        publisher.tasks.push(() =>
          call ? shell.emit("tool", call.item as unknown as ToolCall) : perform(notice),
        );
      }
    }
    publisher.publish();
  }

  function forget(): void {
    draft.forget();
    mirror.apply(["timeline", "0", false]);
    mirror.change({ outbox: [], errors: [] });
    hideList();
  }

  function hideList(): void {
    mirror.change({ conversations: shell.state.conversations && [] });
  }

  function perform(notice: Notice): unknown {
    if (shell.destroyed) return;
    switch (notice[0]) {
      case "settle":
        return link.settle(notice[1], notice[2], notice[3]);
      case "token": {
        const tell = link.answerer();
        return askForToken(shell.config).then((answer) => tell("token", notice[1], answer));
      }
      case "run":
        return handlers?.run(notice[1], notice[2]);
      case "abort":
        return handlers?.abort(notice[1], notice[2]);
      case "acted":
        return shell.emit("action", notice[1]);
      case "connect":
        return bridge?.connect(notice[1], notice[2]);
      case "disconnect":
        return bridge?.disconnect();
      case "send":
        return bridge?.send(notice[1], notice[2]);
      case "map":
        return bridge?.map(notice[1], notice[2], notice[3]);
      case "diagnostic":
        return diagnose(notice[1], notice[2]);
    }
  }

  function tellDiagnostics(): void {
    link.tell("diagnostics", "", { on: !!shell.listeners.diagnostic?.size });
  }

  function redefine(): void {
    tellDiagnostics();
    if (!definitions.refresh() && declaredConfig === shell.config && !definitions.hasFailed) return;
    // A new config may have another user's token.
    if (declaredConfig !== shell.config) link.tell("look", "", null);
    declaredConfig = shell.config;
    const declaring: Promise<unknown> = registered.then(async () => {
      if (registered !== declaring) return;
      registry = await definitions.declare(() => link.loadValidator());
      const { support } = definitions;
      handlers ??= support && new support.Handlers(handlerHost);
      bridge ??= support && new support.TransportBridge(shell, link, report);
      link.tell("register", "", registry);
      publisher.tellView();
    });
    registered = declaring;
  }

  /** Waits until the runtime knows every definition that has been registered. */
  async function definitionsKnown(): Promise<void> {
    if (definitions.hasFailed) redefine();
    for (let awaited: unknown; awaited !== registered; await awaited) awaited = registered;
  }

  /** The relay is needed from now on, so the context that has waited goes first. */
  function want(): void {
    isWanted = true;
    if (shell.patches.length) link.ask("context", shell.patches.splice(0)).catch(() => {});
  }

  /** Keeps requests in the order of their calls, although a message first waits for its context. */
  function inTurn<Name extends keyof Requests>(
    name: Name,
    argument: Requests[Name] | Promise<Requests[Name]>,
  ): Promise<never> {
    const turn = Promise.all([argument, lastInLine]).then(async ([ready]) => {
      await definitionsKnown();
      if (name === "reset") shell.patches.length = 0;
      else want();
      return [link.ask(name, ready)];
    });
    lastInLine = turn;
    return turn.then(([outcome]) => outcome as Promise<never>);
  }

  const command = (name: string, payload?: unknown): Promise<never> => inTurn("command", { name, payload });

  function submit(text: string, own: object | undefined, more: object): Promise<never> {
    shell.emit("send", { text });
    const message = pageContext().then((read) => {
      const context = { ...read, ...own };
      const payload = { text, ...more, context: Object.keys(context).length ? context : undefined };
      return { name: "chat.submit", payload };
    });
    return inTurn("command", message);
  }

  /** Shared, so that calls which wait for it keep their order. */
  let loading: Promise<Library> | undefined;
  const loadLibrary = (): Promise<Library> =>
    (loading ??= import("./library/index.ts").then(
      ({ createLibrary }) =>
        (library = createLibrary({
          shell,
          randomId,
          stored,
          settings: () => settingsOf(shell),
          ask: inTurn,
          link,
          person: () => draft.partition,
        })),
      (cause) => {
        loading = undefined;
        throw new ChatOverlayError("LOAD_FAILED", `The chat could not load: ${cause}`, { cause });
      },
    ));
  const lazily =
    (name: keyof Library) =>
    async (...args: unknown[]): Promise<never> =>
      ((await loadLibrary())[name] as (...args: unknown[]) => never)(...args);

  const engine: Engine = {
    command(name, payload) {
      if (name !== "chat.submit") return command(name, payload);
      const { text, context, ...more } = Object(payload);
      return submit(text, context, more);
    },
    send(text, { context, attachments } = {}) {
      if (attachments) library?.release(attachments);
      return submit(text, context, { attachments });
    },
    edit: (replaces, text) => submit(text, undefined, { replaces }),
    regenerate: (messageId) => command("chat.regenerate", { messageId }),
    showVersion: (messageId, version) => command("chat.select", { messageId, ...version }),
    rate: (messageId, rating, comment) => command("message.rate", { messageId, rating, comment }),
    async openConversation(id) {
      if (shell.config.session?.id) throw new ChatOverlayError("INVALID_ARGS", "`session.id` is fixed.");
      await inTurn("choose", { session: id || randomId() });
    },
    attach: lazily("attach"),
    detach: lazily("detach"),
    readAttachment: lazily("readAttachment"),
    listConversations: lazily("listConversations"),
    renameConversation: lazily("renameConversation"),
    deleteConversation: lazily("deleteConversation"),
    eraseConversations: lazily("eraseConversations"),
    stop: () => command("chat.stop"),
    retry: () => command("chat.retry"),
    approve: (id, approved) => command("tool.approval", { id, approved }),
    act: (widgetId, action, data) => command("widget.action", { widgetId, action, data }),
    setContext(patch) {
      if (isWanted) return command("context.patch", { patch });
      shell.patches.push(patch);
    },
    cancel: (id) => link.tell("cancel", id, null),
    hydrate: () => inTurn("hydrate", null),
    reset: () => inTurn("reset", null).finally(clearTraces),
    async connect() {
      if (["idle", "unavailable"].includes(shell.state.connection))
        shell.update({ connection: "connecting" });
      link.start();
      await definitionsKnown();
      want();
      link.tell("connect", "", null);
    },
    async call(name, args, { signal, onProgress } = {}) {
      await definitionsKnown();
      const id = randomId();
      const abort = (): void => link.abort(id);
      progressListeners.set(id, onProgress);
      signal?.addEventListener("abort", abort);
      try {
        if (signal?.aborted) throw new ChatOverlayError("CANCELLED", "The call was aborted.");
        return await link.ask("call", { name, args }, id);
      } finally {
        progressListeners.delete(id);
        signal?.removeEventListener("abort", abort);
      }
    },
    async prefetch(options = {}) {
      const isPage = "document" in globalThis;
      await Promise.all([
        loadWasm("sdk"),
        loadWasm("validator"),
        loadLibrary(),
        import("./support.ts"),
        isPage && import("../view/index.ts").then((view) => view.prefetchView(shell.config)),
        definitionsKnown(),
        ...definitions.tools.flatMap((tool) => [
          tool.prefetch?.(options),
          tool.worker && import("../worker/client.ts"),
        ]),
      ]);
      if (isPage) await (await import("../offline/keep.ts")).keepLoadedFiles();
    },
    redefine,
    showView: (mountView, { root, launcher }) => {
      launcher.removeAttribute("title");
      return mountView({
        overlay: shell.overlay,
        config: shell.config,
        root,
        launcher,
        message: (id) => mirror.records.message.get(id),
        widget: (id) => mirror.records.widget.get(id),
        toolCall: (id) => mirror.records.toolCall.get(id),
        widgetDefinition: ({ widget, version }) => definitions.widget(widget, version),
        toolDefinition: (name) => definitions.tool(name),
        onChange(listener) {
          publisher.viewListeners.add(listener);
          return () => publisher.viewListeners.delete(listener);
        },
        draft: () => draft.text,
        saveDraft: (text) => draft.save(text),
        report,
      });
    },
    destroy() {
      library?.close();
      link.destroy();
    },
  };

  shell.overlay.subscribe(publisher.tellView);
  if (shell.destroyed) link.destroy();
  if (stored("sessionStorage", `${shell.keys[1]}files`)) loadLibrary().catch(() => {});
  redefine();
  return engine;
}
