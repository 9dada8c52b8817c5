// Holds the streaming renderer to commonmark.js and markdown-it on seeded random documents.
// The pieces avoid only the documented departures, which markdown.test.mjs pins down.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { HtmlRenderer, Parser } from "commonmark";
import MarkdownIt from "markdown-it";
import { launchChromium } from "../support/browser.mjs";
import { openMarkdownPage, seeded, soup } from "./markdown-page.mjs";

const browser = await launchChromium();
after(() => browser.close());
const markdownIt = new MarkdownIt();
const withExtensions = (text) => markdownIt.render(text);
// markdown-it ends some lazy paragraphs earlier than the specification does, so blocks go to the reference parser.
const commonMark = (text) => new HtmlRenderer().render(new Parser().parse(text));
const CASES = Number(process.env.CASES ?? 3000);

const words = ["boot", "é", "a b", " ", " ", ", ", "(", ")", '"', "$5 "];
const marks = [
  "*a",
  "b*",
  " *",
  "* ",
  "**c",
  "d**",
  " **",
  "** ",
  "***e",
  "f***",
  " _",
  "_ ",
  "g_h",
  " __",
  "__ ",
];
const tokens = [
  ...[
    " ~~i",
    "j~~ ",
    "`k`",
    "`` l`m ``",
    "` `",
    "\\*",
    "\\[",
    "\\\\",
    "\\n",
    "&amp;",
    "&#35;",
    "&#x1F9F5;",
    "&no;",
  ],
  ...[
    "[n](https://a.example/x_y)",
    '[*o* p](https://a.example/(q) "r")',
    "[s](<https://a.example/t u>)",
    "[v] ",
  ],
  ...[
    "[w [x] `]`](https://a.example/)",
    "<https://a.example/*y*>",
    "<z@a.example>",
    "<b>",
    "< ",
    "! ",
    "a\nb",
  ],
];
const prefixes = ["", "", "", "", "- ", "* ", "1. ", "2) ", "> ", ">", "  ", "   ", "-   ", "10. "];
const lines = [
  ...["text", "more *text*", "", "", "", "# One", "### Three ##", "#no", "---", "***", "===", "-"],
  ...["```", "```js", "~~~", "````", "    code", "\tcode", "```a```"],
];
const rows = [
  "| a | b |",
  "a | b",
  "| *a* | `b` |",
  "| a \\| b | c |",
  "| a |",
  "| | b |",
  "| a | b | c |",
  "a",
];
const rules = ["|---|---|", "--- | ---", "| :-- | --: |", "|:-:|-|", "|---|", "|---|x|"];

const generators = {
  "inline marks": (random) => `x${soup(random, [...words, ...marks, ...marks, ...tokens], 14)}x`,
  "nested blocks": (random) =>
    Array.from(
      { length: 1 + random(7) },
      () => `${soup(random, prefixes, 2)}${soup(random, lines, 1)}\n`,
    ).join(""),
  tables(random) {
    const prefix = ["", "", "> ", "  "][random(4)];
    const body = Array.from({ length: random(4) }, () => soup(random, [...rows, "", "# End", "- item"], 1));
    const table = [soup(random, rows.slice(0, -1), 1), soup(random, rules, 1), ...body];
    return (
      soup(random, ["", "Intro\n", "- item\n\n"], 1) + table.map((line) => `${prefix}${line}\n`).join("")
    );
  },
};

/** Runs in the page. Reduces both trees to what a reader sees: we never mark a list as tight, nor pad a row. */
function differences(cases) {
  const outline = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    const tag = { s: "del" }[node.localName] ?? node.localName;
    if (tag === "pre")
      return `<pre ${node.firstChild.className}>${JSON.stringify(node.textContent).replaceAll(" ", "·")}</pre>`;
    const inside = [...node.childNodes].map(outline).join("");
    if (tag === "br" || (tag === "p" && node.parentNode.localName === "li")) return ` ${inside} `;
    const facts = [node.href, node.title, node.getAttribute("start"), node.align || node.style.textAlign];
    if (tag === "td" && !inside.trim()) return "<td/>";
    return `<${[tag, ...facts.filter(Boolean)].join(" ")}>${inside}</${tag}>`;
  };
  const tidy = (root) =>
    outline(root)
      .replace(/\s+/g, " ")
      .replace(/ ?(<\/?(?:p|li|[uo]l|blockquote|h[r\d]|t\w+|pre|div)\b[^>]*>) ?/g, "$1")
      .replace(/(<td\/>)+<\/tr>/g, "</tr>");
  return cases.flatMap(({ text, html }) => {
    const expected = tidy(Object.assign(document.createElement("div"), { innerHTML: html }));
    const actual = tidy(render([text]));
    return actual === expected ? [] : [{ text, actual, expected }];
  });
}

for (const [name, generate] of Object.entries(generators)) {
  test(`${name} agree with the reference`, async (t) => {
    const page = await openMarkdownPage(t, browser);
    const random = seeded(7);
    const cases = Array.from({ length: CASES }, () => generate(random)).map((text) => ({
      text,
      html: (name === "nested blocks" ? commonMark : withExtensions)(text),
    }));
    const found = await page.evaluate(differences, cases);
    found.sort((one, other) => one.text.length - other.text.length);
    assert.equal(found.length, 0, `${found.length} differ: ${JSON.stringify(found.slice(0, 8), null, 1)}`);
  });
}
