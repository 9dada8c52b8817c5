// A model's text in the real view: what it may load, and what streaming leaves alone.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium, startSite } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { isFocused, message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

test("images load only from allowed origins, HTML stays text, and only safe schemes link", async (t) => {
  const [allowed, other] = [await startSite(t), await startSite(t)];
  const { page, log, site, say, append, frames } = await openStage(t, browser, {
    argument: allowed.origin,
    configure: (origin) => ({ imageOrigins: [origin] }),
  });
  const pieces = [
    ...[`![secret](${other.origin}`, "/a.png?q=1", ")", ` ![b](${other.origin.slice(5)}/b.png)`],
    ` ![c](${allowed.origin}@${other.origin.slice(7)}/c.png)`,
    ...[` <img src="${other.origin}/d.png">`, " <b>bold</b> <script>window.ran = 1</script>"],
    " [one](javascript:void(0)) [two](JAVA&#83;CRIPT:void(0)) [three](data:text/html,x) <javascript:void(0)>",
    ...[" [call](tel:+123)\n\n![own](/own", ".png", ")", ` ![listed](${allowed.origin}/listed.png)`],
  ];
  await say("a", "", "streaming");
  for (const piece of pieces) {
    await append("a", piece);
    await frames();
  }
  await say("a", pieces.join(""));
  await until(() => allowed.requests.length > 0 && site.requests.includes("/own.png"));

  assert.deepEqual(other.requests, []);
  assert.deepEqual(allowed.requests, ["/listed.png"]);
  assert.ok(!site.requests.includes("/own"));
  assert.deepEqual(await log.locator("img").evaluateAll((all) => all.map(({ alt }) => alt)), [
    "own",
    "listed",
  ]);
  assert.match(await log.textContent(), /secret.*<b>bold<\/b> <script>.*one two three/);
  const links = await log.locator("a").evaluateAll((all) => all.map(({ href }) => href));
  assert.deepEqual(links, [`${other.origin}/d.png`, "tel:+123"]);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("a pause inside a link shows its label and no link", async (t) => {
  const { log, say, append } = await openStage(t, browser);
  await say("a", "See the [returns policy](https://shop.example/ret", "streaming");
  await log.getByText("returns policy").waitFor();
  assert.equal(await log.textContent(), "See the returns policy");
  assert.equal(await log.getByRole("link").count(), 0);

  await append("a", "urns).");
  const link = log.getByRole("link", { name: "returns policy" });
  assert.equal(await link.getAttribute("href"), "https://shop.example/returns");
  assert.equal(await link.getAttribute("rel"), "noopener noreferrer");
});

test("selection, focus and finished blocks survive a long stream, its end and a new snapshot", async (t) => {
  const { page, log, say } = await openStage(t, browser);
  const opening = "First **paragraph** with [a link](/a).\n\nSecond";
  await say("a", opening, "streaming");
  await log.getByRole("link").focus();
  const first = await log.locator("p").first().elementHandle();
  await first.evaluate((paragraph) => getSelection().selectAllChildren(paragraph));

  const section =
    "\n\n## Part\n\n| a | b |\n|-|-|\n| 1 | *2* |\n\n```js\nlet a = 1;\n```\n\n- one\n- two, and some more words";
  const rest = section.repeat(620);
  await page.evaluate(async (rest) => {
    for (let at = 0; at < rest.length; at += 97) {
      relay.emit("message.patch", { id: "a", textPatch: rest.slice(at, at + 97) });
      if (at % (97 * 40) === 0) await new Promise(requestAnimationFrame);
    }
  }, rest);
  await say("a", opening + rest);
  await page.evaluate(
    (entities) => relay.snapshot(entities),
    [message("a", opening + rest), message("b", "The end")],
  );
  await log.locator("[part~=message]").nth(1).waitFor();

  assert.equal(await log.locator("table").count(), 620);
  assert.equal(await first.evaluate((paragraph) => paragraph.isConnected), true);
  assert.equal(await page.evaluate(() => `${getSelection()}`.trim()), "First paragraph with a link.");
  assert.ok(await isFocused(log.locator("a")));
});

test("replaced text is rendered afresh, and a snapshot reorders and removes rows", async (t) => {
  const ids = Array.from({ length: 45 }, (_, index) => `m${index}`);
  const { page, log, emit, say } = await openStage(t, browser, {
    entities: ids.map((id) => message(id, id)),
  });
  await say("a", "# Draft", "streaming");
  await log.getByText("Draft").waitFor();
  await emit("message.patch", { id: "a", textPatch: "Final words", mode: "replace" });
  await log.getByText("Final words").waitFor();
  assert.equal(await log.getByText("Draft").count(), 0);

  const next = ["new", ...ids.slice(5, 30).reverse()];
  await page.evaluate(
    (entities) => relay.snapshot(entities),
    next.map((id) => message(id, id)),
  );
  await log.getByText("new").waitFor();
  assert.deepEqual(await log.locator("p").allTextContents(), next);
});

test("a message copies as markdown and a code block as its code", async (t) => {
  const content = "Run **this**:\n\n```sh\n\tmake all\nmake test\n```";
  const { page, button } = await openStage(t, browser, {
    entities: [message("a", content)],
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await button("Copy code").click();
  await until(async () => (await clipboard()) === "\tmake all\nmake test");
  await button("Copy").click();
  await until(async () => (await clipboard()) === content);
});

test("reasoning is collapsed, and each message has its own direction", async (t) => {
  const entities = [
    message("u", "مرحبا", "user"),
    message("r", "Private musing", "reasoning"),
    message("a", "Hello"),
  ];
  const { log } = await openStage(t, browser, { entities });
  const direction = (text) => log.getByText(text).evaluate((element) => getComputedStyle(element).direction);
  assert.deepEqual([await direction("مرحبا"), await direction("Hello")], ["rtl", "ltr"]);
  assert.equal(await log.getByText("Private musing").isVisible(), false);
  await log.getByText("Reasoning").click();
  await log.getByText("Private musing").waitFor();
});
