/** The files that wait in the message box, each with its progress or with why it was refused. */

import type { DraftAttachment } from "../../types/state.ts";
import type { ViewContext } from "../context.ts";
import { el, icon, iconButton } from "../dom.ts";
import { describe, drawImage, fileIcon, formatSize, isImage } from "./preview.ts";
import { type Strings, stringsOf } from "./strings.ts";

const THUMBNAIL_SIDE = 160;

/** Returns the function that paints it. */
export function createTray(view: ViewContext, composer: HTMLElement, input: HTMLElement): () => void {
  const list = el("ul", "tray");
  const chips = new Map<string, ReturnType<typeof createChip>>();
  list.ariaLabel = stringsOf(view).files;
  return () => {
    const files = view.host.overlay.getState().attachments;
    for (const [id, chip] of chips) {
      if (files.every((file) => file.id !== id) && chips.delete(id)) chip.element.remove();
    }
    if (!files.length) list.remove();
    else if (!list.parentNode) composer.prepend(list);
    for (const file of files) {
      const chip = chips.get(file.id) ?? createChip(view, file, input);
      chips.set(file.id, chip);
      if (!chip.element.parentNode) list.append(chip.element);
      chip.paint(file);
    }
  };
}

function createChip(view: ViewContext, first: DraftAttachment, input: HTMLElement) {
  const strings = stringsOf(view);
  const named = (phrase: string): string => view.wording.fill(phrase, { name: first.name });
  const [symbol, detail, progress] = [fileIcon(first), el("span"), el("progress", "file-progress")];
  const remove = iconButton("remove", named(strings.remove), "close", () => {
    input.focus({ preventScroll: true });
    view.host.overlay.detach(first.id);
  });
  const element = el("li", "file", symbol, describe(view, first, detail), remove);
  progress.ariaLabel = named(strings.uploading);

  function paint(file: DraftAttachment): void {
    const { status, error } = file;
    progress.value = file.progress;
    if (status === element.dataset.status) return;
    element.dataset.status = status;
    if (status === "uploading") {
      detail.replaceChildren(progress);
    } else if (status === "failed") {
      detail.textContent = strings[error?.code as keyof Strings] ?? strings.failed;
      symbol.replaceChildren(icon("alert"));
      element.scrollIntoView({ block: "nearest" });
      view.announce(`${file.name}: ${detail.textContent}`);
    } else {
      detail.textContent = formatSize(view, file.size);
      view.announce(named(strings.attached));
      if (isImage(file))
        drawImage(view, file, THUMBNAIL_SIDE).then(
          (canvas) => symbol.replaceChildren(canvas),
          () => {},
        );
    }
  }
  return { element, paint };
}
