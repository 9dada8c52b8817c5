/** The controls that need a relay. Only their buttons are here: what they do is loaded on first use. */

import type { Feature } from "../types/overlay.ts";
import type { Message } from "../types/state.ts";
import type { SessionstreamTransport } from "../types/transport.ts";
import { orToast, type ViewContext } from "./context.ts";
import { iconButton } from "./dom.ts";

export const loadConversations = () => import("./conversations/index.ts");
export const loadEditing = () => import("./editing/index.ts");
export const loadAttachments = () => import("./attachments/index.ts");

export function offers({ host: { config } }: ViewContext, feature: Feature): boolean {
  const transport = config.transport as SessionstreamTransport | undefined;
  return (
    config.features?.[feature] ??
    (!transport || (!!transport.url && !transport.send && !transport.commandUrl))
  );
}

export function conversationButtons(view: ViewContext): HTMLElement[] {
  const { host, strings } = view;
  if (!offers(view, "conversations") || host.config.session?.id) return [];
  const history: HTMLElement = iconButton("history", strings.history, "history", () =>
    orToast(
      view,
      loadConversations().then((module) => module.toggleList(view, history)),
    ),
  );
  history.ariaExpanded = "false";
  return [
    history,
    iconButton("new", strings.newConversation, "plus", () => orToast(view, host.overlay.openConversation())),
  ];
}

/** The buttons for the footer of the message that `row` shows. */
export function messageButtons(view: ViewContext, row: HTMLElement, { id, role }: Message): HTMLElement[] {
  const { host, strings } = view;
  const buttons: HTMLElement[] = [];
  if (role !== "user" && offers(view, "feedback")) {
    for (const [rating, name] of [
      ["up", "good"],
      ["down", "bad"],
    ] as const) {
      const rate = (): void =>
        orToast(
          view,
          loadEditing().then((module) => module.rate(view, row, id, rating)),
        );
      buttons.push(iconButton(name, strings[name], "thumb", rate));
    }
  }
  if (role !== "operator" && offers(view, "editing")) {
    buttons.push(
      role === "user"
        ? iconButton("edit", strings.editMessage, "pencil", () =>
            orToast(
              view,
              loadEditing().then((module) => module.edit(view, row, id)),
            ),
          )
        : iconButton("regenerate", strings.regenerate, "retry", () =>
            orToast(view, host.overlay.regenerate(id)),
          ),
    );
  }
  return buttons;
}

/** The button that picks files. Pasting them into `input` or dropping them on the chat does the same. */
export function attachButton(view: ViewContext, input: HTMLElement): HTMLElement {
  const { host, strings, signal } = view;
  const attach = (files: FileList | null | undefined): void => {
    for (const file of files ?? [])
      host.overlay
        .attach(file)
        .catch(({ code }) => code === "LOAD_FAILED" && view.toast(strings.actionFailed));
  };
  const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  picker.onchange = () => {
    attach(picker.files);
    picker.value = "";
  };
  input.onpaste = (event) => {
    const data = event.clipboardData;
    // Word and Excel copy a picture of the text along with it.
    if (!data?.files.length || (data.types.includes("text/html") && data.getData("text"))) return;
    event.preventDefault();
    attach(data.files);
  };
  const onDrag = (event: DragEvent): void => {
    if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") attach(event.dataTransfer.files);
    else
      loadAttachments().then(
        (module) => module.showDropZone(view, input),
        () => {},
      );
  };
  for (const type of ["dragover", "drop"])
    host.root.addEventListener(type, onDrag as EventListener, { signal });
  return iconButton("attach", strings.attach, "clip", () => picker.click());
}

export function showAttachments(
  view: ViewContext,
  row: HTMLElement,
  files: Message["attachments"] | undefined,
): void {
  if (files?.length)
    orToast(
      view,
      loadAttachments().then((module) => module.showSent(view, row, files)),
    );
}
