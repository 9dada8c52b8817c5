/** Renders a note. Raw HTML stays text, and images are off, so opening a note requests nothing. */

import MarkdownIt from "markdown-it";

const markdown = new MarkdownIt({ html: false, linkify: true }).disable("image");

markdown.core.ruler.after("inline", "lines-and-tasks", ({ tokens, Token }) => {
  for (const [index, token] of tokens.entries()) {
    if (token.map && token.nesting === 1) token.attrSet("data-line", `${token.map[0] + 1}`);
    const item = token.type === "list_item_open" ? tokens[index + 2] : undefined;
    const first = item?.children?.[0];
    const mark = item && /^\[([ x])\] /i.exec(item.content);
    if (!mark || first?.type !== "text") continue;
    const box = new Token("task_box", "input", 0);
    box.attrSet("type", "checkbox");
    box.attrSet("data-task", `${item.map?.[0]}`);
    box.attrSet("aria-label", item.content.slice(mark[0].length));
    if (mark[1] !== " ") box.attrSet("checked", "");
    first.content = first.content.slice(mark[0].length);
    item.children?.unshift(box);
    token.attrSet("class", "task");
  }
});

export function renderMarkdown(text: string): string {
  return markdown.render(text);
}

/** Ticks or clears the task whose box has this `data-task`. */
export function toggleTask(text: string, task: number): string {
  const flip = (line: string) => line.replace(/\[[ x]\]/i, (mark) => (mark === "[ ]" ? "[x]" : "[ ]"));
  return text
    .split("\n")
    .map((line, index) => (index === task ? flip(line) : line))
    .join("\n");
}
