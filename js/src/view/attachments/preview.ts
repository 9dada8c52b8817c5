/** Shows and saves a file. Its bytes only ever become pixels or a download, so nothing in it can run. */

import type { Attachment } from "../../types/state.ts";
import { orToast, type ViewContext } from "../context.ts";
import { autoDirection, el, icon, iconButton } from "../dom.ts";
import { stringsOf } from "./strings.ts";

const DOCUMENT = "M14 3H6v18h12V7zm0 0v4h4M9 12h6m-6 4h6";
const PICTURE = "M4 5h16v14H4zm0 11 5-5 8 8m-3-3 3-3 3 3M15 9h.1";
const FULL_SIDE = 2000;
const DOWNLOAD_MS = 60_000;

export const isImage = ({ mediaType }: Attachment): boolean => mediaType.startsWith("image/");

export const fileIcon = (file: Attachment): HTMLElement =>
  el("span", "file-icon", icon("document", isImage(file) ? PICTURE : DOCUMENT));

export function formatSize(view: ViewContext, bytes: number): string {
  const [unit, amount] = bytes < 1e6 ? ["kilobyte", Math.ceil(bytes / 1e3)] : ["megabyte", bytes / 1e6];
  return amount.toLocaleString(view.wording.locale, { style: "unit", unit, maximumFractionDigits: 1 });
}

export function describe(
  view: ViewContext,
  file: Attachment,
  detail: Node | string = formatSize(view, file.size),
): HTMLElement {
  return el(
    "span",
    "file-text",
    autoDirection(el("span", "file-name", file.name)),
    el("span", "file-detail", detail),
  );
}

/** On a canvas, as the page's policy may forbid `blob:` images. */
export async function drawImage(
  view: ViewContext,
  file: Attachment,
  maxSide: number,
): Promise<HTMLCanvasElement> {
  const image = await createImageBitmap(await view.host.overlay.readAttachment(file.id));
  const scale = Math.min(1, maxSide / Math.max(image.width, image.height));
  const canvas = el("canvas", "file-picture");
  [canvas.width, canvas.height] = [Math.ceil(image.width * scale), Math.ceil(image.height * scale)];
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  image.close();
  return canvas;
}

export async function download(view: ViewContext, file: Attachment): Promise<void> {
  const bytes = await view.host.overlay.readAttachment(file.id);
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(el("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

export async function showEnlarged(view: ViewContext, file: Attachment): Promise<void> {
  const strings = stringsOf(view);
  const picture = await drawImage(view, file, FULL_SIDE);
  const saveLabel = view.wording.fill(strings.download, { name: file.name });
  const bar = el(
    "div",
    "viewer-bar",
    describe(view, file),
    iconButton("save", saveLabel, "down", () => orToast(view, download(view, file))),
    iconButton("dismiss", strings.close, "close", () => dialog.close()),
  );
  const dialog = el("dialog", "viewer", bar, picture);
  picture.role = "img";
  picture.ariaLabel = dialog.ariaLabel = file.name;
  dialog.onclose = () => dialog.remove();
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  // Escape and Tab are the dialog's, not the panel's.
  dialog.onkeydown = (event) => event.stopPropagation();
  view.toasts.after(dialog);
  dialog.showModal();
}
