/** Requests to the relay that need no outbox, made with the runtime's token. */

import { ChatOverlayError } from "../../error.ts";
import type { Shell } from "../halves.ts";
import type { Requests } from "../notices.ts";
import type { stored } from "../stored.ts";
import type { settingsOf } from "../transport.ts";

/** Functions are passed in, as importing them would split the chunk that every page loads. */
export interface LibraryHost {
  settings(): ReturnType<typeof settingsOf>;
  randomId(): string;
  readonly stored: typeof stored;
  readonly shell: Shell;
  ask<Name extends keyof Requests>(name: Name, argument: Requests[Name]): Promise<unknown>;
  /** Changes when someone else signs in. */
  person(): string;
}

interface RelayRequest {
  readonly method?: "GET" | "POST" | "DELETE";
  readonly query?: Record<string, string>;
  readonly body?: Blob;
  readonly signal?: AbortSignal;
  /** From 0 to 1. */
  onProgress?(sent: number): void;
}

type Exchange = RelayRequest & { readonly headers: Record<string, string> };

const PATIENCE_MS = 60_000;

/** `path` has the segments after the relay's URL. A refusal is thrown with the relay's code. */
export async function request(
  host: LibraryHost,
  path: string[],
  options: RelayRequest = {},
): Promise<Response> {
  const { baseUrl, app, relayRoutes, customStream, headers } = host.settings();
  if (!relayRoutes || customStream) {
    throw new ChatOverlayError("NO_TRANSPORT", "This needs the relay: set the `relay` option.");
  }
  const url = `${baseUrl}/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams({ app, ...options.query })}`;
  const attempt = async (fresh: boolean): Promise<Response> => {
    const token = await host.ask("authorize", { fresh });
    const exchange = { ...options, headers: { ...headers, authorization: `Bearer ${token}` } };
    const send = options.onProgress && "XMLHttpRequest" in globalThis ? upload : fetchInTime;
    return send(url, exchange).catch((cause) => {
      throw options.signal?.aborted
        ? new ChatOverlayError("CANCELLED", "The upload was cancelled.")
        : new ChatOverlayError("NETWORK", `Could not reach ${baseUrl}.`, { cause });
    });
  };
  let response = await attempt(false);
  if (response.status === 401) response = await attempt(true);
  if (response.ok) return response;
  // A proxy may refuse in its own words.
  const { code, message } = await response.json().catch(() => ({}));
  throw new ChatOverlayError(
    code ?? (response.status === 413 ? "TOO_LARGE" : "HTTP_ERROR"),
    message ?? `${baseUrl} answered HTTP ${response.status}.`,
  );
}

function fetchInTime(url: string, { method, headers, body, signal }: Exchange): Promise<Response> {
  return fetch(url, { method, headers, body, signal: signal ?? AbortSignal.timeout(PATIENCE_MS) });
}

/** `fetch` does not report an upload's progress. */
function upload(url: string, { headers, body, signal, onProgress }: Exchange): Promise<Response> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open("POST", url);
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    xhr.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / (total || 1));
    xhr.onload = () => resolve(new Response(xhr.responseText || null, { status: xhr.status }));
    xhr.onerror = xhr.onabort = reject;
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}
