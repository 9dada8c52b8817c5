/** Which changes of config need a new overlay, and which a new view. The rest is read when it is used. */

import type { Shell } from "../overlay/halves.ts";
import { overlayKey } from "../overlay/shell.ts";
import { tokenOf } from "../overlay/token-source.ts";
import type { ChatOverlayConfig } from "../types/overlay.ts";

export function identityOf(config: ChatOverlayConfig): string {
  // The runtime looks for these only when it starts.
  const given = [tokenOf(config), config.transport, config.mapEvent ?? config.mapEntity, config.setup];
  return JSON.stringify([overlayKey(config), config.session?.userId, given.map(Boolean)]);
}

export const lookOf = ({
  theme,
  locale,
  strings,
  imageOrigins,
  debug,
  features,
}: ChatOverlayConfig): string => JSON.stringify([theme, locale, strings, imageOrigins, debug, features]);

/** For a config of the same identity. A new token may be another user's, who must not see this conversation. */
export function replaceConfig(shell: Shell, config: ChatOverlayConfig): void {
  const hasNewToken = typeof tokenOf(config) === "string" && tokenOf(config) !== tokenOf(shell.config);
  shell.config = config;
  if (hasNewToken && shell.state.connection !== "idle") shell.overlay.hydrate();
}
