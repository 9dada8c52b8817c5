/** The list of conversations, which takes the place of the open one while it shows. */

import type { Conversation } from "../../types/state.ts";
import type { ViewContext } from "../context.ts";
import { button, el, whenChanged } from "../dom.ts";
import { openPrompt } from "../prompt/index.ts";
import styles from "./list.css";
import { createRow } from "./row.ts";
import { stringsOf } from "./strings.ts";

/** Needed without a theme too. */
const COVER = ".chat-conversations~:not(.chat-end){display:none!important}";

const openLists = new WeakMap<HTMLElement, () => void>();

/** `opener` is the button in the header. */
export function toggleList(view: ViewContext, opener: HTMLElement): void {
  const closeOpen = openLists.get(opener);
  if (closeOpen) closeOpen();
  else openList(view, opener);
}

function openList(view: ViewContext, opener: HTMLElement): void {
  const { overlay, root, config } = view.host;
  const strings = stringsOf(view);
  view.addStyles(COVER);
  if (!config.theme?.unstyled) view.addStyles(styles);

  const toastsHome = view.toasts.parentElement;
  const list = el("ul", "conversation-list");
  const note = el("p", "conversations-note");
  const removeAll = button("text-button", askToRemoveAll, strings.removeAll);
  const heading = el("div", "conversations-heading", el("h3", "", view.strings.history), removeAll);
  const element = el("nav", "conversations", heading, view.toasts, list, note);
  element.ariaLabel = view.strings.history;
  element.tabIndex = -1;
  element.onkeydown = (event) => {
    if (event.key !== "Escape" || event.defaultPrevented) return;
    event.preventDefault();
    close(opener);
  };

  const rows = new Map<string, ReturnType<typeof createRow>>();
  /** Deleting the open conversation opens a new one, which is no reason to leave the list. */
  let removals = 0;
  async function remove(request: Promise<void>): Promise<void> {
    removals++;
    await request.finally(() => removals--);
    view.announce(strings.removed);
    element.focus();
  }

  function askToRemoveAll(): void {
    removeAll.hidden = true;
    const onSubmit = () => remove(overlay.eraseConversations());
    const onClose = (): void => {
      removeAll.hidden = !rows.size;
      removeAll.focus();
    };
    openPrompt(view, { label: strings.askRemoveAll, submit: strings.confirm, onSubmit, onClose }, (form) =>
      heading.after(form),
    );
  }

  const paint = whenChanged((conversations: readonly Conversation[] | undefined, openId: string) => {
    removeAll.hidden = !conversations?.length;
    if (!conversations) return;
    note.textContent = conversations.length ? "" : strings.empty;
    const ids = new Set(conversations.map(({ id }) => id));
    for (const [id, row] of rows) if (!ids.has(id) && rows.delete(id)) row.element.remove();
    for (const [index, conversation] of conversations.entries()) {
      const row = rows.get(conversation.id) ?? createRow(view, conversation.id, { remove, onOpen: close });
      rows.set(conversation.id, row);
      row.paint(conversation, conversation.id === openId);
      const occupant = list.children[index] ?? null;
      if (occupant !== row.element) list.insertBefore(row.element, occupant);
    }
  });

  let { sessionId } = overlay.getState();
  const unsubscribe = overlay.subscribe((state) => {
    const hasMoved = sessionId && state.sessionId !== sessionId && !removals;
    sessionId = state.sessionId;
    if (hasMoved || !state.open) close(null);
    else paint(state.conversations, sessionId);
  });

  /** By default the focus goes to the conversation. */
  function close(
    next: HTMLElement | null = root.querySelector(".chat-log") ?? root.host.querySelector("[slot=body]"),
  ): void {
    const hadFocus = element.contains(root.activeElement);
    unsubscribe();
    openLists.delete(opener);
    opener.ariaExpanded = "false";
    toastsHome?.append(view.toasts);
    element.remove();
    if (hadFocus) (next ?? opener).focus();
  }

  function load(): void {
    note.textContent = overlay.getState().conversations ? "" : view.strings.loading;
    overlay
      .listConversations()
      .catch(() =>
        note.replaceChildren(strings.failed, " ", button("text-button", load, view.strings.tryAgain)),
      );
  }

  openLists.set(opener, close);
  view.signal.addEventListener("abort", unsubscribe);
  opener.ariaExpanded = "true";
  opener.parentElement?.after(element);
  load();
  paint(overlay.getState().conversations, sessionId);
  element.focus();
}
