/** The message box, with Send and Stop. The user may type, and send, while an answer is running. */

import type { Attachment, DraftAttachment } from "../types/state.ts";
import { canSend, isRunning, orToast, type Part, type ViewContext } from "./context.ts";
import { autoDirection, el, iconButton, whenChanged } from "./dom.ts";
import { attachButton, loadAttachments, offers } from "./features.ts";
import { isComposing, keepTypingFromPage } from "./keyboard.ts";

export interface Composer extends Part {
  readonly input: HTMLTextAreaElement;
  /** Adds text to the draft. */
  insert(text: string): void;
  /** Shows the saved draft, which changes with the identity. */
  loadDraft(): void;
}

export function createComposer(
  view: ViewContext,
  onSend: (text: string, attachments?: readonly Attachment[]) => void,
): Composer {
  const { host, strings } = view;
  let running = false;
  let allowed = true;
  let files: readonly DraftAttachment[] = [];

  const input = autoDirection(el("textarea", "input"));
  input.ariaLabel = strings.message;
  input.placeholder = strings.placeholder;
  input.rows = 1;
  input.enterKeyHint = "send";
  keepTypingFromPage(input, view.signal);

  const submit = (): void => {
    const text = input.value.trim();
    if (send.disabled) return;
    setDraft("");
    onSend(text, files.length ? files : undefined);
    files = [];
    refresh();
  };
  const send = iconButton("send", strings.send, "up", () => {
    input.focus({ preventScroll: true });
    submit();
  });
  const stop = iconButton("stop", strings.stop, "stop", () => {
    host.overlay.stop().catch(() => view.toast(strings.actionFailed));
  });
  const element = el(
    "div",
    "composer",
    offers(view, "attachments") ? attachButton(view, input) : "",
    input,
    send,
  );
  element.onclick = (event) => event.target === element && input.focus();

  const showButtons = whenChanged((running: boolean, ready: boolean) => {
    send.disabled = !ready;
    send.hidden = running && !ready;
    if (!running) stop.remove();
    else if (!stop.parentNode) send.before(stop);
  });
  let blank = true;
  const refresh = (): void =>
    showButtons(
      running,
      allowed && !(blank && !files.length) && files.every(({ status }) => status === "ready"),
    );
  const showFiles = whenChanged((_: typeof files) =>
    orToast(
      view,
      loadAttachments().then((module) => module.showTray(view, element, input)),
    ),
  );
  const show = (text: string): void => {
    if (input.value !== text) input.value = text;
    blank = !text.trim();
    if (!CSS.supports("field-sizing", "content")) fitRows(input);
    refresh();
  };
  const setDraft = (text: string): void => {
    show(text);
    host.saveDraft(text);
  };

  input.oninput = () => setDraft(input.value);
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    submit();
  };

  return {
    element,
    input,
    insert(text) {
      setDraft(input.value ? `${input.value}\n${text}` : text);
      input.focus({ preventScroll: true });
    },
    loadDraft: () => show(host.draft()),
    paint(state) {
      running = isRunning(state);
      allowed = canSend(state);
      files = state.attachments;
      if (files.length || element.querySelector(".chat-tray")) showFiles(files);
      refresh();
    },
  };
}

function fitRows(input: HTMLTextAreaElement): void {
  input.rows = 1;
  while (input.rows < 6 && input.scrollHeight > input.clientHeight + 1) input.rows++;
}
