/** The middle of the page: one note, to read or to edit. It saves as the user types and follows outside changes. */

import type { ChatOverlay } from "chat-overlay";
import type { FileChange, LocalFiles } from "chat-overlay/local";
import { renderMarkdown, toggleTask } from "./markdown.ts";
import { hasCode, Note } from "./note.ts";
import { byId } from "./page.ts";

const savePauseMs = 700;

export class Editor {
  readonly #name = byId<HTMLInputElement>("name");
  readonly #source = byId<HTMLTextAreaElement>("source");
  readonly #files: LocalFiles;
  readonly #overlay: ChatOverlay;
  readonly #onShow: (path: string | undefined) => void;
  #note: Note | undefined;
  #wantsToEdit = false;
  #rendered: string | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(files: LocalFiles, overlay: ChatOverlay, onShow: (path: string | undefined) => void) {
    this.#files = files;
    this.#overlay = overlay;
    this.#onShow = onShow;
    this.#source.addEventListener("input", () => this.#onInput());
    this.#source.addEventListener("blur", () => this.#save());
    this.#name.addEventListener("change", () => this.#rename().catch(this.fail));
    byId("reading").addEventListener("change", ({ target }) => this.#onTick(target as HTMLElement));
    byId("read").addEventListener("click", () => this.#setEditing(false));
    byId("edit").addEventListener("click", () => this.#setEditing(true));
    byId("keep-mine").addEventListener("click", () => this.#save({ overwrite: true }));
    byId("take-theirs").addEventListener("click", () => this.#reload({ discard: true }));
    files.onChange((change) => this.#follow(change));
    document.addEventListener("visibilitychange", () => this.#save());
    addEventListener("beforeunload", (event) => this.#note?.isDirty && event.preventDefault());
  }

  readonly fail = (error: unknown): void => {
    byId("problem").hidden = false;
    byId("problem-text").textContent = (error as Error).message;
    byId("conflict").hidden = true;
  };

  /** Stays on the current note if its changes cannot be saved. */
  async open(path: string, { line, edit }: { line?: number; edit?: boolean } = {}): Promise<void> {
    const note = new Note(path, this.#files, this.#overlay);
    await this.#save();
    await note.load();
    if (this.#note?.isDirty) return this.#onShow(this.#note.path);
    this.#rendered = undefined;
    this.#show(note);
    byId("reading").scrollTop = 0;
    if (edit) this.#setEditing(true);
    if (line) this.#goTo(line);
  }

  #show(note: Note | undefined): void {
    this.#note = note;
    byId("problem").hidden = true;
    this.#paint();
    this.#onShow(note?.path);
  }

  #paint(): void {
    const note = this.#note;
    byId("note").hidden = !note;
    byId("nothing").hidden = !!note;
    if (!note) return;
    const isMarkdown = /\.(md|markdown)$/i.test(note.path);
    const isEditing = this.#wantsToEdit || !isMarkdown;
    const folderEnd = note.path.lastIndexOf("/") + 1;
    byId("folder").textContent = note.path.slice(0, folderEnd);
    // The default, so that a name that is being typed is not disturbed.
    if (this.#name.defaultValue !== note.path.slice(folderEnd)) {
      this.#name.defaultValue = note.path.slice(folderEnd);
      this.#name.value = this.#name.defaultValue;
    }
    byId("saved").textContent = note.isDirty ? "Not saved yet" : "Saved";
    byId("modes").hidden = !isMarkdown;
    byId("read").ariaPressed = `${!isEditing}`;
    byId("edit").ariaPressed = `${isEditing}`;
    byId("reading").hidden = isEditing;
    this.#source.hidden = !isEditing;
    if (this.#source.value !== note.text) this.#source.value = note.text;
    if (!isEditing && this.#rendered !== note.text) {
      byId("reading").innerHTML = renderMarkdown(note.text);
      this.#rendered = note.text;
    }
  }

  #onTick(box: HTMLElement): void {
    if (!this.#note) return;
    this.#note.text = toggleTask(this.#note.text, Number(box.dataset.task));
    // The box already shows it, and rendering again would take its focus.
    this.#rendered = this.#note.text;
    this.#save();
  }

  #setEditing(isEditing: boolean): void {
    this.#wantsToEdit = isEditing;
    this.#paint();
    if (isEditing) this.#source.focus();
  }

  #goTo(line: number): void {
    if (this.#source.hidden) {
      const blocks = [...byId("reading").querySelectorAll<HTMLElement>("[data-line]")];
      const block = blocks.findLast(({ dataset }) => Number(dataset.line) <= line);
      block?.classList.add("found");
      block?.scrollIntoView({ block: "center" });
      return;
    }
    const lines = this.#source.value.split("\n", line);
    const end = lines.join("\n").length;
    // Focusing scrolls to a caret, but not to a selection.
    this.#source.setSelectionRange(end, end);
    this.#source.focus();
    this.#source.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
  }

  #onInput(): void {
    if (this.#note) this.#note.text = this.#source.value;
    this.#paint();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), savePauseMs);
  }

  async #save(options?: { overwrite: boolean }): Promise<void> {
    if (!this.#note?.isDirty) return;
    try {
      await this.#note.save(options);
      byId("problem").hidden = true;
      this.#paint();
    } catch (error) {
      if (!hasCode(error, "CONFLICT")) return this.fail(error);
      this.fail(new Error("This note was changed elsewhere while you were typing."));
      byId("conflict").hidden = false;
    }
  }

  async #reload(options?: { discard: boolean }): Promise<void> {
    const note = this.#note;
    try {
      await note?.load(options);
      if (note === this.#note && !note?.isDirty) this.#show(note);
    } catch (error) {
      if (note !== this.#note) return;
      if (!hasCode(error, "NOT_FOUND")) this.fail(error);
      else if (!note?.isDirty || options?.discard) this.#show(undefined);
    }
  }

  #follow({ path, from }: FileChange): void {
    const note = this.#note;
    if (!note) return;
    const isUnder = (folder: string) => `${note.path}/`.startsWith(`${folder}/`);
    if (from && isUnder(from)) note.path = path + note.path.slice(from.length);
    if (isUnder(path)) this.#reload();
  }

  async #rename(): Promise<void> {
    const name = this.#name.value.trim();
    this.#name.value = this.#name.defaultValue;
    await this.#save();
    const from = this.#note?.path;
    if (!from || !name) return;
    const extension = name.includes(".") ? "" : (/\.[^./]+$/.exec(from)?.[0] ?? "");
    await this.#note?.moveTo(`${from.slice(0, from.lastIndexOf("/"))}/${name}${extension}`);
  }
}
