// Main-thread CPU time to show a long markdown answer as it streams.

import assert from "node:assert/strict";
import { inTurn, mediansInTurn, scoped } from "../harness/measure.mjs";
import { callTimed, openApp } from "../harness/page.mjs";
import { bundle } from "../harness/peers.mjs";
import { shareOfBest } from "../harness/targets.mjs";
import { cut, LAST_WORDS, markdownAnswer } from "../harness/texts.mjs";

export const chatPeers = {
  "deep-chat": "deep-chat.js",
  "AI SDK + streamdown": "ai-sdk.jsx",
  "assistant-ui": "assistant-ui.jsx",
};

/** Has the page's chat show an answer of so many characters, and checks what it shows. */
export async function showAnswer(page, characters, pace) {
  const { text, elements } = markdownAnswer(characters);
  // As after typing the question. A caret costs frames, and one chat would otherwise have it and another not.
  await page.locator("textarea, [contenteditable=true]").first().focus({ timeout: 60_000 });
  const { ms } = await callTimed(page, "answer", {
    deltas: cut(text, pace.characters),
    everyMs: pace.everyMs,
  });
  // deep-chat's fast mode starts a new block in mid-line, which breaks some of its tables. It is let off.
  if (await page.locator("deep-chat").count()) {
    const shown = (await page.locator(".ai-message-text").textContent()).replace(/\W/g, "");
    assert.equal(shown, text.replace(/\W/g, ""));
    return ms;
  }
  await page.getByText(LAST_WORDS).first().waitFor({ state: "attached", timeout: 60_000 });
  assert.equal(await page.locator("td").count(), elements.td);
  assert.equal(await page.locator("li:has(em)").count(), elements.li);
  assert.equal(await page.locator("h2, h3, h4", { hasText: /^Part \d+$/ }).count(), elements.h2);
  return ms;
}

export default async function render({ browser, full }) {
  const pages = await inTurn({ plain: "overlay.js", react: "overlay-react.jsx", ...chatPeers }, bundle);
  const answer = (characters, perDelta) => (files) => async (scope) => {
    const { page } = await openApp(scope, browser, files);
    return showAnswer(page, characters, { characters: perDelta, everyMs: 15 });
  };
  const rounds = full ? 5 : 3;
  const { plain, react, ...peers } = await mediansInTurn(rounds, pages, answer(20_000, 20));
  const { react: _, ...withoutReact } = pages;
  const { plain: slow, ...slowPeers } = await mediansInTurn(rounds, withoutReact, answer(2000, 4));

  const tenfold = (name) => scoped(answer(200_000, full ? 20 : 200)(pages[name]));
  const tenfoldPeers = full ? { "deep-chat": await tenfold("deep-chat") } : {};
  const size = full ? "200 KB" : "200 KB, 200 characters every 15 ms";
  const line = async (name, ours, what) => ({
    ...{ what, unit: "ms", ours, peers, must: shareOfBest(2), aim: shareOfBest(4) },
    tenfold: { size, ours: await tenfold(name), peers: tenfoldPeers },
  });
  return [
    await line("plain", plain, "Main thread for a 20 KB answer, 20 characters every 15 ms"),
    await line("react", react, "The same through the React adapter"),
    {
      ...{ what: "A 2 KB answer at a slower pace, 4 characters every 15 ms", unit: "ms" },
      ...{ ours: slow, peers: slowPeers, aim: shareOfBest(2) },
    },
  ];
}
