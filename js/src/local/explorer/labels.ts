/** Paths and sizes as the explorer words them. */

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function fromRoot(path: string): string {
  return `/${path.split("/").filter(Boolean).join("/")}`;
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

/** Whether `path` is `folder` or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "/" || `${path}/`.startsWith(`${folder}/`);
}

export function formatSize(bytes: number, locale: string): string {
  const power = Math.min(4, Math.floor(Math.log10(bytes || 1) / 3));
  const amount = bytes / 1000 ** power;
  const digits = amount.toLocaleString(locale, { maximumFractionDigits: amount < 10 ? 1 : 0 });
  return `${digits} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}
