import assert from "node:assert/strict";
import { test } from "node:test";
import { answered, stateWhen, textsOf } from "../sdk/stage.mjs";
import { until } from "../support/until.mjs";
import { isFocused } from "../view/stage.mjs";
import { assertAccessible, button, shareStage } from "./stage.mjs";

const setStage = shareStage();
const pager = (page, name) => page.getByRole("group", { name });

test("a message is edited by keyboard, and both versions stay reachable in every tab and after a reload", async (t) => {
  const { page, ask, model, openTab } = await setStage(t);
  await ask("Boots?", "Three pairs");
  await ask("In red?", "One pair");
  const tab = await openTab();
  const [edit, field] = [
    button(page, "Edit message").first(),
    page.getByRole("textbox", { name: "Edit message" }),
  ];

  await edit.press("Enter");
  await field.press("Escape");
  assert.ok(await isFocused(edit));
  await edit.press("Enter");
  assert.equal(await field.inputValue(), "Boots?");
  await assertAccessible(page);
  model.reply({ text: "One tent" });
  await field.fill("Tents?");
  await field.press("Enter");
  assert.deepEqual(textsOf(await answered(tab, "One tent")), ["Tents?", "One tent"]);

  await page.reload();
  await pager(page, "Version 2 of 2").waitFor();
  await assertAccessible(page);
  await button(page, "Previous version").press("Enter");
  for (const each of [page, tab]) {
    await pager(each, "Version 1 of 2").waitFor();
    await each.getByRole("log").getByText("One pair").waitFor();
    assert.equal(await each.getByText("One tent").count(), 0);
  }
  await until(() => isFocused(button(page, "Previous version")));
});

test("an answer is regenerated, and the earlier one is a step away", async (t) => {
  const { page, ask, model } = await setStage(t);
  await ask("Boots?", "Three pairs");
  model.reply({ text: "Four pairs" });
  await button(page, "Answer again").click();
  await pager(page, "Answer 2 of 2").waitFor();
  await answered(page, "Four pairs");
  await button(page, "Previous answer").click();
  await answered(page, "Three pairs");
  await ask("In red?", "One pair");
  assert.equal(model.requests.at(-1).turns[1].text, "Three pairs");
});

test("a thumb and its comment are kept, show in every tab, and can be taken back", async (t) => {
  const { page, ask, openTab } = await setStage(t);
  await ask("Boots?", "Three pairs");
  const tab = await openTab();
  const pressed = (each) => each.getByRole("button", { name: "Bad answer", pressed: true });
  const feedback = (state) => state.messages[state.timeline[1].id].feedback;
  await button(page, "Bad answer").click();
  await pressed(tab).waitFor();
  await page.getByRole("textbox", { name: "What went wrong?" }).fill("There are four");
  await assertAccessible(page);
  await button(page, "Send feedback").click();
  await stateWhen(tab, (state) => feedback(state)?.comment === "There are four");
  await page.reload();
  await pressed(page).click();
  await stateWhen(tab, (state) => !feedback(state));
});
