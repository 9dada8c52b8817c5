/** The footer: how much of the site's storage is used, and whether the browser may clear it. */

import type { LocalFiles } from "../files.ts";
import { button, element } from "./dom.ts";
import { formatSize } from "./labels.ts";
import type { Prompts } from "./prompts.ts";

export class StorageStatus {
  readonly node = element("div", { class: "storage", part: "storage" });
  readonly #files: LocalFiles;
  readonly #prompts: Prompts;

  constructor(files: LocalFiles, prompts: Prompts) {
    this.#files = files;
    this.#prompts = prompts;
  }

  async refresh(): Promise<void> {
    const { usage, quota, persisted } = await this.#files.status();
    const used = quota ? `${formatSize(usage ?? 0)} of ${formatSize(quota)} used` : "Stored in this browser";
    const title = "Ask the browser not to clear these files when it is short of space";
    const protect = button("Protect files", () => this.#protect().catch(this.#prompts.fail), { title });
    this.node.replaceChildren(
      element("span", {}, used),
      persisted ? element("span", {}, "Protected") : protect,
    );
  }

  async #protect(): Promise<void> {
    if (await this.#files.persist()) return this.refresh();
    this.#prompts.tell(
      "The browser declined, so it may clear these files when short of space. Download what matters.",
    );
  }
}
