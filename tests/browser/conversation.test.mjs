import assert from "node:assert/strict";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { answered, composer, send, shareBrowser, shows, stateOf, stateWhen, textsOf } from "../sdk/stage.mjs";
import { say } from "../support/browser.mjs";
import { until } from "../support/until.mjs";

const stage = shareBrowser({ ignoreDefaultArgs: ["--disable-back-forward-cache"] });

test("an answer streams into the view, and a reload and a second tab carry on with it", async (t) => {
  const { page, newTab, model } = await stage(t);
  const reply = model.reply({ text: ["Boots ", "are ", "**great**."], holdAfter: 2 });
  await say(page, "Tell me about boots");
  await page.getByRole("log").getByText("Boots are").waitFor();
  await page.reload();
  await page.getByRole("log").getByText("Boots are").waitFor();
  const second = await newTab();
  await shows(second, "Boots are ");
  reply.release();
  const [one, two] = await Promise.all([page, second].map((tab) => answered(tab, "Boots are **great**.")));
  assert.deepEqual(one.messages, two.messages);
  assert.deepEqual(textsOf(one), ["Tell me about boots", "Boots are **great**."]);
  await page.getByRole("log").locator("strong", { hasText: "great" }).waitFor();
  assert.deepEqual([one.errors, page.problems], [[], []]);
});

test("half a surrogate pair in a message, its context or a tool's output is repaired", async (t) => {
  const configure = () => ({
    context: { page: () => ({ "title\ud83d": "cut \ud83d" }) },
    tools: [{ name: "cut", readOnly: true, run: () => "half \udc00" }],
  });
  const { page, model } = await stage(t, { configure });
  model.reply({ calls: [{ name: "cut", arguments: {} }] });
  await page.evaluate(() => overlay.send("thread \ud83e"));
  const state = await answered(page, "OK");
  assert.equal(textsOf(state)[0], "thread \ufffd");
  assert.equal(Object.values(state.toolCalls)[0].result.output, "half \ufffd");
  assert.match(JSON.stringify(model.requests[0]), /cut \ufffd/);
});

test("a tab that reloads at each step of a turn ends the same as one that stayed", async (t) => {
  const configure = () => ({
    tools: [{ name: "stock", readOnly: true, run: () => ({ left: 3 }) }],
    widgets: [ChatOverlay.defineWidget("note", { schema: { type: "object" }, render() {} })],
  });
  const { page, newTab, model } = await stage(t, { configure });
  const steps = [
    { text: ["Let me ", "look."], calls: [{ name: "stock", arguments: {} }], holdAfter: 1 },
    {
      calls: [{ name: "show_note", arguments: ['{"title":"Bo', 'ots","sizes":[41,', "42]}"] }],
      holdAfter: 2,
    },
    { text: ["Three ", "left."], holdAfter: 1 },
  ].map((step) => model.reply(step));
  await send(page, "Any boots?");
  await shows(page, "Let me ");
  const restless = await newTab();
  const conversation = ({ timeline, messages, widgets, toolCalls }) =>
    JSON.stringify({ timeline, messages, widgets, toolCalls });
  for (const step of steps) {
    await step.held;
    await restless.reload();
    await stateWhen(restless, (state) => state.hydrated);
    await until(async () => conversation(await stateOf(restless)) === conversation(await stateOf(page)));
    step.release();
  }
  const stayed = await answered(page, "Three left.");
  assert.equal(conversation(await answered(restless, "Three left.")), conversation(stayed));
  assert.deepEqual(Object.values(stayed.widgets)[0].props, { title: "Boots", sizes: [41, 42] });
});

test("Stop works after a reload and from another tab, and a late one spares the next run", async (t) => {
  const { page, newTab, model } = await stage(t);
  const first = model.reply({ text: ["Long ", "answer"], holdAfter: 1 });
  await send(page, "one");
  const { runId } = await shows(page, "Long ");
  await page.reload();
  await stateWhen(page, (state) => state.hydrated && state.status === "streaming");
  const second = await newTab();
  await shows(second, "Long ");
  await second.evaluate(() => overlay.stop());
  const stopped = await answered(page, "Long ");
  assert.equal(stopped.messages[stopped.timeline.at(-1).id].status, "stopped");
  assert.equal(await first.closed, true);

  const next = model.reply({ text: ["Next ", "answer"], holdAfter: 1 });
  await send(page, "two");
  await shows(page, "Next ");
  await second.evaluate((runId) => overlay.command("chat.stop", { runId }), runId);
  next.release();
  await answered(page, "Next answer");
});

