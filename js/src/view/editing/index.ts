/** Editing a message in place, and thumbs with a comment. */

import type { ViewContext } from "../context.ts";
import { el } from "../dom.ts";
import { openPrompt } from "../prompt/index.ts";
import styles from "./editing.css";
import { stringsOf } from "./strings.ts";
import { showPagers } from "./versions.ts";

const MAX_COMMENT_LENGTH = 2000;
const THANKS_MS = 4000;

function addStyles(view: ViewContext): void {
  if (!view.host.config.theme?.unstyled) view.addStyles(styles);
}

export const showVersions: typeof showPagers = (view, row, message) => {
  addStyles(view);
  showPagers(view, row, message);
};

export function edit(view: ViewContext, row: HTMLElement, id: string): void {
  const { host } = view;
  if (row.querySelector(".chat-prompt")) return;
  const replaced = row.querySelectorAll<HTMLElement>(".chat-bubble,.chat-message-footer");
  for (const element of replaced) element.hidden = true;
  openPrompt(
    view,
    {
      label: view.strings.editMessage,
      value: host.message(id)?.content ?? "",
      submit: stringsOf(view).save,
      async onSubmit(text) {
        // From here on the outbox shows the message and any refusal, unless a change of user erases it.
        host.overlay.edit(id, text).catch(({ code }) => {
          if (code === "USER_CHANGED") view.toast(view.strings.notSent);
        });
      },
      onClose() {
        for (const element of replaced) element.hidden = false;
        row.querySelector<HTMLElement>(".edit")?.focus();
      },
    },
    (form) => row.append(form),
  );
}

/** The thumb counts at once, and a comment may follow. The same thumb again takes it back. */
export async function rate(
  view: ViewContext,
  row: HTMLElement,
  id: string,
  rating: "up" | "down",
): Promise<void> {
  const { host } = view;
  const strings = stringsOf(view);
  addStyles(view);
  row.querySelector(".chat-prompt")?.remove();
  if (host.message(id)?.feedback?.rating === rating) return host.overlay.rate(id, "none");
  const rated = host.overlay.rate(id, rating);
  openPrompt(
    view,
    {
      label: strings[rating],
      value: "",
      maxLength: MAX_COMMENT_LENGTH,
      submit: strings.comment,
      cancel: strings.skip,
      async onSubmit(comment) {
        await host.overlay.rate(id, rating, comment);
        view.announce(strings.thanks);
        const thanks = el("span", "mark", strings.thanks);
        row.querySelector(".chat-message-footer")?.append(thanks);
        setTimeout(() => thanks.remove(), THANKS_MS);
      },
      onClose: () => row.querySelector<HTMLElement>(rating === "up" ? ".good" : ".bad")?.focus(),
    },
    (form) => row.append(form),
  );
  await rated;
}
