/** Shows one file: text a part at a time, or a picture. Markup is shown as text and never runs. */

import type { LocalFiles } from "../files.ts";
import type { Words } from "../strings.ts";
import { button, element, iconButton } from "./dom.ts";
import { formatSize, nameOf } from "./labels.ts";

const partBytes = 64 * 1024;
/** How far into a file the preview reads to show a search result's line. */
const maxSeekBytes = 4 * 1024 * 1024;

export class Preview {
  readonly #title = element("h2");
  readonly #facts = element("small");
  readonly #body = element("div", {
    class: "body",
    tabindex: 0,
    role: "group",
  });
  readonly node: HTMLElement;
  readonly #files: LocalFiles;
  readonly #words: Words;
  /** Counts the calls of `show`, so that a slow read cannot paint over a later one. */
  #turn = 0;
  path: string | undefined;

  constructor(files: LocalFiles, words: Words, onBack: () => void) {
    this.#files = files;
    this.#words = words;
    this.#body.ariaLabel = words.say("content");
    const back = () => {
      this.close();
      onBack();
    };
    const heading = element("div", {}, this.#title, this.#facts);
    const header = element("header", {}, iconButton("back", words.say("closePreview"), back), heading);
    this.node = element(
      "section",
      { class: "preview", part: "preview", "aria-label": words.say("preview") },
      header,
      this.#body,
    );
    this.node.addEventListener("keydown", ({ key }) => key === "Escape" && back());
    this.close();
  }

  close(): void {
    this.#turn++;
    this.path = undefined;
    this.node.classList.remove("open");
    this.#body.replaceChildren(element("p", { class: "hint" }, this.#words.say("selectFile")));
  }

  focus(): void {
    this.#body.focus({ preventScroll: true });
  }

  async show(path: string, line?: number): Promise<void> {
    const turn = ++this.#turn;
    const { say, explain, locale } = this.#words;
    const isNew = path !== this.path;
    this.path = path;
    this.node.classList.add("open");
    this.#title.textContent = nameOf(path);
    const facts = [path];
    let content: Node[];
    try {
      const file = await this.#files.read(path);
      const changed = new Date(file.lastModified).toLocaleString(locale, {
        dateStyle: "medium",
        timeStyle: "short",
      });
      facts.push(formatSize(file.size, locale), changed);
      const isPicture = /\.(avif|bmp|gif|ico|jpe?g|png|webp)$/i.test(path);
      content = isPicture ? [await picture(file)] : await this.#text(path, line);
    } catch (error) {
      if (turn === this.#turn && (error as { code?: string }).code === "NOT_FOUND") return this.close();
      content = [element("p", { class: "hint" }, say("noPreview", { reason: explain(error) }))];
    }
    if (turn !== this.#turn) return;
    this.#facts.replaceChildren(...facts.flatMap((fact) => [" · ", element("bdi", {}, fact)]).slice(1));
    this.#body.replaceChildren(...content);
    const mark = this.#body.querySelector("mark");
    if (mark || isNew) this.#body.scrollTop = mark ? mark.offsetTop - this.#body.clientHeight / 3 : 0;
  }

  async #text(path: string, line = 0): Promise<Node[]> {
    let offset: number | undefined = 0;
    const readPart = async (): Promise<string> => {
      const part = await this.#files.readText(path, { offset, max_bytes: partBytes });
      offset = part.truncated ? part.next_offset : undefined;
      return part.text;
    };
    let text = await readPart();
    while (offset && offset < maxSeekBytes && text.split("\n", line + 1).length <= line)
      text += await readPart();
    if (!text) return [element("p", { class: "hint" }, this.#words.say("emptyFile"))];

    const lines = text.split(/(?<=\n)/);
    const marked = lines[line - 1];
    const parts = marked
      ? [lines.slice(0, line - 1).join(""), element("mark", {}, marked), lines.slice(line).join("")]
      : [text];
    const pre = element("pre", { dir: "auto" }, ...parts);
    const more = button(this.#words.say("showMore"), async () => {
      more.disabled = true;
      pre.append(await readPart().catch((error: Error) => `\n${this.#words.explain(error)}`));
      more.disabled = false;
      if (!offset) more.remove();
    });
    return offset ? [pre, more] : [pre];
  }
}

/** On a canvas, which needs no `img-src` in the page's policy. */
async function picture(file: File): Promise<HTMLElement> {
  const bitmap = await createImageBitmap(file);
  const { width, height } = bitmap;
  const canvas = element("canvas", { width, height, role: "img", "aria-label": file.name });
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
  return canvas;
}
