/** How the explorer speaks to the user: a line that reports, and a dialog that asks. */

import { button, element } from "./dom.ts";

export class Prompts {
  readonly notice = element("div", { class: "notice", role: "status" });
  readonly dialog = element("dialog", { "aria-labelledby": "question", "aria-describedby": "detail" });
  #asking: Promise<unknown> = Promise.resolve();

  tell(text: string, ...extras: Node[]): void {
    this.notice.classList.remove("failed");
    const dismiss = button("×", () => this.notice.replaceChildren(), {
      class: "icon",
      "aria-label": "Dismiss",
    });
    this.notice.replaceChildren(element("span", {}, text), ...extras, dismiss);
  }

  readonly fail = (error: unknown): void => {
    this.tell((error as Error).message);
    this.notice.classList.add("failed");
  };

  /** The first choice must be the harmless one: it has the focus, and Escape picks it. */
  ask<Choice extends string>(
    question: string,
    detail: string,
    choices: [Choice, ...Choice[]],
  ): Promise<Choice> {
    const { dialog } = this;
    const show = () =>
      new Promise<Choice>((resolve) => {
        const buttons = choices.map((choice) => button(choice, () => dialog.close(choice)));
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
