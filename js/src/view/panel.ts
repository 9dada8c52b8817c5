/** The floating window: opening and closing, focus, and filling the screen of a phone. */

import type { ViewContext } from "./context.ts";
import { el, icon } from "./dom.ts";
import { containKeys, isComposing } from "./keyboard.ts";

/** Keep in step with styles/panel.css. */
const FULL_SCREEN = "(max-width: 520px), (max-height: 440px)";

export class Panel {
  readonly element = el("div", "panel");
  private open: boolean | undefined;
  private opener: Element | null = null;
  private readonly fullScreen = matchMedia(FULL_SCREEN);

  constructor(
    private readonly view: ViewContext,
    label: string,
    private readonly input: HTMLElement,
    children: readonly HTMLElement[],
  ) {
    const { element } = this;
    const { host, signal } = view;
    element.role = "dialog";
    element.ariaLabel = label;
    element.tabIndex = -1;
    element.hidden = true;
    element.dataset.position = host.config.theme?.position ?? "bottom-right";
    element.append(...children);
    containKeys(element);
    element.addEventListener("keydown", (event) => this.onKey(event));

    const closeIcon = icon("chevron");
    if (!host.config.theme?.unstyled) {
      host.launcher.append(closeIcon);
      this.fitViewport();
    }
    host.root.append(element);
    signal.addEventListener("abort", () => {
      element.remove();
      closeIcon.remove();
      host.launcher.ariaExpanded = null;
      this.markUnread(false);
    });
  }

  setOpen(open: boolean): void {
    if (open === this.open) return;
    const { launcher, root } = this.view.host;
    const hadFocus = this.element.contains(root.activeElement);
    // A panel that comes back open after a page load must not take the focus from the page.
    const asked =
      this.open === false || root.activeElement === launcher || navigator.userActivation?.isActive;
    this.open = open;
    this.element.hidden = !open;
    launcher.ariaExpanded = `${open}`;
    if (open) {
      this.markUnread(false);
      this.opener = root.activeElement ?? document.activeElement;
      if (asked) this.focus();
    } else if (hadFocus) {
      const { opener } = this;
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
      if (opener === document.body || document.activeElement !== opener)
        launcher.focus({ preventScroll: true });
    }
  }

  /** On a touch screen the message box would raise the keyboard over the conversation. */
  focus(): void {
    (matchMedia("(pointer: coarse)").matches ? this.element : this.input).focus({ preventScroll: true });
  }

  markUnread(unread: boolean): void {
    const { host, strings } = this.view;
    const shown = unread && !this.open;
    host.launcher.classList.toggle("unread", shown);
    host.launcher.ariaDescription = shown ? strings.unread : null;
  }

  private onKey(event: KeyboardEvent): void {
    if (event.key === "Escape" && !event.defaultPrevented && !isComposing(event)) {
      // Or a modal dialog around the overlay would close as well.
      event.preventDefault();
      this.view.host.overlay.close();
    } else if (event.key === "Tab" && this.element.ariaModal) {
      this.wrapFocus(event);
    }
  }

  /** The page is covered, so Tab must not wander into it. */
  private wrapFocus(event: KeyboardEvent): void {
    const stops = this.element.querySelectorAll<HTMLElement>("button:enabled:not([hidden]), textarea");
    const first = stops[0];
    const last = stops[stops.length - 1];
    const leaving = event.shiftKey
      ? event.target === first || event.target === this.element
      : event.target === last;
    if (!leaving) return;
    event.preventDefault();
    (event.shiftKey ? last : first)?.focus();
  }

  /** A phone's keyboard shrinks the visual viewport only, which CSS cannot see. */
  private fitViewport(): void {
    const { signal } = this.view;
    const rule = this.view.addStyles(".chat-panel{}").cssRules[0] as CSSStyleRule;
    const fit = (): void => {
      const { matches } = this.fullScreen;
      this.element.ariaModal = matches ? "true" : null;
      // While the user pinches to zoom, the panel should grow with the page.
      const viewport = matches && visualViewport && visualViewport.scale < 1.01 ? visualViewport : undefined;
      rule.style.cssText = viewport ? `--_top:${viewport.offsetTop}px;--_height:${viewport.height}px` : "";
    };
    this.fullScreen.addEventListener("change", fit, { signal });
    for (const type of ["resize", "scroll"]) visualViewport?.addEventListener(type, fit, { signal });
    fit();
  }
}
