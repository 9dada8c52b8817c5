// What the models in the benchmarks say. It is the same in every run.

import { seeded } from "../../sdk/history.mjs";

const WORDS = "the a of trail ridge boots water map north camp river stone light carries rain café summit";

/** Gives a function that gives so many words. */
export function writer() {
  const [words, random] = [WORDS.split(" "), seeded(1)];
  return (count) => Array.from({ length: count }, () => words[random(words.length)]).join(" ");
}

export function tokens(count) {
  const words = writer();
  return Array.from({ length: count }, () => `${words(1)} `);
}

export const cut = (text, size) => text.match(new RegExp(`.{1,${size}}`, "gs"));

export const LAST_WORDS = "That is all.";

/** Sections of a heading, a paragraph, a list and a table. */
export function markdownAnswer(characters) {
  const words = writer();
  const lines = (count, line) => Array.from({ length: count }, line).join("\n");
  let [text, sections] = ["", 0];
  while (text.length < characters) {
    text += `## Part ${++sections}\n\n${words(30)} **${words(2)}** ${words(20)} \`${words(1)}\`.\n\n`;
    text += `${lines(4, () => `- *${words(1)}* ${words(8)}`)}\n\n`;
    text += `| item | use | price |\n|---|---|---|\n${lines(4, () => `| ${words(2)} | ${words(4)} | 120 |`)}\n\n`;
  }
  return { text: text + LAST_WORDS, elements: { h2: sections, li: 4 * sections, td: 12 * sections } };
}
