/** One message: the user's as plain text, everyone else's as streaming markdown. */

import type { Message } from "../types/state.ts";
import { orToast, type ViewContext } from "./context.ts";
import { copyButton } from "./copy-button.ts";
import { autoDirection, el, icon, scrollable } from "./dom.ts";
import { loadEditing, messageButtons, showAttachments } from "./features.ts";
import { MarkdownStream } from "./markdown/index.ts";

export class MessageView {
  readonly element: HTMLElement;
  private readonly body: HTMLElement;
  private readonly summary = el("span");
  private shown: Message | undefined;
  private stream: MarkdownStream | undefined;
  private footer: HTMLElement | undefined;

  constructor(
    private readonly view: ViewContext,
    role: Message["role"],
  ) {
    const { strings } = view;
    this.body = autoDirection(el("div", role === "user" ? "bubble" : "markdown"));
    this.body.lang = view.wording.locale;
    this.element = el("div", `message ${role}`);
    if (role === "reasoning") {
      const summary = el("summary", "summary", icon("spark"), this.summary, icon("chevron"));
      this.element.append(el("details", "details", summary, this.body));
    } else if (role === "operator") {
      this.element.append(el("div", "author", icon("person"), strings.operator), this.body);
    } else {
      // Only screen readers need the speaker, and as a label it stays out of selected text.
      this.element.role = "article";
      this.element.ariaLabel = role === "user" ? strings.you : strings.assistant;
      this.element.append(this.body);
    }
  }

  /** What a screen reader should hear of it. */
  get spokenText(): string {
    const blocks = this.body.querySelectorAll("p,h1,h2,h3,h4,h5,h6,th,td,pre");
    return Array.from(blocks, (block) => block.textContent).join("\n");
  }

  /** Puts `extra` between the text and the footer. */
  addBelow(extra: HTMLElement): void {
    this.body.after(extra);
  }

  /** `appended` is what the content has gained since the last call, where that is known. */
  update(message: Message, appended?: string): void {
    const before = this.shown;
    if (message === before) return;
    this.shown = message;
    if (message.role === "user") {
      if (message.content !== before?.content) this.body.textContent = message.content;
      this.showUserControls(message, !before);
      return;
    }
    const sameStatus = message.status === before?.status;
    if (this.stream || !sameStatus || message.content !== before?.content)
      this.write(message, before, appended);
    this.element.hidden =
      !message.content && (message.status === "streaming" || message.status === "complete");
    if (!sameStatus) this.showStatus(message);
    for (const thumb of this.footer?.querySelectorAll(".good,.bad") ?? [])
      thumb.ariaPressed = `${message.feedback?.rating === (thumb.matches(".good") ? "up" : "down")}`;
  }

  private showUserControls(message: Message, isNew: boolean): void {
    const { view, element } = this;
    if (isNew) {
      element.append(el("div", "message-footer", ...messageButtons(view, element, message)));
      showAttachments(view, element, message.attachments);
    }
    if (message.edits ?? message.answers)
      orToast(
        view,
        loadEditing().then((module) => module.showVersions(view, element, message)),
      );
  }

  private write(
    { content, status }: Message,
    before: Message | undefined,
    appended: string | undefined,
  ): void {
    const written = before?.content ?? "";
    if (this.stream && appended !== undefined && written.length + appended.length === content.length) {
      this.stream.write(appended);
    } else if (this.stream && content.startsWith(written)) {
      this.stream.write(content.slice(written.length));
    } else {
      this.body.replaceChildren();
      this.stream = new MarkdownStream(this.body, {
        urls: this.view.urls,
        frame: (block, language) => frame(this.view, block, language),
        // Colour is an extra: if it cannot load, the code stays plain.
        onCode: (code, language) =>
          import("./highlight.ts").then(
            (module) => module.highlight(this.view, code, language),
            () => {},
          ),
      });
      this.stream.write(content);
    }
    if (status === "streaming") return;
    this.stream.end(status !== "complete");
    this.stream = undefined;
  }

  private showStatus(message: Message): void {
    const { role, status, content } = message;
    const { strings } = this.view;
    this.element.dataset.status = status;
    this.element.ariaBusy = status === "streaming" ? "true" : null;
    this.summary.textContent = status === "streaming" ? strings.thinking : strings.reasoning;
    this.footer?.remove();
    if (status === "streaming" || role === "reasoning") return;
    this.footer = this.element.appendChild(el("div", "message-footer"));
    if (content) this.footer.append(copyButton(this.view, strings.copy, () => this.shown?.content ?? ""));
    this.footer.append(...messageButtons(this.view, this.element, message));
    if (status !== "complete") this.footer.append(el("span", `mark ${status}`, strings[status]));
  }
}

function frame(view: ViewContext, block: HTMLElement, language: string): HTMLElement {
  const { strings } = view;
  if (block instanceof HTMLTableElement) return scrollable(el("div", "table", block), strings.table);
  const copy = copyButton(view, strings.copyCode, () => block.textContent?.replace(/\n$/, "") ?? "");
  const element = el(
    "div",
    "code",
    el("div", "code-header", language, copy),
    scrollable(block, strings.code),
  );
  element.dir = "ltr";
  return element;
}
