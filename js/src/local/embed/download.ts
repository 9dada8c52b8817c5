/** Downloads one of the model's files. It may take any time, as long as bytes keep coming. */

import { ChatOverlayError } from "../../error.ts";

const silenceMs = 60_000;
/** The larger model has 90 MB. */
const maxMebibytes = 128;
const reportEveryMs = 100;

export async function download(url: string, report?: (done: number, total?: number) => void): Promise<Blob> {
  const connection = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const expectMore = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => connection.abort(new Error("nothing arrived for a minute")), silenceMs);
  };
  try {
    expectMore();
    // OPFS keeps it, and the HTTP cache could hand back a bad copy for ever.
    const response = await fetch(url, { signal: connection.signal, cache: "no-store" });
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    const length = Number(response.headers.get("content-length"));
    const reader = response.body.getReader();
    const chunks: BlobPart[] = [];
    let [done, reportedAt] = [0, 0];
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      expectMore();
      chunks.push(chunk.value);
      done += chunk.value.length;
      if (done > maxMebibytes << 20) throw new Error(`it is over ${maxMebibytes} MiB`);
      if (Date.now() - reportedAt < reportEveryMs) continue;
      reportedAt = Date.now();
      // The length of a compressed response is less than what arrives.
      report?.(done, done <= length ? length : undefined);
    }
    report?.(done, done);
    return new Blob(chunks);
  } catch (cause) {
    throw new ChatOverlayError(
      "LOAD_FAILED",
      `Could not download the embedding model from ${url}: ${(cause as Error).message}. Check the network, CORS and the page's connect-src, or set "model.url" in localTools to a copy.`,
    );
  } finally {
    clearTimeout(timer);
    connection.abort();
  }
}
