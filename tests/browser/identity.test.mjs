import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answered,
  composer,
  hostToken,
  send,
  shareBrowser,
  shows,
  stateOf,
  stateWhen,
  textsOf,
} from "../sdk/stage.mjs";
import { say } from "../support/browser.mjs";

const stage = shareBrowser();
const configure = () => ({
  async token() {
    if (localStorage.jwt === "broken") throw new Error("the session has ended");
    return localStorage.jwt;
  },
});
const signIn = (page, jwt) => page.evaluate((jwt) => localStorage.setItem("jwt", jwt), jwt);

/** All that the overlay has stored, as text. */
const storedIn = (page) =>
  page.evaluate(async () => {
    const answer = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const database = await answer(indexedDB.open("chat-overlay"));
    const records = await answer(database.transaction("records").objectStore("records").getAll());
    return JSON.stringify([records, { ...localStorage }, { ...sessionStorage }]);
  });

/** All that the relay holds for a user, as text. */
const conversationsOf = async (relay, user) => {
  const get = async (path) =>
    (await fetch(relay.url + path, { headers: { authorization: `Bearer ${hostToken(user)}` } })).json();
  const { sessions } = await get("/sessions");
  return JSON.stringify(await Promise.all(sessions.map(({ id }) => get(`/sessions/${id}`))));
};

test("an expired token is replaced, and a token function that fails signs out but keeps the draft", async (t) => {
  const { page, proxy } = await stage(t, { configure });
  await signIn(page, hostToken("ada"));
  await say(page, "one");
  await answered(page, "OK");
  await composer(page).fill("half a thought");

  await signIn(page, hostToken("ada", -3600));
  proxy.dropSockets();
  await stateWhen(page, (state) => state.connection === "signed-out");
  await signIn(page, "broken");
  assert.equal(await page.evaluate(() => overlay.hydrate().catch(({ code }) => code)), "TOKEN_FAILED");
  assert.equal(await composer(page).inputValue(), "half a thought");

  await signIn(page, hostToken("ada"));
  await send(page, "two");
  await stateWhen(page, (state) => textsOf(state).join() === "one,OK,two,OK");
});

test("a token that runs out on an open socket is renewed without the user noticing", async (t) => {
  const { page, proxy } = await stage(t, { configure: () => ({ token: () => window.nextToken() }) });
  let calls = 0;
  await page.exposeFunction("nextToken", () => hostToken("ada", calls++ ? 3600 : 3));
  await page.evaluate(() => overlay.hydrate());
  await stateWhen(page, (state) => calls > 1 && state.connection === "connected");
  await send(page, "still here");
  assert.deepEqual((await answered(page, "OK")).errors, []);
  assert.ok(proxy.upgrades > 0);
});

for (const how of ["reset", "reload"]) {
  test(`a change of user, by ${how}, clears transcript, draft and outbox in every tab`, async (t) => {
    const { page, newTab, model, proxy } = await stage(t, { configure });
    await signIn(page, hostToken("ada"));
    model.reply({ text: ["private answer", "!"], holdAfter: 1 });
    await say(page, "private question");
    await shows(page, "private answer");
    const second = await newTab();
    await second.getByRole("button", { name: "Open chat" }).click();
    await shows(second, "private answer");
    await composer(second).fill("private draft");
    proxy.fault = "down";
    await say(page, "private queued");
    await stateWhen(second, (state) => state.outbox.length);

    await signIn(page, hostToken("bob"));
    await (how === "reset" ? page.evaluate(() => overlay.reset()) : page.reload());
    await stateWhen(second, (state) => !state.timeline.length && !state.outbox.length);
    await second.waitForFunction(
      () => !document.querySelector("chat-overlay-root").shadowRoot.querySelector("textarea").value,
    );
    proxy.fault = undefined;
    await say(page, "hello");
    assert.deepEqual(textsOf(await answered(page, "OK")), ["hello", "OK"]);
    for (const tab of [page, second]) assert.doesNotMatch(await storedIn(tab), /private/);
    assert.doesNotMatch(JSON.stringify(proxy.commands), /private queued/);
  });
}

test("a guest who signs in keeps the conversation, and the next guest does not get it", async (t) => {
  const { page } = await stage(t, { configure });
  await say(page, "as a guest");
  await answered(page, "OK");
  await composer(page).fill("draft");
  await signIn(page, hostToken("ada"));
  await page.reload();
  assert.deepEqual(textsOf(await answered(page, "OK")), ["as a guest", "OK"]);
  assert.equal(await composer(page).inputValue(), "draft");
  await say(page, "as a user");
  await stateWhen(page, (state) => textsOf(state).length === 4);

  await page.evaluate(() => localStorage.removeItem("jwt"));
  await page.reload();
  assert.deepEqual(textsOf(await stateWhen(page, (state) => state.hydrated)), []);
  await signIn(page, hostToken("ada"));
  await page.evaluate(() => overlay.hydrate());
  await shows(page, "as a user");
});

test("tabs that start together become one visitor, and a guest's reset starts afresh in both", async (t) => {
  const { page, newTab, proxy } = await stage(t);
  const tabs = [page, await newTab()];
  await Promise.all(tabs.map((tab) => tab.evaluate(() => overlay.hydrate())));
  await send(page, "shared");
  await answered(tabs[1], "OK");
  const before = (await stateOf(page)).sessionId;
  await page.evaluate(() => overlay.reset());
  await stateWhen(tabs[1], (state) => state.hydrated && state.sessionId !== before);
  await send(tabs[1], "afresh");
  assert.deepEqual(textsOf(await answered(page, "OK")), ["afresh", "OK"]);
  assert.equal(proxy.commands.filter(({ name }) => name === "chat.submit").length, 2);
});

