/** Makes a photo fit to send: without its metadata, and no larger than models take. */

const MAX_SIDE = 2000;
const MAX_BYTES = 1_500_000;
const TAKEN_AS_IS = /^image\/(png|jpeg|gif|webp)$/;
/** The markers of Exif and XMP in those formats. Either may say where a photo was taken. */
const METADATA = /Exif\0\0|eXIf|EXIF|<x:xmpmeta/;

/** Anything that is no image, or that this browser cannot decode, is left for the relay to judge. */
export async function fitImage(file: File): Promise<Blob> {
  if (!file.type.startsWith("image/")) return file;
  const image = await globalThis.createImageBitmap?.(file).catch(() => undefined);
  if (!image) return file;
  try {
    const scale = Math.min(1, MAX_SIDE / Math.max(image.width, image.height));
    const fits = scale === 1 && file.size <= MAX_BYTES && TAKEN_AS_IS.test(file.type);
    if (fits && !METADATA.test(await file.text())) return file;
    const [width, height] = [Math.ceil(image.width * scale), Math.ceil(image.height * scale)];
    const canvas = new OffscreenCanvas(width, height);
    const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
    // JPEG has no transparency, and would make it black.
    context.fillStyle = "#fff";
    context.fillRect(0, 0, width, height);
    context.imageSmoothingQuality = "high";
    context.drawImage(image, 0, 0, width, height);
    return await canvas.convertToBlob({ type: "image/jpeg", quality: 0.88 });
  } finally {
    image.close();
  }
}
