/** What every part of the view is given. With one of these, a part works alone or in another layout. */

import type { OverlayState } from "../types/state.ts";
import type { ViewHost } from "../types/view.ts";
import type { Wording } from "../types/wording.ts";
import { el } from "./dom.ts";
import { english, type Strings } from "./strings.ts";
import { createUrlPolicy, type UrlPolicy } from "./url-policy.ts";

export interface ViewContext {
  readonly host: ViewHost;
  readonly wording: Wording;
  readonly strings: Strings;
  readonly urls: UrlPolicy;
  /** Aborted when the view is taken down. */
  readonly signal: AbortSignal;
  /** Adopts a style sheet, once. */
  addStyles(css: string): CSSStyleSheet;
  /** Tells screen readers. */
  announce(text: string): void;
  /** Shows a short-lived message, for something that the user tried and that failed. */
  toast(text: string): void;
  /** The live regions behind those two, for the layout to place. */
  readonly announcements: HTMLElement;
  readonly toasts: HTMLElement;
}

/** A piece of the panel that follows the state. */
export interface Part {
  readonly element: HTMLElement;
  paint(state: OverlayState): void;
}

const TOAST_MS = 6000;

export function createViewContext(host: ViewHost, signal: AbortSignal, wording: Wording): ViewContext {
  const { root } = host;
  const sheets = new Map<string, CSSStyleSheet>();
  signal.addEventListener("abort", () => {
    announcements.remove();
    const ours = [...sheets.values()];
    root.adoptedStyleSheets = root.adoptedStyleSheets.filter((sheet) => !ours.includes(sheet));
  });

  const toasts = el("div", "toasts");
  toasts.ariaLive = "assertive";
  const announcements = el("div", "visually-hidden");
  announcements.ariaLive = "polite";
  announcements.lang = wording.locale;
  const showBriefly = (region: HTMLElement, element: HTMLElement): void => {
    region.append(element);
    setTimeout(() => element.remove(), TOAST_MS);
  };

  return {
    host,
    wording,
    strings: wording.strings("chat", english),
    signal,
    urls: createUrlPolicy(host.config.imageOrigins),
    announcements,
    toasts,
    addStyles(css) {
      const sheet = sheets.get(css) ?? new CSSStyleSheet();
      if (sheets.has(css) || signal.aborted) return sheet;
      sheet.replaceSync(css);
      sheets.set(css, sheet);
      root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
      return sheet;
    },
    announce(text) {
      // Where it exists, this spares the page a second copy of the text.
      const region: HTMLElement & { ariaNotify?(text: string): void } = announcements;
      if (region.ariaNotify) region.ariaNotify(text);
      else showBriefly(region, el("p", "", text));
    },
    toast(text) {
      toasts.replaceChildren();
      showBriefly(toasts, el("p", "toast", text));
    },
  };
}

export function orToast(view: ViewContext, attempt: Promise<unknown>): void {
  attempt.catch(() => view.toast(view.strings.actionFailed));
}

export function isRunning({ status }: OverlayState): boolean {
  return status !== "idle" && status !== "error";
}

export function canSend({ connection }: OverlayState): boolean {
  return connection !== "signed-out" && connection !== "unavailable";
}

/** Runs the integrator's renderer. `onFailure` gets what it throws, or what its promise rejects with. */
export function guarded<Result>(
  render: () => Result,
  onFailure: (cause: unknown) => void,
): Result | undefined {
  try {
    const result = render();
    if (result instanceof Promise) result.catch(onFailure);
    return result;
  } catch (cause) {
    onFailure(cause);
    return undefined;
  }
}

/** For something that is about to happen on the page: closes the chat if it covers the page. */
export function revealPage({ host }: ViewContext): void {
  if (host.root.querySelector(".chat-panel[aria-modal]")) host.overlay.close();
}
