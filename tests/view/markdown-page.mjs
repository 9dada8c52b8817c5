// The markdown renderer alone in a page, and seeded generators of text for it.

import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { startSite } from "../support/browser.mjs";

const entry = `
  import { MarkdownStream } from "./markdown/index.ts";
  import { createUrlPolicy } from "./url-policy.ts";
  window.startMarkdown = () => {
    const root = document.createElement("div");
    return { root, stream: new MarkdownStream(root, { urls: createUrlPolicy(), frame: (block) => block }) };
  };
  window.render = (chunks, cut) => {
    const { root, stream } = startMarkdown();
    for (const chunk of chunks) stream.write(chunk);
    stream.end(cut);
    return root;
  };`;

export async function openMarkdownPage(t, browser) {
  const resolveDir = fileURLToPath(new URL("../../js/src/view", import.meta.url));
  const { outputFiles } = await build({ stdin: { contents: entry, resolveDir }, bundle: true, write: false });
  const pages = {
    "/": '<!doctype html><script src="/markdown.js"></script>',
    "/markdown.js": outputFiles[0].text,
  };
  const site = await startSite(t, { pages });
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(site.origin);
  return page;
}

/** Returns a function that gives a whole number below its argument. */
export function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** Joins up to `most` random pieces. */
export function soup(random, pieces, most) {
  return Array.from({ length: 1 + random(most) }, () => pieces[random(pieces.length)]).join("");
}

export function randomChunks(random, text) {
  const chunks = [];
  const longest = 1 + random(12);
  for (let at = 0; at < text.length; at += chunks.at(-1).length) {
    chunks.push(text.slice(at, at + 1 + random(longest)));
  }
  return chunks;
}
