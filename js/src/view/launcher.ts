/** The host element and its launcher button: all that a page shows, and loads, until the chat is opened. */

import type { ChatOverlayConfig, Theme } from "../types/overlay.ts";

export interface Launcher {
  readonly element: HTMLElement;
  readonly root: ShadowRoot;
  readonly launcher: HTMLButtonElement;
}

/** Here, because a page that never opens the chat loads no language. */
const LABELS: Readonly<Record<string, string>> = {
  ar: "فتح الدردشة",
  de: "Chat öffnen",
  es: "Abrir chat",
  fr: "Ouvrir le chat",
  ja: "チャットを開く",
};

export function createLauncher({ theme, locale, strings }: ChatOverlayConfig, onClick: () => void): Launcher {
  // Not a div, which pages hide when it looks empty.
  const element = document.createElement("chat-overlay-root");
  const root = element.attachShadow({ mode: "open" });
  const launcher = root.appendChild(document.createElement("button"));
  launcher.type = "button";
  launcher.part = launcher.className = "launcher";
  const [language = ""] = (locale || document.documentElement.lang).toLowerCase().split(/[-_]/);
  launcher.setAttribute("aria-label", strings?.open ?? LABELS[language] ?? "Open chat");
  launcher.hidden = theme?.layout === "inline";
  launcher.onclick = () => onClick();

  const namespace = "http://www.w3.org/2000/svg";
  const icon = launcher.appendChild(document.createElementNS(namespace, "svg"));
  icon.setAttribute("viewBox", "0 0 24 24");
  icon.setAttribute("width", "26");
  icon
    .appendChild(document.createElementNS(namespace, "path"))
    .setAttribute("d", "M7 3h10a5 5 0 0 1 5 5v6a5 5 0 0 1-5 5h-5l-5 4v-4a5 5 0 0 1-5-5V8a5 5 0 0 1 5-5");

  if (!theme?.unstyled) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(launcherStyles(theme));
    root.adoptedStyleSheets = [sheet];
  }
  return { element, root, launcher };
}

function launcherStyles(theme: Theme | undefined): string {
  const scheme = theme?.colorScheme ?? "auto";
  return (
    // An important rule on :host outranks every rule of the page, so nothing but variables is inherited.
    ":host{all:initial!important;display:contents!important;" +
    `color-scheme:${scheme === "auto" ? "light dark" : scheme}!important;` +
    "--_accent:var(--chat-accent,#4f46e5);--_on-accent:var(--chat-on-accent,#fff)}" +
    ":host:before,:host:after{content:none!important}" +
    ".launcher{position:fixed;z-index:var(--chat-z-index,2147483000);" +
    "bottom:calc(var(--chat-offset-y,20px) + env(safe-area-inset-bottom));" +
    `${theme?.position === "bottom-left" ? "left" : "right"}:var(--chat-offset-x,20px);` +
    "display:grid;place-items:center;width:56px;height:56px;border:1px solid #0000;border-radius:50%;" +
    "background:var(--_accent);color:var(--_on-accent);fill:currentColor;cursor:pointer;" +
    "box-shadow:0 6px 20px #0004;outline-offset:3px}" +
    "[hidden]{display:none!important}@media print{.launcher{display:none}}"
  );
}
