import assert from "node:assert/strict";
import { test } from "node:test";
import { answered, send, shareBrowser, stateOf, stateWhen } from "../sdk/stage.mjs";
import { say } from "../support/browser.mjs";
import { until } from "../support/until.mjs";

const stage = shareBrowser();

/** Each tool notes its starts in `localStorage`, which outlives the page. */
const configure = () => {
  const tool = (name, options, work) =>
    ChatOverlay.defineTool(name, {
      ...options,
      run(args, context) {
        localStorage.starts = `${localStorage.starts ?? ""}${name}@${location.pathname} `;
        return work(args, context);
      },
    });
  const gate = (_, { signal, progress }) =>
    new Promise((resolve) => {
      progress({ message: "working" });
      window.finish = resolve;
      signal.onabort = () => localStorage.setItem("aborted", signal.reason.code);
    });
  return {
    context: { page: () => location.pathname },
    tools: [
      tool("pay", { approval: "never" }, gate),
      tool("look", { readOnly: true }, gate),
      tool("slow", { readOnly: true, timeoutMs: 100 }, gate),
      tool("order", {}, () => "ordered"),
      tool("go", { approval: "never" }, () => {
        location.href = "/other";
        return "went";
      }),
      tool("diary", { readOnly: true, visibility: "local_only" }, ({ fail }, { annotate, progress }) => {
        annotate({ note: "secret meta" });
        progress({ message: "secret progress" });
        if (fail) throw Object.assign(new Error("secret message"), { code: "secret code" });
        return "secret output";
      }),
    ],
    widgets: [
      ChatOverlay.defineWidget("card", {
        schema: { type: "object" },
        actions: { add: { command: "cart.add" } },
        render(el, { act }) {
          const button = Object.assign(document.createElement("button"), { textContent: "Add" });
          button.onclick = () => act("add", { sku: "boot" }).then((output) => window.outputs.push(output));
          window.outputs ??= [];
          el.replaceChildren(button);
        },
      }),
    ],
    actions: {
      "cart.add": ChatOverlay.defineAction({
        run() {
          localStorage.starts = `${localStorage.starts ?? ""}cart.add `;
          return { price: localStorage.price };
        },
      }),
    },
  };
};

async function ask(t, name, args = {}) {
  const set = await stage(t, { configure });
  set.model.reply({ calls: [{ name, arguments: args }] });
  await say(set.page, `please ${name}`);
  return set;
}

const starts = (page) => page.evaluate(() => (localStorage.starts ?? "").trim());
const running = (page) => page.waitForFunction(() => window.finish);
const resultIn = async (page) => Object.values((await answered(page, "OK")).toolCalls).at(-1).result;

test("a call that is delivered again by a reconnect runs once, and shows its progress and timing", async (t) => {
  const { page, proxy } = await ask(t, "pay");
  await stateWhen(page, (state) => Object.values(state.toolCalls)[0]?.progress?.message === "working");
  proxy.dropSockets();
  await until(() => proxy.upgrades === 2);
  await page.evaluate(() => overlay.hydrate().then(() => window.finish("paid")));
  const result = await resultIn(page);
  assert.deepEqual(
    [result.output, typeof result.meta.durationMs, await starts(page)],
    ["paid", "number", "pay@/"],
  );
});

test("a reload during a tool that is unsafe to repeat gives an unknown outcome, not a second start", async (t) => {
  const { page } = await ask(t, "pay");
  await running(page);
  await page.reload();
  assert.deepEqual([(await resultIn(page)).error.code, await starts(page)], ["OUTCOME_UNKNOWN", "pay@/"]);
});

test("a reload during a read-only tool runs it again", async (t) => {
  const { page } = await ask(t, "look");
  await running(page);
  await page.reload();
  await running(page);
  await page.evaluate(() => window.finish("seen"));
  assert.deepEqual([(await resultIn(page)).output, await starts(page)], ["seen", "look@/ look@/"]);
});

test("a result that was stored but not delivered is sent by the next page", async (t) => {
  const { page, proxy } = await ask(t, "pay");
  await running(page);
  proxy.fault = "down";
  const attempt = page.waitForEvent("requestfailed");
  await page.evaluate(() => window.finish("paid"));
  await attempt;
  await page.reload();
  proxy.fault = undefined;
  assert.deepEqual([(await resultIn(page)).output, await starts(page)], ["paid", "pay@/"]);
});

