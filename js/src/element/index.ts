/** Defines `<chat-overlay>`. Where there are no custom elements, as in Node, importing it does nothing. */

import type { OverlayEvents } from "../types/overlay.ts";
import { ChatOverlayElement } from "./element.ts";

export { ChatOverlayElement };

type ChatOverlayEventMap = {
  [Name in Exclude<keyof OverlayEvents, "diagnostic"> as `chat-${Name}`]: CustomEvent<OverlayEvents[Name]>;
};

declare global {
  interface HTMLElementTagNameMap {
    "chat-overlay": ChatOverlayElement;
  }
  interface GlobalEventHandlersEventMap extends ChatOverlayEventMap {}
}

if (globalThis.customElements && !customElements.get("chat-overlay"))
  customElements.define("chat-overlay", ChatOverlayElement);
