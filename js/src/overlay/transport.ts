/** The transport options as the runtime reads them, and the integrator's token. */

import type { ChatOverlayConfig } from "../types/overlay.ts";
import type { ChatTransport, SessionstreamOptions } from "../types/transport.ts";
import { messageOf } from "./failure.ts";
import type { Shell } from "./halves.ts";
import type { Messages } from "./notices.ts";
import { tokenOf } from "./token-source.ts";

type AnyTransport = Partial<SessionstreamOptions & ChatTransport>;

export const transportOf = (config: ChatOverlayConfig): AnyTransport => config.transport ?? {};
const absolute = (url: string, base: string | undefined = globalThis.document?.baseURI): string =>
  new URL(url, base).href;

export function settingsOf({ config, keys }: Shell) {
  const { url, commandUrl, headers = {}, reconnect, heartbeatMs, connect, send } = transportOf(config);
  const socket = url ?? (config.relay && `${config.relay.replace(/\/+$/, "")}/ws`);
  const http = socket && absolute(socket).replace(/^ws/, "http");
  const commands = http && (commandUrl ? absolute(commandUrl) : absolute("commands", http));
  const baseUrl = http && absolute(".", http).slice(0, -1);
  return {
    ...(typeof reconnect === "object" && reconnect),
    connectOnce: reconnect === false,
    heartbeatMs,
    relay: connect ? "the transport" : baseUrl,
    app: config.app ?? "default",
    sessionId: config.session?.id,
    userId: config.session?.userId,
    hostTokens: !!tokenOf(config),
    relayRoutes: !send && commands === `${baseUrl}/commands`,
    customStream: !!connect,
    customSend: !!send,
    mapped: !!(config.mapEvent ?? config.mapEntity),
    socketUrl: http?.replace(/^http/, "ws"),
    commandUrl: commands,
    baseUrl,
    // In lower case, so that ours replace the integrator's and are not joined to them.
    headers: Object.fromEntries(new Headers(headers)),
    identityKey: keys[0],
    tabKey: `${keys[1]}page`,
    busyKey: `${keys[1]}busy`,
  };
}

export async function askForToken(config: ChatOverlayConfig): Promise<Messages["token"]> {
  try {
    const source = tokenOf(config);
    const token = typeof source === "function" ? await source() : source;
    if (token && typeof token !== "string") throw new Error("it must give a string");
    return { token, subject: token && subjectOf(token) };
  } catch (error) {
    return { error: messageOf(error), offline: globalThis.navigator?.onLine === false };
  }
}

/** Only tells one user's local data from another's. The relay verifies the token. */
function subjectOf(jwt: string): string {
  try {
    return `${JSON.parse(atob((jwt.split(".")[1] ?? "").replace(/-/g, "+").replace(/_/g, "/"))).sub}`;
  } catch {
    return "";
  }
}
