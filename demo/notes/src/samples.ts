import type { LocalFiles } from "chat-overlay/local";

/** The files of samples/, by path. */
declare const SAMPLES: Record<string, string>;

const addedKey = "notes:v1:samples-added";

/** Adds the sample notes on the first visit only, so that deleted ones stay deleted. */
export async function addSamples(files: LocalFiles): Promise<void> {
  if (localStorage.getItem(addedKey)) return;
  for (const [path, text] of Object.entries(SAMPLES)) {
    await files.write(path, text).catch((error) => {
      if (error.code !== "CONFLICT") throw error;
    });
  }
  localStorage.setItem(addedKey, "1");
}