test("what a client saw survives a killed relay, and an empty database resets it", async (t) => {
  const { page, model, relay } = await stage(t);
  model.reply({ text: ["Seen ", "never"], holdAfter: 1 });
  await say(page, "hello");
  await shows(page, "Seen ");
  await relay.kill();
  await stateWhen(page, (state) => state.connection === "reconnecting");
  await relay.start();
  assert.deepEqual(textsOf(await stateWhen(page, (state) => state.status === "error")), ["hello", "Seen "]);
  await page.getByRole("button", { name: /Retry/ }).click();
  await answered(page, "OK");

  await relay.kill();
  for (const file of await readdir(relay.folder))
    if (file.includes(".db")) await rm(join(relay.folder, file));
  await relay.start();
  await stateWhen(page, (state) => state.connection === "connected" && state.timeline.length === 0);
  await say(page, "anew");
  assert.deepEqual(textsOf(await answered(page, "OK")), ["anew", "OK"]);
});

test("following a link and going back keeps the conversation, the draft and the open panel", async (t) => {
  const { page, model } = await stage(t);
  const reply = model.reply({ text: ["First ", "half"], holdAfter: 1 });
  await say(page, "hello");
  await shows(page, "First ");
  await composer(page).fill("unfinished thought");
  const devtools = await page.context().newCDPSession(page);
  // Playwright loses track of a page that comes back from the cache, so this talks to the browser itself.
  const evaluate = (expression) =>
    devtools.send("Runtime.evaluate", { expression, returnByValue: true }).then(
      ({ result }) => result.value,
      () => {},
    );
  await evaluate("window.wasHere = true");
  await page.getByRole("link", { name: "Other page" }).click();
  await page.getByRole("log").getByText("First").waitFor();
  assert.equal(await composer(page).inputValue(), "unfinished thought");
  reply.release();
  await answered(page, "First half");
  await evaluate("history.back()");
  await until(() =>
    evaluate(
      "location.pathname === '/' && Object.values(overlay.getState().messages)[1]?.content === 'First half'",
    ),
  );
  const root = "document.querySelector('chat-overlay-root').shadowRoot";
  assert.deepEqual(
    await evaluate(`[window.wasHere, overlay.getState().open, ${root}.querySelector("textarea").value]`),
    [true, true, "unfinished thought"],
  );
});

test("any call is legal inside a subscriber or a renderer, and a subscriber may throw", async (t) => {
  const configure = () => ({
    widgets: [
      ChatOverlay.defineWidget("bomb", {
        schema: { type: "object" },
        render(_, { overlay, status }) {
          if (status !== "ready") return;
          window.seenByRenderer = overlay.getState().timeline.length;
          overlay.send("from a renderer");
          overlay.destroy();
        },
      }),
    ],
  });
  const { page, model, proxy } = await stage(t, { configure });
  model.reply({ text: "first" });
  model.reply({ calls: [{ name: "show_bomb", arguments: {} }] });
  await page.evaluate(() => {
    overlay.subscribe(() => {
      throw new Error("a careless subscriber");
    });
    const stop = overlay.subscribe(({ timeline, status }) => {
      if (timeline.length < 2 || status !== "idle") return;
      stop();
      overlay.send(`after ${overlay.getState().timeline.length}`);
    });
  });
  await say(page, "go");
  await page.waitForFunction(() => window.seenByRenderer);
  assert.deepEqual(textsOf(await stateOf(page)).slice(0, 3), ["go", "first", "after 2"]);
  await until(() => proxy.openSockets() === 0);
  assert.equal(await page.locator("chat-overlay-root").count(), 0);
  assert.deepEqual(page.problems, []);
});
