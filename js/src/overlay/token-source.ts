/** Where a config keeps its token. The loader and the runtime both ask. */

import type { ChatOverlayConfig } from "../types/overlay.ts";

export const tokenOf = ({ token, transport }: ChatOverlayConfig): ChatOverlayConfig["token"] =>
  token ?? Object(transport).token;
