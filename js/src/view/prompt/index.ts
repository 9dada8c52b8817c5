/** A small form that asks in place: for a text, or only for a yes. Enter submits it and Escape cancels. */

import type { ViewContext } from "../context.ts";
import { autoDirection, button, el } from "../dom.ts";
import { isComposing, keepTypingFromPage } from "../keyboard.ts";
import styles from "./prompt.css";

export interface Prompt {
  /** The field's label or, without a `value`, the question. */
  readonly label: string;
  readonly value?: string;
  readonly maxLength?: number;
  readonly submit: string;
  readonly cancel?: string;
  /** The form stays, with its text, if this rejects. */
  onSubmit(text: string): Promise<unknown>;
  /** After the form has gone, for either reason. */
  onClose(): void;
}

/** `place` puts the form in the page. */
export function openPrompt(view: ViewContext, prompt: Prompt, place: (form: HTMLElement) => void): void {
  const { label, value, maxLength } = prompt;
  if (!view.host.config.theme?.unstyled) view.addStyles(styles);
  const lifetime = new AbortController();
  const close = (): void => {
    form.remove();
    lifetime.abort();
    prompt.onClose();
  };
  const field = value === undefined ? undefined : autoDirection(el("textarea", "prompt-field"));
  const cancel = button("button quiet", close, prompt.cancel ?? view.strings.cancel);
  const confirm = button(`button ${field ? "primary" : "danger"}`, submit, prompt.submit);
  const form = el(
    "div",
    "prompt",
    field ?? el("p", "prompt-question", label),
    el("div", "prompt-buttons", cancel, confirm),
  );
  if (!field) Object.assign(form, { role: "group", ariaLabel: label });

  async function submit(): Promise<void> {
    const text = field?.value.trim() ?? "";
    if (field && !text) return field.focus();
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true";
    try {
      await prompt.onSubmit(text);
      close();
    } catch {
      confirm.ariaDisabled = null;
      view.toast(view.strings.actionFailed);
    }
  }

  form.onkeydown = (event) => {
    const action =
      event.key === "Escape"
        ? close
        : event.key === "Enter" && event.target === field && !event.shiftKey && submit;
    if (!action || isComposing(event)) return;
    event.preventDefault();
    action();
  };
  if (field) {
    Object.assign(
      field,
      { value, ariaLabel: label, placeholder: label, rows: 2 },
      maxLength && { maxLength },
    );
    keepTypingFromPage(field, AbortSignal.any([lifetime.signal, view.signal]));
  }
  place(form);
  (field ?? cancel).focus();
}
