// The files that the guides show: each is a fenced block with a name after its language.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inRepository } from "../packaging/consumer.mjs";

const guides = ["script-tag", "npm", "react", "widget", "tool", "theming"].map(
  (name) => `docs/guides/${name}.md`,
);

/** File name → text. Throws on a block that has no name, since no test could reach it. */
export async function readSnippets(pages = guides) {
  const snippets = {};
  for (const guide of pages) {
    const text = await readFile(inRepository(guide), "utf8");
    for (const [, language, name, code] of text.matchAll(/^```(\w+) ?(.*)\n([\s\S]*?)^```$/gm)) {
      if (language === "sh") continue;
      if (!name || snippets[name]) throw new Error(`A block in ${guide} needs a file name of its own.`);
      snippets[name] = code;
    }
  }
  return snippets;
}

/** Writes them into a project that has installed the package, with real addresses for the examples. */
export async function writeSnippets(snippets, folder, addresses) {
  for (const [name, code] of Object.entries(snippets)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    const located = Object.entries(addresses).reduce((text, pair) => text.replaceAll(...pair), code);
    const head = name.endsWith(".html") ? '<!doctype html><html lang="en"><title>Boots</title><body>' : "";
    await writeFile(join(folder, name), head + located);
  }
}
