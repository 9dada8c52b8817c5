import assert from "node:assert/strict";
import { test } from "node:test";
import { dist, startSite } from "../support/browser.mjs";
import { firefoxProgram, launchFirefox } from "../support/firefox.mjs";
import { setUpPage } from "./page.mjs";

test("Firefox replaces, moves, searches and undoes", {
  skip: !firefoxProgram && "Firefox is not installed",
}, async (t) => {
  const cdn = await startSite(t, { folder: dist });
  const site = await startSite(t, { pages: { "/": "<!doctype html>" } });
  const page = await (await launchFirefox(t)).newPage();
  await page.goto(site.origin);
  await page.evaluate(setUpPage, cdn.origin);
  const found = await page.evaluate(async () => {
    const grep = async () => (await files.grep({ query: "TODO" })).matches;
    const { version } = await call("opfs.write_text", { path: "d/a", text: "TODO one" });
    const replaced = await call("opfs.write_text", { path: "d/a", text: "TODO two", version });
    const moved = await call("opfs.move", { from: "d", to: "e" });
    const changed = await grep();
    await files.undo(moved.undo);
    await files.undo(replaced.undo);
    return [...changed, ...(await grep())];
  });
  assert.deepEqual(found, [
    { path: "/e/a", line: 1, text: "TODO two" },
    { path: "/d/a", line: 1, text: "TODO one" },
  ]);
});
