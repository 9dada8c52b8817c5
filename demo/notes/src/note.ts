/** An open note. It saves against the version that it read, so it never overwrites the assistant or another tab. */

import type { ChatOverlay, ChatOverlayError } from "chat-overlay";
import type { LocalFiles } from "chat-overlay/local";

const maxBytes = 1_000_000;

export class Note {
  path: string;
  /** As the user sees it: every line ends in `\n`. */
  text = "";
  #saved = "";
  #version: string | undefined;
  #lineEnd = "\n";
  #queue: Promise<unknown> = Promise.resolve();
  readonly #files: LocalFiles;
  readonly #overlay: ChatOverlay;

  constructor(path: string, files: LocalFiles, overlay: ChatOverlay) {
    this.path = path;
    this.#files = files;
    this.#overlay = overlay;
  }

  get isDirty(): boolean {
    return this.text !== this.#saved;
  }

  /** Takes up what is in the file. Unsaved typing stays, unless `discard` is set. */
  load({ discard = false } = {}): Promise<void> {
    return this.#inTurn(async () => {
      const { text, version, truncated } = await this.#files.readText(this.path, { max_bytes: maxBytes });
      if (truncated) throw new Error(`${this.path} is too large to edit here.`);
      if (this.isDirty && !discard) return;
      this.#lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
      this.#saved = text.replace(/\r\n?/g, "\n");
      this.text = this.#saved;
      this.#version = version;
    });
  }

  /** Rejects with `CONFLICT` if the file has changed or gone since it was read, unless `overwrite` is set. */
  save({ overwrite = false } = {}): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.isDirty) return;
      const { path, text } = this;
      const args = {
        path,
        text: text.replaceAll("\n", this.#lineEnd),
        version: overwrite ? undefined : this.#version,
      };
      this.#version = (
        (await this.#overlay.tools.call("opfs.write_text", args)) as { version: string }
      ).version;
      this.#saved = text;
    });
  }

  moveTo(path: string): Promise<void> {
    return this.#inTurn(async () => {
      this.path = (await this.#files.move(this.path, path)).path;
    });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const outcome = this.#queue.then(work);
    this.#queue = outcome.catch(() => {});
    return outcome;
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return (error as ChatOverlayError).code === code;
}
