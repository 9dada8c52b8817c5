/** The file explorer's public face. Its code and styles load when it is first mounted. */

import type { Explorer, ExplorerOptions } from "./options.ts";

export type { Explorer, ExplorerOptions };

/** Appends a file explorer to `target`, an element or a selector, and fills its height. */
export async function mountExplorer(
  target: Element | string,
  options: ExplorerOptions = {},
): Promise<Explorer> {
  const { createExplorer } = await import("./explorer.ts");
  return createExplorer(target, options);
}