test("a call that never reached the page starts after the reload", async (t) => {
  const { page, model, proxy } = await stage(t, { configure });
  const reply = model.reply({ text: "wait", calls: [{ name: "pay", arguments: {} }], holdAfter: 1 });
  await say(page, "pay");
  await reply.held;
  proxy.freeze();
  reply.release();
  await page.reload();
  await running(page);
  await page.evaluate(() => window.finish("paid"));
  assert.deepEqual([(await resultIn(page)).output, await starts(page)], ["paid", "pay@/"]);
});

test("a tool that navigates has its result delivered, and does not run on the next page", async (t) => {
  const { page } = await ask(t, "go");
  await page.waitForURL("**/other");
  assert.deepEqual([(await resultIn(page)).output, await starts(page)], ["went", "go@/"]);
});

test("only the tab that asked runs the tool, with its own context, and a duplicate does not take it over", async (t) => {
  const { page, newTab, model } = await stage(t, { configure });
  await send(page, "hello");
  await answered(page, "OK");
  const asker = await newTab("/other");
  model.reply({ calls: [{ name: "pay", arguments: {} }] });
  await send(asker, "add this");
  await running(asker);
  const [duplicate] = await Promise.all([asker.waitForEvent("popup"), asker.evaluate(() => void open("/"))]);
  await stateWhen(duplicate, (state) => state.hydrated && state.status === "tool");
  await duplicate.evaluate(() => overlay.command("context.patch", { patch: { seen: true } }));
  await asker.evaluate(() => window.finish("paid"));
  for (const tab of [page, asker, duplicate]) {
    await stateWhen(tab, (state) => Object.values(state.toolCalls)[0]?.result?.output === "paid");
  }
  assert.equal(await starts(asker), "pay@/other");
  assert.match(JSON.stringify(model.requests[1]), /\/other/);
});

test("an approval survives a reload and a relay restart, shows in every tab, and is settled once", async (t) => {
  const { page, newTab, relay } = await ask(t, "order");
  const allow = (tab) => tab.getByRole("button", { name: "Allow" });
  await allow(page).waitFor();
  await page.reload();
  await stateWhen(page, (state) => state.hydrated);
  await relay.kill();
  await relay.start();
  const second = await newTab("/other");
  await second.getByRole("button", { name: "Open chat" }).click();
  await page.evaluate(() => overlay.hydrate());
  await allow(page).waitFor();
  assert.equal(await starts(page), "");
  await allow(second).click();
  assert.equal((await resultIn(page)).output, "ordered");
  await allow(page).waitFor({ state: "hidden" });
  assert.match(await starts(page), /^order@\S+$/);
});

test("Stop and a timeout each abort the running tool", async (t) => {
  const { page, model } = await ask(t, "pay");
  await running(page);
  await page.evaluate(() => overlay.stop());
  await page.waitForFunction(() => localStorage.aborted === "CANCELLED");
  model.reply({ calls: [{ name: "slow", arguments: {} }] });
  await send(page, "slow");
  assert.equal((await resultIn(page)).error.code, "TIMEOUT");
  assert.equal(await page.evaluate(() => localStorage.aborted), "TIMEOUT");
});

test("nothing of a local-only tool is on the wire, and its output shows again after a reload", async (t) => {
  const { page, model, proxy } = await stage(t, { configure });
  model.reply({ calls: [{}, { fail: true }].map((args) => ({ name: "diary", arguments: args })) });
  await say(page, "diary");
  const outcomes = (state) =>
    Object.values(state.toolCalls).map(({ result }) => result.output ?? result.error.message);
  assert.deepEqual(outcomes(await answered(page, "OK")), ["secret output", "secret message"]);
  await page.reload();
  assert.deepEqual(outcomes(await answered(page, "OK")), ["secret output", "secret message"]);
  assert.equal(proxy.commands.filter(({ name }) => name === "tool.result").length, 2);
  assert.doesNotMatch(JSON.stringify([proxy.commands, model.requests]), /secret/);
});

test("a double click on an old card acts once, with today's data", async (t) => {
  const { page } = await ask(t, "show_card");
  await answered(page, "OK");
  await page.reload();
  await page.evaluate(() => localStorage.setItem("price", "today's"));
  await answered(page, "OK");
  await page.getByRole("button", { name: "Add", exact: true }).dblclick();
  await page.waitForFunction(() => window.outputs.length === 2);
  assert.deepEqual(await page.evaluate(() => window.outputs), Array(2).fill({ price: "today's" }));
  const actions = Object.values((await stateOf(page)).toolCalls).filter(
    ({ purpose }) => purpose === "action",
  );
  assert.deepEqual([actions.length, await starts(page)], [1, "cart.add"]);
});
