// People who take turns in one browser profile, and so share its OPFS.

import assert from "node:assert/strict";
import { test } from "node:test";
import { hostToken, shareBrowser } from "../sdk/stage.mjs";
import { dist, startSite } from "../support/browser.mjs";
import { modelFolder } from "../support/embedding-model.mjs";
import { until } from "../support/until.mjs";
import { localPages, setUpPage } from "./page.mjs";

const [stage, open] = [shareBrowser(), localPages()];
const folder = await modelFolder();

/** The overlay has no local tools, as on a site's sign-out page. The files are the host's and the model's work. */
async function leaveTraces(t, token) {
  const configure = () => ({
    token: () => (window.isHostDown ? Promise.reject(new Error("down")) : localStorage.token),
  });
  const { page } = await stage(t, { configure });
  const [cdn, hub] = [await startSite(t, { folder: dist }), await startSite(t, { folder })];
  const signIn = (token) =>
    page.evaluate((token) => {
      localStorage.token = token;
      return overlay.hydrate().then(() => {});
    }, token);
  const reload = () => page.reload().then(() => page.evaluate(setUpPage, cdn.origin));
  await reload();
  await signIn(token);
  const undo = await page.evaluate(async (url) => {
    const search = local.localTools({ model: { url, quantized: true } }).at(-1);
    await files.write("kept.md", "Kept");
    await files.write("diary.md", "A secret");
    await search.run({ task: "search", args: { query: "a" } }, { caller: "host" });
    return (await call("opfs.remove", { path: "diary.md" })).undo;
  }, hub.origin);
  const kinds = async () => {
    const paths = (await page.evaluate(() => opfs.tree()).catch(() => ["?"])).filter(
      (path) => !path.endsWith("/"),
    );
    return [...new Set(paths.map((path) => /v1\/(\w+)/.exec(path)?.[1] ?? path))];
  };
  assert.deepEqual(await kinds(), ["index", "models", "undo", "assistant/kept.md"]);
  const undone = () =>
    page.evaluate(
      (id) =>
        files.undo(id).then(
          () => "done",
          ({ code }) => code,
        ),
      undo,
    );
  return { page, signIn, reload, kinds, undone };
}

const cleared = ["models", "assistant/kept.md"];

test("reset() deletes the undo history and the search index, and keeps the files and the model", async (t) => {
  const { page, kinds, undone } = await leaveTraces(t, hostToken("u1"));
  await page.evaluate(() => overlay.reset());
  assert.deepEqual([await kinds(), await undone()], [cleared, "NOT_FOUND"]);
  assert.ok(await page.evaluate(async () => (await files.remove("kept.md")).undo));
});

test("reset() says so if it cannot delete them", async (t) => {
  const { page } = await leaveTraces(t, hostToken("u1"));
  const code = await page.evaluate(() => {
    FileSystemDirectoryHandle.prototype.removeEntry = () =>
      Promise.reject(new DOMException("It is open.", "NoModificationAllowedError"));
    return overlay.reset().catch(({ code }) => code);
  });
  assert.equal(code, "STORAGE_FAILED");
});

for (const when of ["on the same page", "after a page load"]) {
  test(`another user who signs in ${when} finds neither`, async (t) => {
    const { signIn, reload, kinds } = await leaveTraces(t, hostToken("u1"));
    if (when === "after a page load") await reload();
    await signIn(hostToken("u2"));
    await until(async () => `${await kinds()}` === `${cleared}`);
  });
}

test("a token that turns empty is a sign-out", async (t) => {
  const { signIn, kinds } = await leaveTraces(t, hostToken("u1"));
  await signIn("");
  await until(async () => `${await kinds()}` === `${cleared}`);
});

test("a token function that fails, and a new token for the same user, delete nothing", async (t) => {
  const { page, signIn, undone } = await leaveTraces(t, hostToken("u1"));
  const whileDown = () => {
    window.isHostDown = true;
    return overlay
      .hydrate()
      .catch(({ code }) => code)
      .finally(() => delete window.isHostDown);
  };
  assert.equal(await page.evaluate(whileDown), "TOKEN_FAILED");
  await signIn(hostToken("u1", 7200));
  assert.equal(await undone(), "done");
});

test("a guest who signs in, and then comes back, can still undo", async (t) => {
  const { signIn, reload, undone } = await leaveTraces(t, "");
  await signIn(hostToken("u1"));
  await reload();
  await signIn(hostToken("u1"));
  assert.equal(await undone(), "done");
});

/** Runs in the page. */
function followUser() {
  window.place = { user: () => window.id };
  tools.splice(0, tools.length, ...local.localTools({ ...place, write: true }));
  window.files = local.localFiles(place);
}

test("with `user`, each person has a folder, an undo history and change events of their own", async (t) => {
  // Every file is old enough to be cached, and has the same size and time as its namesake.
  const inWorker = () => Object.defineProperty(File.prototype, "lastModified", { value: 1000 });
  const { page, call, task, tree, undo } = await open(t, { inWorker });
  await page.evaluate(followUser);
  await page.evaluate(() => {
    window.heard = [];
    files.onChange(({ path }) => heard.push(path));
  });
  let last;
  for (const [number, id] of ["u1", "../u1", "guest", 0, undefined].entries()) {
    await page.evaluate((id) => void Object.assign(window, { id }), id);
    assert.deepEqual((await call("opfs.list_dir", {})).entries, []);
    if (last) assert.equal((await undo(last)).code, "NOT_FOUND");
    last = (await call("opfs.write_text", { path: "a", text: `text ${number}` })).undo;
    assert.equal((await task("grep", { query: "text" })).matches[0].text, `text ${number}`);
    await until(() => page.evaluate((count) => heard.length === count, number + 1));
  }
  const folders = ["guest/", "user-..%2Fu1/", "user-0/", "user-guest/", "user-u1/"];
  assert.deepEqual(
    (await tree()).filter((path) => path.endsWith("/")),
    folders,
  );

  await page.evaluate(async () => {
    await local.localFiles({ user: () => "u1" }).write("another's", "");
    await files.write("mine", "");
  });
  await until(() => page.evaluate(() => heard.includes("/mine")));
  assert.deepEqual(await page.evaluate(() => heard.slice(5)), ["/mine"]);
  await page.evaluate(() => void Object.assign(window, { id: Promise.resolve("u1") }));
  assert.equal((await call("opfs.list_dir", {})).code, "INVALID_CONFIG");
});

test("an explorer that outlives its user closes, and opens nothing more", async (t) => {
  const { page } = await open(t);
  await page.evaluate(followUser);
  await page.evaluate(async () => {
    window.id = "u1";
    await files.write("diary.md", "A secret");
    await local.mountExplorer("body", place);
    window.id = "u2";
  });
  await page.evaluate(() =>
    document.querySelector("chat-overlay-files").shadowRoot.querySelector("[role=treeitem]").click(),
  );
  await page.locator("chat-overlay-files").waitFor({ state: "detached" });
});
