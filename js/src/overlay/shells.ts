import type { ChatOverlay } from "../types/overlay.ts";
import type { Shell } from "./halves.ts";

/** From an overlay that `createChatOverlay` made to its insides, for the React components. */
export const shells: WeakMap<ChatOverlay, Shell> = new WeakMap();
