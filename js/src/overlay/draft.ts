/** The composer's text, kept for this tab and shown only to the person who typed it. */

import { stored } from "./stored.ts";

export class Draft {
  text = "";
  /** Empty until the runtime knows who is there. */
  partition = "";
  readonly #key: string;

  constructor(key: string) {
    this.#key = key;
    this.adopt("");
  }

  save(text: string): void {
    this.text = text;
    stored("sessionStorage", this.#key, text && `${this.partition} ${text}`);
  }

  adopt(partition: string): void {
    const saved = stored("sessionStorage", this.#key);
    this.partition = partition;
    if (!this.text && saved.startsWith(`${partition} `)) this.text = saved.slice(partition.length + 1);
    if (partition) this.save(this.text);
  }

  forget(): void {
    this.partition = "";
    this.save("");
  }
}
