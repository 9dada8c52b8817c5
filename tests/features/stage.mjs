// The window, a real relay and a mock model, used as a visitor uses them.

import assert from "node:assert/strict";
import axe from "axe-core";
import { answered, shareBrowser, stateWhen } from "../sdk/stage.mjs";
import { say } from "../support/browser.mjs";

export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Returns the function that sets each test's stage. `ask` sends a message and waits for that answer. */
export function shareStage() {
  const setStage = shareBrowser();
  return async (t, options) => {
    const stage = await setStage(t, options);
    t.after(() => assert.deepEqual(stage.page.problems, []));
    return {
      ...stage,
      async ask(question, answer) {
        stage.model.reply({ text: answer });
        await say(stage.page, question);
        await answered(stage.page, answer);
      },
      async openTab() {
        const tab = await stage.newTab();
        await button(tab, "Open chat").click();
        await stateWhen(tab, (state) => state.hydrated);
        return tab;
      },
    };
  };
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const faults = await page.evaluate(async () => {
      const host = [...document.querySelectorAll("*")].find((element) => element.shadowRoot);
      const { violations } = await axe.run(host);
      return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    });
    assert.deepEqual(faults, []);
  }
}

/** Everything in the page's IndexedDB, as text. */
export function storedText(page) {
  return page.evaluate(async () => {
    const result = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const records = [];
    for (const { name } of await indexedDB.databases()) {
      const database = await result(indexedDB.open(name));
      for (const store of database.objectStoreNames)
        records.push(await result(database.transaction(store).objectStore(store).getAll()));
      database.close();
    }
    return JSON.stringify(records);
  });
}
