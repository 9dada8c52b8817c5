import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { answered, composer, stateOf, stateWhen } from "../sdk/stage.mjs";
import { pdf, png } from "../support/sample-files.mjs";
import { until } from "../support/until.mjs";
import { assertAccessible, button, shareStage } from "./stage.mjs";

const setStage = shareStage();
const profile = `attachments = ["text", "image", "pdf"]`;
const image = (buffer = png()) => ({ name: "boot.png", mimeType: "image/png", buffer });
const receipt = { name: "receipt.pdf", mimeType: "application/pdf", buffer: pdf };
const ready = (page, count) =>
  stateWhen(page, (state) => state.attachments.filter(({ status }) => status === "ready").length === count);

async function openChat(t, options) {
  const stage = await setStage(t, options);
  await button(stage.page, "Open chat").click();
  return stage;
}

async function pick(page, ...files) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    button(page, "Attach files").press("Enter"),
  ]);
  await chooser.setFiles(files);
}

const transfer = (page, name) =>
  page.evaluateHandle((name) => {
    const data = new DataTransfer();
    data.items.add(new File([`text of ${name}`], name));
    return data;
  }, name);

test("picked files survive a reload, reach the model, and show in every tab", async (t) => {
  const { page, model, openTab } = await openChat(t, { profile });
  await pick(page, image(), receipt);
  await ready(page, 2);
  await page.reload();
  await page.getByRole("list", { name: "Attached files" }).locator("canvas").waitFor();
  await assertAccessible(page);
  await button(page, "Send").click();
  assert.deepEqual((await answered(page, "OK")).attachments, []);
  for (const bytes of [png(), pdf])
    assert.ok(JSON.stringify(model.requests[0].body).includes(bytes.toString("base64")));

  const tab = await openTab();
  await button(tab, "View boot.png").locator("canvas").click();
  await tab.getByRole("img", { name: "boot.png" }).waitFor();
  await assertAccessible(tab);
  await tab.keyboard.press("Escape");
  const [saved] = await Promise.all([
    tab.waitForEvent("download"),
    tab.getByTitle("Download receipt.pdf").click(),
  ]);
  assert.deepEqual([saved.suggestedFilename(), await readFile(await saved.path())], ["receipt.pdf", pdf]);
  await assertAccessible(tab);
});

test("files are pasted and dropped, and a removed one is not sent", async (t) => {
  const { page, ask, model } = await openChat(t);
  await composer(page).evaluate(
    (input, clipboardData) => input.dispatchEvent(new ClipboardEvent("paste", { clipboardData })),
    await transfer(page, "pasted.txt"),
  );
  for (const name of ["dropped.txt", "mistake.txt"]) {
    const dataTransfer = await transfer(page, name);
    await until(async () => {
      await page.getByRole("log").dispatchEvent("dragover", { dataTransfer });
      return page.getByText("Drop files to attach them").isVisible();
    });
    await page.getByRole("log").dispatchEvent("drop", { dataTransfer });
  }
  await ready(page, 3);
  await button(page, "Remove mistake.txt").click();
  await ready(page, 2);
  await ask("Compare", "Done");
  assert.deepEqual(model.requests[0].turns[0].text.match(/text of \w+/g), [
    "text of pasted",
    "text of dropped",
  ]);
});

test("a refused file says why, and holds the message back until it is removed", async (t) => {
  const { page } = await openChat(t);
  await composer(page).fill("Look");
  await pick(page, image(), { ...receipt, buffer: Buffer.concat([pdf], 10_000_001) });
  const tray = page.getByRole("list", { name: "Attached files" });
  await tray.getByText("This assistant cannot read images.").waitFor();
  await tray.getByText("Too large.").waitFor();
  await assertAccessible(page);
  await composer(page).press("Enter");
  assert.equal(await composer(page).inputValue(), "Look");
  for (const name of ["boot.png", "receipt.pdf"]) await button(page, `Remove ${name}`).click();
  await button(page, "Send").click();
  await answered(page, "OK");
});

test("a large picture is scaled down, and its upload reports progress", async (t) => {
  const { page } = await openChat(t, { profile });
  await page.evaluate(() => {
    window.steps = [];
    overlay.subscribe(({ attachments: [file] }) => file?.status === "uploading" && steps.push(file.progress));
  });
  await pick(page, image(png(9000, 90)));
  const [file] = (await ready(page, 1)).attachments;
  assert.equal(file.mediaType, "image/jpeg");
  const width = (id) =>
    overlay
      .readAttachment(id)
      .then(createImageBitmap)
      .then((bitmap) => bitmap.width);
  assert.equal(await page.evaluate(width, file.id), 2000);
  assert.deepEqual(await page.evaluate(() => [steps[0], steps.at(-1)]), [0, 1]);
  await button(page, "New conversation").click();
  await ready(page, 0);
});

test("an image is sent as it is up to 2,000 pixels and 1.5 MB, unless it has metadata", async (t) => {
  const { page } = await setStage(t, { profile });
  const padded = (bytes) => Buffer.concat([png()], bytes);
  const place = "48.8584 N, 2.2945 E";
  for (const [name, buffer, isKept] of [
    ["2,000 pixels", png(2000, 2), true],
    ["2,001 pixels", png(2001, 2), false],
    ["1.5 MB", padded(1_500_000), true],
    ["over 1.5 MB", padded(1_500_001), false],
    ["Exif", png(60, 40, { eXIf: place }), false],
  ]) {
    const sent = await page.evaluate(async (base64) => {
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      const { id, mediaType } = await overlay.attach(new File([bytes], "a.png", { type: "image/png" }));
      return [mediaType, /48\.8584/.test(await (await overlay.readAttachment(id)).text())];
    }, buffer.toString("base64"));
    assert.deepEqual(sent, [isKept ? "image/png" : "image/jpeg", false], name);
  }
});

test("a page attaches and sends without the window", async (t) => {
  const { page, model } = await setStage(t);
  await page.evaluate(async () =>
    overlay.send("Sum it", { attachments: [await overlay.attach(new File(["1,2"], "a.csv"))] }),
  );
  const { messages, timeline } = await answered(page, "OK");
  assert.equal(messages[timeline[0].id].attachments[0].name, "a.csv");
  assert.match(model.requests[0].turns[0].text, /1,2/);
  assert.deepEqual((await stateOf(page)).attachments, []);
});
