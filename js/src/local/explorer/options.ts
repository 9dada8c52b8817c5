/** What the explorer is given, and what it gives back. */

import type { LanguageOptions } from "../../types/wording.ts";
import type { EmbedOptions } from "../embed/tasks.ts";
import type { Place } from "../place.ts";

export interface ExplorerOptions extends Place, EmbedOptions, LanguageOptions {
  readonly colorScheme?: "auto" | "light" | "dark";
  /** Called when the user opens a file. Return `true` if the page shows it itself, in place of the preview. */
  onOpen?(file: { path: string; line?: number }): boolean | undefined;
}

export interface Explorer {
  /** Opens the folders above `path` and selects it. */
  reveal(path: string): Promise<void>;
  destroy(): void;
}
