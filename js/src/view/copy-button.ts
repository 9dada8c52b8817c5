/** A button that copies text and says so. */

import type { ViewContext } from "./context.ts";
import { icon, iconButton } from "./dom.ts";

export function copyButton(view: ViewContext, label: string, text: () => string): HTMLButtonElement {
  const element = iconButton("copy", label, "copy", async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      view.toast(view.strings.copyFailed);
      return;
    }
    view.announce(view.strings.copied);
    element.replaceChildren(icon("check"));
    setTimeout(() => element.replaceChildren(icon("copy")), 1500);
  });
  return element;
}
