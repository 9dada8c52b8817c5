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
    const { say, locale } = this.#prompts.words;
    const used = quota
      ? say("used", { used: formatSize(usage ?? 0, locale), quota: formatSize(quota, locale) })
      : say("stored");
    const title = say("protectHint");
    const protect = button(say("protect"), () => this.#protect().catch(this.#prompts.fail), { title });
    this.node.replaceChildren(
      element("span", {}, used),
      persisted ? element("span", {}, say("protected")) : protect,
    );
  }

  async #protect(): Promise<void> {
    if (await this.#files.persist()) return this.refresh();
    this.#prompts.tell(this.#prompts.words.say("notProtected"));
  }
}
