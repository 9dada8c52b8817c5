/** Attached files: the tray in the message box, the files of a sent message, and the target for a drop. */

import type { Attachment } from "../../types/state.ts";
import { orToast, type ViewContext } from "../context.ts";
import { button, el, icon } from "../dom.ts";
import styles from "./attachments.css";
import { describe, download, drawImage, fileIcon, isImage, showEnlarged } from "./preview.ts";
import { stringsOf } from "./strings.ts";
import { createTray } from "./tray.ts";

/** A drag that leaves the window sends no event, so the zone goes when `dragover` stops. */
const DRAG_PAUSE_MS = 450;
const SENT_IMAGE_SIDE = 480;

const trays = new WeakMap<HTMLElement, () => void>();
const dropZones = new WeakMap<HTMLElement, { zone: HTMLElement; timer: ReturnType<typeof setTimeout> }>();

function addStyles(view: ViewContext): void {
  if (!view.host.config.theme?.unstyled) view.addStyles(styles);
}

export function showTray(view: ViewContext, composer: HTMLElement, input: HTMLElement): void {
  addStyles(view);
  const paint = trays.get(composer) ?? createTray(view, composer, input);
  trays.set(composer, paint);
  paint();
}

export function showSent(view: ViewContext, row: HTMLElement, files: readonly Attachment[]): void {
  addStyles(view);
  row.prepend(el("div", "files", ...files.map((file) => sentFile(view, file))));
}

function sentFile(view: ViewContext, file: Attachment): HTMLElement {
  const strings = stringsOf(view);
  const [label, open] = isImage(file) ? [strings.enlarge, showEnlarged] : [strings.download, download];
  const element = button(
    isImage(file) ? "file image" : "file",
    () => orToast(view, open(view, file)),
    fileIcon(file),
    describe(view, file),
  );
  element.title = view.wording.fill(label, { name: file.name });
  if (isImage(file)) {
    // A long conversation fetches only the pictures that are scrolled to. One that fails stays a name.
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      drawImage(view, file, SENT_IMAGE_SIDE).then(
        (canvas) => {
          element.ariaLabel = element.title;
          element.replaceChildren(canvas);
        },
        () => {},
      );
    });
    observer.observe(element);
  }
  return element;
}

export function showDropZone(view: ViewContext, input: HTMLElement): void {
  addStyles(view);
  const shown = dropZones.get(input);
  const zone = shown?.zone ?? el("div", "drop-zone", icon("clip"), stringsOf(view).drop);
  const hide = (): void => zone.remove();
  clearTimeout(shown?.timer);
  dropZones.set(input, { zone, timer: setTimeout(hide, DRAG_PAUSE_MS) });
  if (zone.isConnected) return;
  (input.closest(".chat-panel") ?? input.parentElement)?.append(zone);
  view.host.root.addEventListener("drop", hide, { once: true });
}
