/** One conversation in the list: open it, rename it, or delete it. */

import type { Conversation } from "../../types/state.ts";
import { orToast, type ViewContext } from "../context.ts";
import { autoDirection, button, el, icon } from "../dom.ts";
import { openPrompt, type Prompt } from "../prompt/index.ts";
import { stringsOf } from "./strings.ts";

const MAX_TITLE_LENGTH = 200;
const TRASH = "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13m-8 4v5m4-5v5";

interface RowEvents {
  onOpen(): void;
  remove(request: Promise<void>): Promise<void>;
}

export function createRow(view: ViewContext, id: string, events: RowEvents) {
  const { overlay } = view.host;
  const { fill, locale } = view.wording;
  const strings = stringsOf(view);
  let title = "";

  const name = autoDirection(el("span", "conversation-title"));
  const time = el("time", "muted");
  const openIt = (): void => {
    events.onOpen();
    orToast(view, overlay.openConversation(id));
  };
  const open = button("conversation-open", openIt, name, time);
  const askToRename = (): void =>
    ask(rename, {
      label: strings.title,
      value: title,
      maxLength: MAX_TITLE_LENGTH,
      submit: strings.save,
      onSubmit: async (text) => orToast(view, overlay.renameConversation(id, text)),
    });
  const askToRemove = (): void =>
    ask(remove, {
      label: fill(strings.askRemove, { title }),
      submit: strings.confirm,
      onSubmit: () => events.remove(overlay.deleteConversation(id)),
    });
  const rename = button("icon-button rename", askToRename, icon("pencil"));
  const remove = button("icon-button delete", askToRemove, icon("trash", TRASH));
  const element = el("li", "conversation", open, rename, remove);

  function ask(opener: HTMLElement, prompt: Omit<Prompt, "onClose">): void {
    const onClose = (): void => {
      element.append(open, rename, remove);
      opener.focus();
    };
    openPrompt(view, { ...prompt, onClose }, (form) => element.replaceChildren(form));
  }

  return {
    element,
    paint(conversation: Conversation, isOpen: boolean): void {
      const date = new Date(conversation.updatedAt);
      const isToday = date.toDateString() === new Date().toDateString();
      name.textContent = title = conversation.title;
      time.dateTime = date.toISOString();
      time.textContent = isToday
        ? date.toLocaleTimeString(locale, { timeStyle: "short" })
        : date.toLocaleDateString(locale, { dateStyle: "medium" });
      open.ariaCurrent = isOpen ? "true" : null;
      rename.ariaLabel = rename.title = fill(strings.rename, { title });
      remove.ariaLabel = remove.title = fill(strings.remove, { title });
    },
  };
}