test("a user change that the page does not announce sends nothing in the last user's name", async (t) => {
  const { page, relay } = await stage(t, { configure });
  await signIn(page, hostToken("ada"));
  await say(page, "from ada");
  await answered(page, "OK");

  await signIn(page, hostToken("bob"));
  await page.evaluate(() => {
    overlay.setContext({ customer: "bob" });
    return overlay.send("from bob");
  });
  await stateWhen(page, (state) => textsOf(state).join() === "from bob,OK");
  assert.doesNotMatch(await conversationsOf(relay, "ada"), /bob/);
  assert.match(await conversationsOf(relay, "bob"), /"customer":"bob"/);

  await signIn(page, hostToken("ada"));
  await page.evaluate(() => [overlay.close(), overlay.open()]);
  await stateWhen(page, (state) => textsOf(state).join() === "from ada,OK");
});

async function afterAda(t, options) {
  const set = await stage(t, { configure, ...options });
  await signIn(set.page, hostToken("ada"));
  await say(set.page, "from ada");
  await answered(set.page, "OK");
  return set;
}

test("while the token function fails nothing is sent or shown, and the next user cannot read what was written meanwhile", async (t) => {
  const { page, relay } = await afterAda(t);
  await page.evaluate(() => overlay.listConversations());
  await signIn(page, "broken");
  await composer(page).fill("a secret");
  await composer(page).press("Enter");
  const state = await stateWhen(page, (state) => state.connection === "signed-out");
  assert.deepEqual([state.timeline, state.conversations, state.outbox[0].status], [[], [], "waiting"]);
  assert.match(state.errors[0].message, /`token` function failed: the session has ended/);

  await signIn(page, hostToken("bob"));
  await page.getByText("Not sent.").waitFor();
  assert.deepEqual((await stateWhen(page, (state) => state.hydrated)).outbox, []);
  assert.equal(await composer(page).inputValue(), "");
  assert.doesNotMatch(await storedIn(page), /secret/);
  for (const user of ["ada", "bob"]) assert.doesNotMatch(await conversationsOf(relay, user), /secret/);
});

test("an edit that could be either user's is erased too, and the panel says so", async (t) => {
  const { page } = await afterAda(t);
  await page.getByText("from ada", { exact: true }).hover();
  await page.getByRole("button", { name: "Edit message" }).click();
  await page.getByRole("textbox", { name: "Edit message" }).fill("a secret");
  await signIn(page, "broken");
  await page.keyboard.press("Enter");
  await stateWhen(page, (state) => state.connection === "signed-out" && state.outbox.length === 1);
  await signIn(page, hostToken("bob"));
  await page.getByText("Not sent.").waitFor();
  assert.doesNotMatch(await storedIn(page), /secret/);
});

test("offline, where the token function fails, the conversation stays and a message goes afterwards", async (t) => {
  const { page } = await afterAda(t);
  await page.context().setOffline(true);
  await signIn(page, "broken");
  await say(page, "later");
  const state = await stateWhen(page, (state) => state.outbox[0]?.status === "waiting");
  assert.deepEqual([state.connection, textsOf(state)], ["reconnecting", ["from ada", "OK"]]);
  await signIn(page, hostToken("ada"));
  await page.context().setOffline(false);
  await stateWhen(page, (state) => textsOf(state).join() === "from ada,OK,later,OK");
});

test("a message written offline is delivered by another tab once its own has closed", async (t) => {
  const { page, newTab } = await afterAda(t);
  const second = await newTab();
  await second.evaluate(() => overlay.hydrate());
  await page.context().setOffline(true);
  await signIn(page, "broken");
  await say(page, "later");
  await stateWhen(second, (state) => state.outbox[0]?.status === "waiting");
  await page.close();
  await signIn(second, hostToken("ada"));
  await second.context().setOffline(false);
  await stateWhen(second, (state) => textsOf(state).join() === "from ada,OK,later,OK");
});

test("a sign-out button that does not call reset still clears the conversation and the draft", async (t) => {
  const { page } = await afterAda(t);
  await composer(page).fill("from ada too");
  await page.getByRole("link").evaluate((link) => {
    link.onclick = () => !!localStorage.removeItem("jwt");
  });
  await page.getByRole("link").click();
  await stateWhen(page, (state) => state.hydrated && !state.timeline.length);
  assert.doesNotMatch(await storedIn(page), /from ada/);
});

test("the list and the files are never the last user's, even with a fixed session", async (t) => {
  const fixed = () => ({ token: () => localStorage.jwt, session: { id: "fixed" } });
  const { page } = await afterAda(t, { configure: fixed });
  for (const [user, reloads] of [
    ["bob", false],
    ["eve", true],
  ]) {
    await page.evaluate(() => overlay.attach(new File(["x"], "private.txt")));
    await signIn(page, hostToken(user));
    if (reloads) await page.reload();
    const listed = await page.evaluate(() => overlay.listConversations().catch(() => []));
    assert.deepEqual([listed, (await stateWhen(page, (state) => state.hydrated)).attachments], [[], []]);
  }
});

test("a page that mounts again with a token, or with another, writes as that user", async (t) => {
  const { page, relay, proxy } = await stage(t);
  await say(page, "as a guest");
  await answered(page, "OK");
  for (const user of ["ada", "bob"]) {
    await page.evaluate((config) => ChatOverlay.mount(config).send(`from ${config.user}`), {
      relay: proxy.url,
      token: hostToken(user),
      user,
    });
    assert.deepEqual(
      [...new Set((await conversationsOf(relay, user)).match(/from (ada|bob)/g))],
      [`from ${user}`],
    );
  }
  assert.equal(await page.locator("chat-overlay-root").count(), 1);
});
