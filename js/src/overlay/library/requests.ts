/** Requests to the relay that need no outbox, made with the runtime's token. The runtime also judges their answers. */

import { ChatOverlayError } from "../../error.ts";
import type { Shell } from "../halves.ts";
import type { Link } from "../link.ts";
import type { Requests, Ticket } from "../notices.ts";
import type { stored } from "../stored.ts";
import type { settingsOf } from "../transport.ts";

/** Functions are passed in, as importing them would split the chunk that every page loads. */
export interface LibraryHost {
  settings(): ReturnType<typeof settingsOf>;
  randomId(): string;
  readonly stored: typeof stored;
  readonly shell: Shell;
  readonly link: Link;
  /** Connects if need be, and keeps the order of calls. */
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
/** As long as the relay waits for a file. */
const UPLOAD_PATIENCE_MS = 300_000;

export function needRelay(host: LibraryHost): void {
  const { relayRoutes, customStream } = host.settings();
  if (!relayRoutes || customStream) {
    throw new ChatOverlayError("NO_TRANSPORT", "This needs the relay: set the `relay` option.");
  }
}

/** `path` gives the segments after the relay's URL, once the session is known. A refusal is thrown with the relay's code. */
export async function request(
  host: LibraryHost,
  path: () => string[],
  options: RelayRequest = {},
): Promise<Response> {
  needRelay(host);
  const { baseUrl, app, headers } = host.settings();
  const send = options.onProgress && "XMLHttpRequest" in globalThis ? upload : fetchInTime;
  let ticket = (await host.ask("authorize", null)) as Ticket;
  const url = `${baseUrl}/${path().map(encodeURIComponent).join("/")}?${new URLSearchParams({ app, ...options.query })}`;
  for (;;) {
    const exchange = { ...options, headers: { ...headers, authorization: `Bearer ${ticket.token}` } };
    const response = await send(url, exchange).catch(() => Response.error());
    if (options.signal?.aborted) throw new ChatOverlayError("CANCELLED", "The upload was cancelled.");
    const refusal = response.ok ? {} : await response.json().catch(() => ({}));
    const again = await host.link.ask("answered", { ...refusal, ...ticket, status: response.status });
    if (!again) return response;
    ticket = again as Ticket;
  }
}

function fetchInTime(url: string, { method, headers, body, signal }: Exchange): Promise<Response> {
  const timeout = AbortSignal.timeout(body ? UPLOAD_PATIENCE_MS : PATIENCE_MS);
  return fetch(url, { method, headers, body, signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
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
    xhr.timeout = UPLOAD_PATIENCE_MS;
    xhr.onerror = xhr.onabort = xhr.ontimeout = reject;
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}
