/** What `import()` becomes in the script tag's loader. */

// A classic script from another origin has no base URL for `import()`, so the loader notes its own.
const home = (document.currentScript as HTMLScriptElement).src;
const failures: Record<string, number> = {};

/** `shared` are the chunks that `file` imports. Asking for them now saves a round trip. */
export function importChunk(file: string, ...shared: string[]): Promise<unknown> {
  for (const chunk of shared) import(new URL(chunk, home).href).catch(() => {});
  const failed = failures[file] ?? 0;
  // Browsers may remember a failed import for good, so each retry has a URL of its own.
  return import(new URL(failed ? `${file}?${failed}` : file, home).href).catch((error: unknown) => {
    failures[file] = failed + 1;
    throw error;
  });
}
