/** Our commands as requests to a pinocchio server's routes. */

import { ChatOverlayError } from "../error.ts";
import type { ChatTransport, Command } from "../types/transport.ts";

export interface PinocchioOptions {
  /** The server, such as `https://chat.example`, under which its routes are at `/api/chat`. By default the page's own. */
  readonly url?: string;
  /** For HTTP requests. Browsers cannot add headers to a socket. */
  readonly headers?: Readonly<Record<string, string>>;
  /** More fields for each message's body, such as `{ profile: "analyst" }`. */
  readonly body?: object;
  /** Delivers the commands that these servers have no common route for, such as `widget.action`. */
  readonly send?: ChatTransport["send"];
}

/** The overlay sends these by itself, and nothing here depends on them. */
const UNNEEDED = ["session.capabilities", "context.patch"];

/** A request that hangs would hold up the outbox for good. */
const PATIENCE_MS = 30_000;

export const routesOf = ({ url = "" }: PinocchioOptions): string =>
  `${url.replace(/\/+$/, "").replace(/\/api\/chat$/, "")}/api/chat`;

export async function post(options: PinocchioOptions, route: string, body: object): Promise<Response> {
  const url = `${routesOf(options)}/${route}`;
  const headers = new Headers(options.headers);
  headers.set("content-type", "application/json");
  const response = await fetch(url, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.ok) return response;
  const reason = (await response.text()).trim().slice(0, 300);
  const error = new ChatOverlayError("HTTP_ERROR", `${url} answered ${response.status}: ${reason}`);
  // 409 means that a run is under way. Without a status, the outbox tries again until it has ended.
  throw response.status === 409 ? error : Object.assign(error, { status: response.status });
}

export function createSender(options: PinocchioOptions, lastPrompt: () => string): ChatTransport["send"] {
  const session = ({ sessionId }: Command): string => `sessions/${encodeURIComponent(sessionId)}`;

  async function submit(command: Command, prompt: string): Promise<unknown> {
    const body = { ...options.body, prompt, idempotencyKey: command.id };
    const send = () => post(options, `${session(command)}/messages`, body);
    try {
      return await send();
    } catch (error) {
      if (Object(error).status !== 404) throw error;
      // Most servers take any id. One that keeps a list must first be told of ours.
      await post(options, "sessions", { id: command.sessionId });
      return send();
    }
  }

  return (command) => {
    const { name, payload } = command;
    if (name === "chat.submit") return submit(command, (payload as { text: string }).text);
    if (name === "chat.retry") return submit(command, lastPrompt());
    if (name === "chat.stop") return post(options, `${session(command)}/stop`, {});
    if (options.send) return options.send(command);
    if (UNNEEDED.includes(name)) return;
    const message = `A pinocchio server has no route for ${name}. Give pinocchioPreset a \`send\` that delivers it.`;
    throw Object.assign(new ChatOverlayError("UNKNOWN_COMMAND", message), { retryable: false });
  };
}
