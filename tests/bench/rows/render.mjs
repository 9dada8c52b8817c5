// Main-thread CPU time to show a long markdown answer as it streams.

import assert from "node:assert/strict";
import { inTurn, medianOf } from "../harness/measure.mjs";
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
  await page.locator("textarea, [contenteditable=true]").first().waitFor({ timeout: 60_000 });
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
  const measure = async (file, rounds, times = 1) => {
    const files = await bundle(file);
    return medianOf(rounds, async (scope) => {
      const { page } = await openApp(scope, browser, files);
      const pace = { characters: 20, everyMs: 15 };
      return showAnswer(page, times * 20_000, times > 1 && !full ? { characters: 200, everyMs: 15 } : pace);
    });
  };
  const rounds = full ? 3 : 1;
  const peers = await inTurn(chatPeers, (file) => measure(file, rounds));
  const tenfoldPeers = full ? { "deep-chat": await measure(chatPeers["deep-chat"], 1, 10) } : {};
  const size = full ? "200 KB" : "200 KB, 200 characters every 15 ms";
  const line = async (file, what) => ({
    ...{ what, unit: "ms", peers, must: shareOfBest(2), aim: shareOfBest(4) },
    ours: await measure(file, rounds),
    tenfold: { size, ours: await measure(file, 1, 10), peers: tenfoldPeers },
  });
  return [
    await line("overlay.js", "Main thread for a 20 KB answer, 20 characters every 15 ms"),
    await line("overlay-react.jsx", "The same through the React adapter"),
  ];
}
