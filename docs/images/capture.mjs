// Takes the README's screenshots of the demo. Build it first (`npm start`), then: node docs/images/capture.mjs

import { writeFile } from "node:fs/promises";
import { buildNotes } from "../../demo/notes/build.mjs";
import { dist, launchChromium, openPage, say } from "../../tests/support/browser.mjs";
import { startDemo } from "../../tests/support/demo.mjs";

const MAX_BYTES = 80_000;
const desktop = { viewport: { width: 1280, height: 800 } };
const phone = {
  viewport: { width: 390, height: 800 },
  deviceScaleFactor: 1.5,
  isMobile: true,
  hasTouch: true,
};

const endings = [];
const scope = { after: (end) => endings.unshift(end) };

async function capture(name, url, options, play) {
  const page = await openPage(scope, browser, { ...options, reducedMotion: "reduce" });
  await page.goto(url);
  await play(page);
  await page.locator("[part~=stop]").waitFor({ state: "detached" });
  await page.waitForLoadState("networkidle");
  const session = await page.context().newCDPSession(page);
  const { data } = await session.send("Page.captureScreenshot", { format: "webp", quality: 78 });
  const image = Buffer.from(data, "base64");
  if (image.length > MAX_BYTES) throw new Error(`${name}.webp would be ${image.length} bytes.`);
  await writeFile(new URL(`${name}.webp`, import.meta.url), image);
}

const asking = (text) => async (page) => {
  await say(page, text);
  await page.locator("[part=widget][data-status=ready]").waitFor();
};

const browser = await launchChromium();
try {
  await buildNotes({ dist });
  const { origin } = await startDemo(scope);
  await capture("shop", origin, desktop, asking("Show me waterproof boots"));
  await capture("phone-dark", origin, { ...phone, colorScheme: "dark" }, asking("Show me a rain jacket"));
  await capture("notes", `${origin}/notes/`, desktop, async (page) => {
    await page.getByRole("treeitem").first().waitFor();
    await say(page, "Search my local project for TODOs.");
    await page.getByRole("button", { name: "Allow" }).click();
    await page.getByRole("group", { name: "Sources" }).waitFor();
  });
} finally {
  for (const end of endings) await end();
  await browser.close();
}
