// The streaming renderer's own promises: chunking, partial tokens, safety and bounded work.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { openMarkdownPage, randomChunks, seeded, soup } from "./markdown-page.mjs";

const browser = await launchChromium();
after(() => browser.close());
const CASES = Number(process.env.CASES ?? 4000);

const pieces = [
  ..."*_~`[]()<>!\\&#|-=:.@ \t\"'x1;/",
  ...[
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    "**",
    "~~",
    "```",
    "](",
    "![",
    "- ",
    "1. ",
    "> ",
    "# ",
    "  ",
    "    ",
    "- [x] ",
  ],
  ...[
    "word",
    "東京",
    "。",
    "🧵",
    "&amp;",
    "&#35",
    "https://a.example/p",
    "http",
    "www.",
    "me@a.example",
    "<br>",
  ],
  ...[
    "[a](https://a.example)",
    "![a](/a.png)",
    "| a | b |\n",
    "\n|-|-|\n",
    "a|b\n-|-\n",
    "<https://a.example>",
  ],
];

test("every chunking ends as the one-shot render", async (t) => {
  const page = await openMarkdownPage(t, browser);
  const random = seeded(11);
  const cases = Array.from({ length: CASES }, (_, index) => {
    // Some are long enough to cross the limits on a token and on a text node.
    const filler = index % 100 === 0 ? ["ab".repeat(1020), "a ".repeat(2040)] : [];
    const text = soup(random, [...pieces, ...filler], 40);
    return { text, chunks: randomChunks(random, text), cut: random(2) === 0 };
  });
  const differing = await page.evaluate(
    (json) =>
      JSON.parse(json)
        .map(({ text, chunks, cut }) => [text, render(chunks, cut).innerHTML, render([text], cut).innerHTML])
        .filter(([, streamed, whole]) => streamed !== whole)
        .sort(([one], [other]) => one.length - other.length),
    JSON.stringify(cases),
  );
  assert.deepEqual(differing.slice(0, 3), []);
});

test("prices, sizes, names and links in any script lose and gain nothing", async (t) => {
  const page = await openMarkdownPage(t, browser);
  const link = (href, text = href) => `<a href="${href}">${text}</a>`;
  const examples = {
    "**$19 today**, was $25": "<p><strong>$19 today</strong>, was $25</p>",
    "30*40 cm or 50*60 cm": "<p>30*40 cm or 50*60 cm</p>",
    "sku_red and sku_blue": "<p>sku_red and sku_blue</p>",
    "~5 days, or ~7": "<p>~5 days, or ~7</p>",
    "**unclosed [0, 5) `tick": "<p>**unclosed [0, 5) `tick</p>",
    "**range [0, 5)** ok": "<p><strong>range [0, 5)</strong> ok</p>",
    "これは**「重要」**です": "<p>これは<strong>「重要」</strong>です</p>",
    "見て https://shop.example/a。どうぞ": `<p>見て ${link("https://shop.example/a")}。どうぞ</p>`,
    "https://shop.example/aです": `<p>${link("https://shop.example/a")}です</p>`,
    "(see https://a.example/x_(y)_z).": `<p>(see ${link("https://a.example/x_(y)_z")}).</p>`,
    "**www.a.example**": `<p><strong>${link("https://www.a.example/", "www.a.example")}</strong></p>`,
    "Ask my_team@a.example.": `<p>Ask ${link("mailto:my_team@a.example", "my_team@a.example")}.</p>`,
    "[https://a.example](https://b.example/)": `<p>${link("https://b.example/", "https://a.example")}</p>`,
    "npm i pkg@1.2.3": "<p>npm i pkg@1.2.3</p>",
    "| just a pipe": "<p>| just a pipe</p>",
    42: "<p>42</p>",
    "a\r\nb": "<p>a\nb</p>",
    "|a|\n|-|\n|b<br>c|":
      "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td>b\nc</td></tr></tbody></table>",
  };
  for (const [text, expected] of Object.entries(examples)) {
    const html = await page.evaluate((text) => render([...text]).innerHTML, text);
    assert.equal(html.replaceAll(' target="_blank" rel="noopener noreferrer"', ""), expected);
  }
});

test("task lists show their state", async (t) => {
  const page = await openMarkdownPage(t, browser);
  const items = await page.evaluate(() =>
    [...render([..."- [x] done\n- [ ] open\n- [y] plain"]).querySelectorAll("li")].map((item) => [
      item.querySelector("input")?.checked,
      item.textContent,
    ]),
  );
  assert.deepEqual(items, [
    [true, "done"],
    [false, "open"],
    [undefined, "[y] plain"],
  ]);
});

test("a partial URL is never a link, in the stream or after it is cut off", async (t) => {
  const page = await openMarkdownPage(t, browser);
  const url = "https://shop.example/returns";
  for (const text of [
    `[returns policy](${url}) ok`,
    `See ${url} ok`,
    `<${url}> ok`,
    `| a |\n|-|\n| ${url} |`,
  ]) {
    const targets = await page.evaluate((text) => {
      const { root, stream } = startMarkdown();
      const found = [...text].flatMap((character, index) => {
        stream.write(character);
        const cutOff = render([text.slice(0, index + 1)], true);
        return [...root.querySelectorAll("a"), ...cutOff.querySelectorAll("a")].map((link) => link.href);
      });
      return [...new Set(found)];
    }, text);
    assert.deepEqual(targets, [url]);
  }
});

test("a delta touches as few nodes at the end of a huge block as at its start", async (t) => {
  const page = await openMarkdownPage(t, browser);
  const blocks = {
    paragraph: ["", "some **bold** words and `code` "],
    "plain paragraph": ["", "only plain words "],
    list: ["", "- an *item*\n  - nested\n"],
    table: ["| a | b |\n|-|-|\n", "| one | **two** |\n"],
    code: ["```\n", "let line = 1;\n"],
  };
  for (const [name, [head, unit]] of Object.entries(blocks)) {
    const worst = await page.evaluate(
      (text) => {
        const { root, stream } = startMarkdown();
        const observer = new MutationObserver(() => {});
        observer.observe(root, { subtree: true, childList: true, characterDataOldValue: true });
        let worst = { nodes: 0, copied: 0 };
        for (let at = 0; at < text.length; at += 20) {
          stream.write(text.slice(at, at + 20));
          const records = observer.takeRecords();
          const nodes = records.reduce((sum, record) => sum + 1 + record.removedNodes.length, 0);
          const copied = Math.max(0, ...records.map((record) => record.oldValue?.length ?? 0));
          worst = { nodes: Math.max(worst.nodes, nodes), copied: Math.max(worst.copied, copied) };
        }
        return worst;
      },
      head + unit.repeat(100_000 / unit.length),
    );
    assert.ok(worst.nodes < 50 && worst.copied < 2200, `${name}: ${JSON.stringify(worst)}`);
  }
});

test("absurd nesting stays shallow and keeps its text", async (t) => {
  const page = await openMarkdownPage(t, browser);
  const many = (text) => text.repeat(5000);
  const texts = [
    `${many("> ")}end`,
    `${many("- ")}end`,
    `${many("*a ")}end${many(" b*")}`,
    `${many("![")}end${many("](x:y)")}`,
  ];
  for (const text of texts) {
    const [depth, shown] = await page.evaluate((text) => {
      const depthOf = (node) => 1 + Math.max(0, ...[...node.children].map(depthOf));
      const root = render([text]);
      return [depthOf(root), root.textContent];
    }, text);
    assert.ok(depth < 40, `${text.slice(0, 6)} nests ${depth} deep`);
    assert.match(shown, /end/);
  }
});
