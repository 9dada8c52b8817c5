// Bytes that a visitor downloads, with brotli: at page load, and up to the first markdown reply.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { dist, say } from "../../support/browser.mjs";
import { inTurn, scoped } from "../harness/measure.mjs";
import { openApp, startShop } from "../harness/page.mjs";
import { bundle } from "../harness/peers.mjs";
import { atMost, shareOf } from "../harness/targets.mjs";
import { LAST_WORDS, markdownAnswer } from "../harness/texts.mjs";
import { chatPeers, showAnswer } from "./render.mjs";

const kilobytes = (files) => files.reduce((sum, file) => sum + brotliCompressSync(file).length, 0) / 1000;

export default async function bytes({ scope, browser }) {
  const { model, cdn, visit } = await startShop(scope, browser);
  const fetched = () => kilobytes(cdn.requests.map((path) => readFileSync(join(dist, "cdn", path))));
  const page = await visit(scope);
  await page.evaluate(() => void ChatOverlay.mount({ relay: relayUrl }));
  await page.waitForLoadState("networkidle");
  const atLoad = fetched();
  await say(page, model.script({ deltas: [markdownAnswer(1).text] }).prompt);
  await page.getByRole("log").getByText(LAST_WORDS).waitFor();
  const toReply = fetched();

  const peers = await inTurn({ ...chatPeers, n8n: "n8n.js", CopilotKit: "copilotkit.js" }, (file, name) =>
    scoped(async (scope) => {
      const files = await bundle(file);
      const { page, site } = await openApp(scope, browser, files);
      if (name in chatPeers) await showAnswer(page, 1, { characters: 1000, everyMs: 1 });
      return kilobytes(site.requests.flatMap((path) => files[path] ?? []));
    }),
  );
  const line = (what, ours, peers, must, aim) => ({ what, unit: "KB", ours, peers, must, aim });
  return [
    line("At page load, launcher closed", atLoad, { "deep-chat": peers["deep-chat"] }, atMost(4), atMost(3)),
    line("To the first markdown reply, WASM included", toReply, peers, shareOf("deep-chat", 1), atMost(69)),
  ];
}
