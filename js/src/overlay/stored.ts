/** Reads a key of Web Storage or, given a value, writes it. An empty one removes it. Refused storage reads as empty. */
export function stored(area: "localStorage" | "sessionStorage", key: string, value?: string): string {
  try {
    const storage = window[area];
    if (value) storage.setItem(key, value);
    else if (value === "") storage.removeItem(key);
    else return storage.getItem(key) ?? "";
  } catch {}
  return "";
}
