/** The window in each layout: opening and closing, focus, and filling the screen of a phone. */

import { revealPage, type ViewContext } from "./context.ts";
import { el, icon } from "./dom.ts";
import { containKeys, isComposing } from "./keyboard.ts";

/** Keep in step with styles/panel.css. */
const FULL_SCREEN = "(max-width: 520px), (max-height: 440px)";

export class Panel {
  readonly element = el("div", "panel");
  private open: boolean | undefined;
  private unread = 0;
  private readonly inline: boolean;
  /** Has the page make room for a side panel. */
  private readonly room = new CSSStyleSheet({ disabled: true });
  /** While the page is covered, Tab must not wander into it. This stop comes last, and leads back to the first. */
  private readonly end = el("span", "end");
  private opener: Element | null = null;
  private readonly fullScreen = matchMedia(FULL_SCREEN);

  constructor(
    private readonly view: ViewContext,
    label: string,
    private readonly input: HTMLElement,
    children: readonly HTMLElement[],
  ) {
    const { element } = this;
    const { host, signal, wording } = view;
    const { layout = "floating", position = "bottom-right", unstyled } = host.config.theme ?? {};
    this.inline = host.launcher.hidden = layout === "inline";
    host.launcher.ariaLabel = view.strings.open;
    element.role = this.inline ? "region" : "dialog";
    element.lang = host.launcher.lang = wording.language;
    if (wording.direction) element.dir = wording.direction;
    element.ariaLabel = label;
    element.tabIndex = -1;
    element.hidden = !this.inline;
    element.dataset.layout = host.launcher.dataset.layout = layout;
    element.dataset.position = position;
    element.append(...children, this.end);
    this.end.onfocus = () => this.stops()[0]?.focus();
    containKeys(element);
    if (!this.inline) element.addEventListener("keydown", (event) => this.onKey(event));
    element.addEventListener("click", (event) => {
      const target = event.composedPath()[0] as Element;
      if (target.closest("a[href]:not([target], [download])")) revealPage(view);
    });

    const closeIcon = icon("chevron");
    if (!unstyled && !this.inline) {
      host.launcher.append(closeIcon);
      this.fitViewport();
      if (layout === "side") this.makeRoom(position === "bottom-left" ? "left" : "right");
    }
    host.root.append(element);
    signal.addEventListener("abort", () => {
      element.remove();
      closeIcon.remove();
      host.launcher.ariaExpanded = null;
      this.showUnread(0);
    });
  }

  setOpen(open: boolean): void {
    if (open === this.open || this.inline) return;
    const { launcher, root } = this.view.host;
    // The second also sees the focus in slotted content.
    const hadFocus = this.element.contains(root.activeElement) || this.element.matches(":focus-within");
    // A panel that comes back open after a page load must not take the focus from the page.
    const asked =
      this.open === false || root.activeElement === launcher || navigator.userActivation?.isActive;
    this.open = open;
    this.element.hidden = this.room.disabled = !open;
    if (open) this.opener = root.activeElement ?? document.activeElement;
    launcher.ariaExpanded = `${open}`;
    if (open) {
      this.showUnread(0);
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

  countUnread(): void {
    if (this.open === false) this.showUnread(this.unread + 1);
  }

  private showUnread(count: number): void {
    const { host, strings, wording } = this.view;
    this.unread = count;
    host.launcher.classList.toggle("unread", count > 0);
    host.launcher.dataset.unread = count > 9 ? "9+" : `${count}`;
    host.launcher.ariaDescription = count ? wording.fill(strings.unread, { count }) : null;
  }

  /** In a narrower window too little of the page would be left, so the panel lies over it. */
  private makeRoom(side: string): void {
    const { room } = this;
    room.replaceSync(`@media screen and (min-width:900px){html{margin-${side}:var(--chat-width,408px)}}`);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, room];
    this.view.signal.addEventListener("abort", () => {
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== room);
    });
  }

  private onKey(event: KeyboardEvent): void {
    if (event.key === "Escape" && !event.defaultPrevented && !isComposing(event)) {
      // Or a modal dialog around the overlay would close as well.
      event.preventDefault();
      this.view.host.overlay.close();
    } else if (event.key === "Tab" && event.shiftKey && this.element.ariaModal) {
      const stops = this.stops();
      if (event.target !== stops[0] && event.target !== this.element) return;
      event.preventDefault();
      // In the host's own content, the message box stands in for the last stop.
      (this.input.slot && this.input.offsetParent ? this.input : stops.at(-1))?.focus();
    }
  }

  private stops(): HTMLElement[] {
    return [...this.element.querySelectorAll<HTMLElement>("button:enabled, textarea")].filter(
      (stop) => stop.offsetParent,
    );
  }

  /** A phone's keyboard shrinks the visual viewport only, which CSS cannot see. */
  private fitViewport(): void {
    const { signal } = this.view;
    const rule = this.view.addStyles(".chat-panel{}").cssRules[0] as CSSStyleRule;
    const fit = (): void => {
      const { matches } = this.fullScreen;
      this.element.ariaModal = matches ? "true" : null;
      this.end.tabIndex = matches ? 0 : -1;
      // While the user pinches to zoom, the panel should grow with the page.
      const viewport = matches && visualViewport && visualViewport.scale < 1.01 ? visualViewport : undefined;
      rule.style.cssText = viewport ? `--_top:${viewport.offsetTop}px;--_height:${viewport.height}px` : "";
    };
    this.fullScreen.addEventListener("change", fit, { signal });
    for (const type of ["resize", "scroll"]) visualViewport?.addEventListener(type, fit, { signal });
    fit();
  }
}
