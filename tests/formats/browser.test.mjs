// A page opens what earlier releases left in IndexedDB, Web Storage and OPFS.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { localPages } from "../local/page.mjs";
import { answered, composer, stateWhen, textsOf } from "../sdk/stage.mjs";
import { launchChromium, openPage } from "../support/browser.mjs";
import { DRAFT, FIRST_FILES, PEOPLE, startChatSite, withModel } from "./browser-use.mjs";
import { assertKept, readJsonSample, readSample, releases } from "./samples.mjs";

const browser = await launchChromium();
after(() => browser.close());
const openLocalPage = localPages();

async function restoreFiles(files) {
  for (const [path, base64] of Object.entries(files)) {
    let folder = await navigator.storage.getDirectory();
    for (const name of path.split("/").slice(0, -1))
      folder = await folder.getDirectoryHandle(name, { create: true });
    const stream = await (
      await folder.getFileHandle(path.split("/").at(-1), { create: true })
    ).createWritable();
    await stream.write(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
    await stream.close();
  }
}

for (const release of releases) {
  for (const person of PEOPLE) {
    test(`a ${person}'s transcript, local output, outbox and draft from ${release} are whole`, async (t) => {
      const { site, proxy, hosts } = await startChatSite(t, person);
      const json = String(readSample(release, `${person}.json`)).replace(
        /(SITE|RELAY)_HOST/g,
        (name) => hosts[name],
      );
      const sample = JSON.parse(json);
      const page = await openPage(t, browser, { storageState: sample.storageState });
      await page.goto(`${site.origin}/blank`);
      await page.evaluate((items) => void Object.assign(sessionStorage, items), sample.sessionStorage);
      proxy.fault = "down";
      await page.goto(site.origin);
      assertKept(
        await stateWhen(page, (state) => state.timeline.length && state.outbox.length),
        sample.state,
      );
      assert.equal(await composer(page).inputValue(), DRAFT);
      assert.deepEqual(Object.values(sample.state.toolCalls)[0].result.output, { pin: "never sent" });
      // This relay is new, so it knows only the host's tokens.
      if (person === "guest") return;
      proxy.fault = undefined;
      assert.deepEqual(textsOf(await answered(page, "OK")), ["Sent while offline", "OK"]);
    });
  }

  test(`the search index and the undo history of ${release} are whole`, async (t) => {
    const { files, undo, found } = readJsonSample(release, "opfs.json");
    const tab = await withModel(t, await openLocalPage(t));
    await tab.page.evaluate(restoreFiles, files);
    const { passages, index } = await tab.task("search", { query: "pet food" });
    assertKept(passages, found);
    assert.deepEqual([index.passages, index.embedded], [3, 0]);
    for (const id of undo.toReversed()) assert.equal((await tab.undo(id)).code, undefined);
    const paths = (await tab.tree()).filter((path) => !path.endsWith("/"));
    assert.deepEqual(paths, Object.keys(FIRST_FILES).sort());
    for (const path of paths) assert.equal(await tab.text(path), FIRST_FILES[path]);
  });
}
