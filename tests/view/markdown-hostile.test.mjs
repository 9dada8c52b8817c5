// Whatever a model writes, the renderer makes only harmless elements.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { openMarkdownPage, randomChunks, seeded, soup } from "./markdown-page.mjs";

const browser = await launchChromium();
after(() => browser.close());

const marks =
  "[a]( ![a]( ) < > ] \" ' \\ ` ``` ** | |-| # & ; : // @ &#0; &#xD800; &#x110000; &constructor; &__proto__;";
const urls =
  "javascript: JaVa &#x73;cript: &#106; &Tab; &colon; data:text/html, blob: /a http: evil.invalid www. %0a";
const markup = "<script> <img src=x onerror=alert(1) <svg/onload= <a href= </code> <br> <!-- style=";
const pieces = [
  ...`${marks} ${urls} ${markup}`.split(" "),
  ..."  \t\n\n\r\0\u202e\ud83e",
  "[a](",
  "![a](",
  ")",
  ")",
];

test("no text gives a script, a handler, an unsafe link or an image from elsewhere", async (t) => {
  const page = await openMarkdownPage(t, browser);
  const random = seeded(23);
  const length = Number(process.env.CASES ?? 4000);
  const cases = Array.from({ length }, () => randomChunks(random, soup(random, pieces, 14)));
  const { unsafe, seen } = await page.evaluate((json) => {
    const tags =
      /^(p|h[1-6]|[uo]l|li|blockquote|pre|code|span|div|strong|em|del|a|img|br|hr|table|t(head|body|[rhd]))$/;
    const isSafe = (element) =>
      tags.test(element.localName) &&
      !element.getAttributeNames().some((name) => /^(on|srcset|id$|name$)/.test(name)) &&
      (!element.href || /^(https?|mailto|tel):$/.test(element.protocol)) &&
      (!element.src || new URL(element.src).origin === location.origin);
    const [unsafe, seen] = [[], new Set()];
    for (const chunks of JSON.parse(json)) {
      const { root, stream } = startMarkdown();
      for (const step of [...chunks.map((chunk) => () => stream.write(chunk)), () => stream.end()]) {
        step();
        for (const element of root.querySelectorAll("*")) {
          seen.add(element.localName);
          if (!isSafe(element)) unsafe.push([chunks.join(""), element.outerHTML]);
        }
      }
    }
    return { unsafe: unsafe.slice(0, 3), seen: [...seen] };
  }, JSON.stringify(cases));
  assert.deepEqual(unsafe, []);
  assert.ok(seen.includes("a") && seen.includes("img"), "the texts make links and images");
});
