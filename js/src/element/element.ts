/** `<chat-overlay>`: one overlay for as long as the element is in a document, configured by its attributes and properties. */

import type { Shell } from "../overlay/halves.ts";
import { createShell } from "../overlay/shell.ts";
import type { ChatOverlay, ChatOverlayConfig } from "../types/overlay.ts";
import { styleBox } from "./box.ts";
import { identityOf, lookOf, replaceConfig } from "./config-change.ts";

const THEME_ATTRIBUTES = ["brand", "welcome", "layout", "position", "color-scheme", "contact-url"];
const OPTIONS = ["token", "context", "suggestions", "widgets", "tools", "actions", "theme"] as const;
const EVENTS = ["open", "close", "send", "action", "tool", "error"] as const;

const STYLES = ':host{display:contents}:host([layout="inline"]){display:block}';

type Options = { -readonly [Name in (typeof OPTIONS)[number]]: ChatOverlayConfig[Name] };

const camelCase = (name: string): string => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
const given = <Fields extends object>(fields: Fields): Partial<Fields> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;

/** Node has no `HTMLElement`, and must still be able to import this. */
const Base = (globalThis.HTMLElement ?? Object) as unknown as new () => HTMLElement & Options;

export class ChatOverlayElement extends Base {
  static readonly observedAttributes: readonly string[] = [
    ...[
      "relay",
      "app",
      "session-id",
      "user-id",
      "assets",
      "locale",
      "image-origins",
      "debug",
      "unstyled",
      "open",
    ],
    ...THEME_ATTRIBUTES,
  ];

  static {
    for (const name of OPTIONS) {
      Object.defineProperty(ChatOverlayElement.prototype, name, {
        get(this: ChatOverlayElement) {
          return this.#options[name];
        },
        set(this: ChatOverlayElement, value) {
          this.#options[name] = value;
          this.#updateSoon();
        },
      });
    }
  }

  #config: ChatOverlayConfig = {};
  readonly #options: Partial<Options> = {};
  #shell: Shell | undefined;
  #look = "";
  #isStale = false;

  constructor() {
    super();
    styleBox(this, STYLES);
    // What a page has set before the element was defined would hide the accessors.
    for (const name of [...OPTIONS, "config", "open"]) {
      if (!Object.hasOwn(this, name)) continue;
      const value: unknown = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  /** Any options of `createChatOverlay`. Attributes and the other properties win over it. */
  get config(): ChatOverlayConfig {
    return this.#config;
  }

  set config(config: ChatOverlayConfig | undefined) {
    this.#config = config ?? {};
    this.#updateSoon();
  }

  /** Follows the panel, as does the attribute. */
  get open(): boolean {
    return this.hasAttribute("open");
  }

  set open(open: boolean) {
    this.toggleAttribute("open", !!open);
  }

  /** There is one while the element is in a document. */
  get overlay(): ChatOverlay | undefined {
    this.#update();
    return this.#shell?.overlay;
  }

  connectedCallback(): void {
    this.#updateSoon();
  }

  disconnectedCallback(): void {
    this.#updateSoon();
  }

  attributeChangedCallback(name: string): void {
    if (name === "open") this.#shell?.overlay[this.open ? "open" : "close"]();
    else this.#updateSoon();
  }

  /** Changes that are made together count as one, and a move within the page as none. */
  #updateSoon(): void {
    this.#isStale = true;
    queueMicrotask(() => this.#update());
  }

  #update(): void {
    if (!this.#isStale) return;
    this.#isStale = false;
    const config = this.#read();
    if (this.#shell && (!this.isConnected || identityOf(config) !== identityOf(this.#shell.config))) {
      this.#shell.overlay.destroy();
      this.#shell = undefined;
    }
    if (!this.isConnected) return;
    const shell = this.#shell ?? this.#create(config);
    const look = lookOf(config);
    replaceConfig(shell, config);
    shell.engine?.redefine();
    if (look !== this.#look) shell.overlay.unmount();
    this.#look = look;
    shell.overlay.mount(this);
  }

  #create(config: ChatOverlayConfig): Shell {
    // A copy of the markup, such as a router's cached page, holds an empty one.
    this.querySelector(":scope > chat-overlay-root")?.remove();
    const shell = createShell(config);
    const { overlay } = shell;
    this.#shell = shell;
    for (const name of EVENTS) {
      overlay.on(name, (detail) => {
        if (name === "open" || name === "close") this.open = overlay.getState().open;
        this.dispatchEvent(new CustomEvent(`chat-${name}`, { detail, bubbles: true, composed: true }));
      });
    }
    shell.start();
    this.open ||= shell.state.open;
    if (this.open) overlay.open();
    return shell;
  }

  #read(): ChatOverlayConfig {
    const text = (name: string): string | undefined => this.getAttribute(name) ?? undefined;
    const flag = (name: string): true | undefined => this.hasAttribute(name) || undefined;
    const config = { ...this.#config, ...given(this.#options) };
    const theme = Object.fromEntries(THEME_ATTRIBUTES.map((name) => [camelCase(name), text(name)]));
    return {
      ...config,
      ...given({
        relay: text("relay"),
        app: text("app"),
        assets: text("assets"),
        imageOrigins: text("image-origins")?.match(/[^\s,]+/g) ?? undefined,
        locale: text("locale"),
        debug: flag("debug"),
      }),
      session: { ...config.session, ...given({ id: text("session-id"), userId: text("user-id") }) },
      theme: { ...this.#config.theme, ...config.theme, ...given({ ...theme, unstyled: flag("unstyled") }) },
    };
  }
}
