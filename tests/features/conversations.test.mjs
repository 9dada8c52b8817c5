import assert from "node:assert/strict";
import { test } from "node:test";
import { answered, hostToken, send, stateOf, stateWhen, textsOf } from "../sdk/stage.mjs";
import { until } from "../support/until.mjs";
import { isFocused } from "../view/stage.mjs";
import { assertAccessible, button, shareStage, storedText } from "./stage.mjs";

const setStage = shareStage();
const isEmpty = (state) => state.hydrated && !state.timeline.length;
const lists = (page, ...titles) =>
  stateWhen(page, (state) => `${state.conversations?.map(({ title }) => title)}` === `${titles}`);

async function twoConversations(t, options) {
  const stage = await setStage(t, options);
  await stage.ask("Boots?", "Three pairs");
  await button(stage.page, "New conversation").click();
  await stateWhen(stage.page, isEmpty);
  await stage.ask("Tents?", "One tent");
  return stage;
}

test("conversations are listed, switched and renamed, in every tab and after a reload", async (t) => {
  const { page, openTab, model } = await twoConversations(t);
  assert.equal(model.requests.at(-1).turns.length, 1);
  const tab = await openTab();
  await button(tab, "Conversations").click();
  await button(page, "Conversations").click();
  await lists(tab, "Tents?", "Boots?");
  await button(page, "Rename Boots?").press("Enter");
  await page.getByRole("textbox", { name: "Title" }).fill("<b>Winter</b>");
  await assertAccessible(page);
  await page.keyboard.press("Enter");
  await tab.getByText("<b>Winter</b>").waitFor();

  await page.getByRole("button", { name: /^<b>Winter/ }).click();
  for (const each of [page, tab]) await each.getByRole("log").getByText("Three pairs").waitFor();
  await page.reload();
  assert.deepEqual(textsOf(await answered(page, "Three pairs")), ["Boots?", "Three pairs"]);

  await button(page, "Conversations").press("Enter");
  await page.getByRole("navigation").waitFor();
  await page.keyboard.press("Escape");
  await until(() => isFocused(button(page, "Conversations")));
  assert.equal((await stateOf(page)).open, true);
});

test("a signed-in user stays in the conversation that they chose, though another is more recent", async (t) => {
  const { page } = await twoConversations(t, { configure: `() => ({ token: "${hostToken("u1")}" })` });
  await page.evaluate(async () => overlay.openConversation((await overlay.listConversations())[1].id));
  await page.reload();
  await answered(page, "Three pairs");
});

test("a message that waits goes to the conversation that it was written in", async (t) => {
  const { page, ask, proxy, model } = await setStage(t);
  await ask("Boots?", "Three pairs");
  const { sessionId } = await stateOf(page);
  proxy.fault = "down";
  await send(page, "In red?");
  await stateWhen(page, (state) => state.outbox.length);
  await page.evaluate(() => overlay.openConversation());
  assert.deepEqual((await stateOf(page)).outbox, []);
  await until(async () => (await storedText(page)).includes(`session\\":\\"${sessionId}`));
  await page.reload();
  proxy.fault = undefined;
  await until(() => model.requests.length === 2);
  await stateWhen(page, isEmpty);
  await page.evaluate((id) => overlay.openConversation(id), sessionId);
  assert.deepEqual(textsOf(await answered(page, "OK")), ["Boots?", "Three pairs", "In red?", "OK"]);
});

test("a title given offline shows at once, and reaches the relay after a reload", async (t) => {
  const { page, proxy } = await twoConversations(t);
  await button(page, "Conversations").click();
  await lists(page, "Tents?", "Boots?");
  proxy.fault = "down";
  await button(page, "Rename Boots?").click();
  await page.getByRole("textbox", { name: "Title" }).fill("Winter");
  await page.keyboard.press("Enter");
  await button(page, "Rename Winter").waitFor();
  await until(async () => (await storedText(page)).includes("Winter"));
  await page.reload();
  proxy.fault = undefined;
  await until(async () => {
    const listed = await page.evaluate(() => overlay.listConversations());
    return `${listed.map(({ title }) => title).sort()}` === "Tents?,Winter";
  });
});

test("the page's context goes along to a new conversation, and a message right after lands there", async (t) => {
  const { page, ask, model } = await setStage(t);
  await page.evaluate(() => overlay.setContext({ cart: 3 }));
  await ask("Boots?", "Three pairs");
  await page.evaluate(() => void [overlay.openConversation(), overlay.send("Total?")]);
  assert.deepEqual(textsOf(await answered(page, "OK")), ["Total?", "OK"]);
  assert.match(model.requests.at(-1).turns[0].text, /"cart":3/);
});

test("deleting a conversation clears it from the relay, every tab, the cache and the outbox", async (t) => {
  const { page, openTab } = await twoConversations(t);
  const tab = await openTab();
  await page.evaluate(() => overlay.send("unsendable ".repeat(4000)).catch(() => {}));
  await until(async () => /unsendable.*One tent|One tent.*unsendable/.test(await storedText(page)));

  await button(page, "Conversations").click();
  await button(page, "Delete Tents?").click();
  await assertAccessible(page);
  await button(page, "Delete").click();
  await lists(page, "Boots?");
  for (const each of [page, tab]) assert.deepEqual((await stateWhen(each, isEmpty)).outbox, []);
  assert.doesNotMatch(await storedText(page), /unsendable|tent/i);

  await button(page, "Delete all").click();
  await button(page, "Delete").click();
  await page.getByText("Your conversations will be listed here.").waitFor();
});

test("the list is emptied when the user signs out", async (t) => {
  const { page } = await twoConversations(t);
  await page.evaluate(() => overlay.listConversations().then(() => overlay.reset()));
  assert.deepEqual((await stateOf(page)).conversations, []);
});

test("a fixed session and the `features` option hide the controls", async (t) => {
  const configure = () => ({ session: { id: "fixed" }, features: { attachments: false, feedback: false } });
  const { page, ask } = await setStage(t, { configure });
  await ask("Boots?", "Three pairs");
  await button(page, "Answer again").waitFor();
  for (const name of ["Conversations", "New conversation", "Attach files", "Good answer"])
    assert.equal(await button(page, name).count(), 0, name);
});
