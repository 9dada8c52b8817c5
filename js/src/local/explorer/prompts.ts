/** How the explorer speaks to the user: a line that reports, and a dialog that asks. */

import type { Words } from "../strings.ts";
import { button, element } from "./dom.ts";

export class Prompts {
  readonly notice = element("div", { class: "notice", role: "status" });
  readonly dialog = element("dialog", { "aria-labelledby": "question", "aria-describedby": "detail" });
  #asking: Promise<unknown> = Promise.resolve();

  constructor(readonly words: Words) {}

  tell(text: string, ...extras: Node[]): void {
    this.notice.classList.remove("failed");
    const dismiss = button("×", () => this.notice.replaceChildren(), {
      class: "icon",
      "aria-label": this.words.say("dismiss"),
    });
    this.notice.replaceChildren(element("span", {}, text), ...extras, dismiss);
  }

  warn(text: string): void {
    this.tell(text);
    this.notice.classList.add("failed");
  }

  readonly fail = (error: unknown): void => this.warn(this.words.explain(error));

  /** The first choice must be the harmless one: it has the focus, and Escape picks it. */
  ask<Choice extends Parameters<Words["say"]>[0]>(
    question: string,
    detail: string,
    choices: [Choice, ...Choice[]],
  ): Promise<Choice> {
    const { dialog } = this;
    const show = () =>
      new Promise<Choice>((resolve) => {
        const buttons = choices.map((choice) => button(this.words.say(choice), () => dialog.close(choice)));
        dialog.replaceChildren(
          element("h2", { id: "question" }, question),
          element("p", { id: "detail" }, detail),
          element("div", {}, ...buttons),
        );
        dialog.returnValue = "";
        dialog.onclose = () => resolve((dialog.returnValue as Choice) || choices[0]);
        dialog.showModal();
      });
    const answer = this.#asking.then(show);
    this.#asking = answer;
    return answer;
  }
}
