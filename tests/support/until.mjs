import { setTimeout as sleep } from "node:timers/promises";

/** Resolves to the first truthy value of `read`. */
export async function until(read, timeoutMs = 20_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await read();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still false after ${timeoutMs} ms: ${read}`);
    await sleep(10);
  }
}
