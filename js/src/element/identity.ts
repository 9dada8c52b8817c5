/** Which changes of config need a new overlay, and which a new view. The rest is read when it is used. */

import { overlayKey } from "../overlay/shell.ts";
import type { ChatOverlayConfig } from "../types/overlay.ts";

export const identityOf = (config: ChatOverlayConfig): string =>
  JSON.stringify([overlayKey(config), config.session?.userId, !!config.token]);

export const lookOf = ({ theme, locale, strings, imageOrigins, debug }: ChatOverlayConfig): string =>
  JSON.stringify([theme, locale, strings, imageOrigins, debug]);
