/** What a shipped language must hold. Only types: the English tables stay with the code that shows them. */

import type { defaultStrings as shop } from "../ecommerce/strings.ts";
import type { english as files } from "../local/strings.ts";
import type { Phrase } from "../types/wording.ts";
import type { english as cards, toolNames } from "../view/cards/strings.ts";
import type { english as chat } from "../view/strings.ts";

export interface Complete {
  chat: typeof chat;
  cards: typeof cards;
  tools: typeof toolNames;
  shop: Record<keyof typeof shop, Phrase>;
  files: Record<keyof typeof files, Phrase>;
}
