// The widget outlet: a renderer's life, and what happens when it or its props are bad.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

const widget = (id, name, props, status = "ready", version = "1") => ({
  id,
  widget: name,
  version,
  status,
  props,
});

/** Runs in the page. */
function configure(debug) {
  window.steps = [];
  const schema = { type: "object", properties: { title: { type: "string" } }, required: ["title"] };
  window.define = (name, more) => ChatOverlay.defineWidget(name, { version: "1", schema, ...more });
  const card = define("card", {
    actions: { buy: {} },
    render(el, context) {
      const buy = el.appendChild(document.createElement("button"));
      const update = (context) => {
        window.context = context;
        buy.textContent = `${context.props.title} (${context.calls.length})`;
        buy.onclick = () => context.act("buy", {}).catch(() => {});
      };
      steps.push("render");
      update(context);
      return { update, destroy: () => steps.push("destroy") };
    },
  });
  const fail = () => {
    throw new Error("secret stack");
  };
  const widgets = [
    card,
    define("throws", { render: fail }),
    define("rejects", { render: async () => fail() }),
    define("strict", { render: (el, { props }) => el.append(props.title.toUpperCase()) }),
    define("custom", {
      render: fail,
      loading: (el) => el.append("Fetching"),
      error: (el, { error }) => el.append(`Sorry: ${error.code}`),
    }),
  ];
  return { widgets, debug };
}

const faulty = [
  ["Widget", widget("w1", "throws", { title: "a" })],
  ["Widget", widget("w2", "rejects", { title: "a" })],
  ["Widget", widget("w3", "card", {}, "error")],
  ["Widget", widget("w4", "card", { title: 5 })],
  ["Widget", widget("w5", "nobody.knows", { title: "a" })],
  ["Widget", widget("w6", "card", { title: "a" }, "ready", "9")],
  ["Widget", widget("w7", "card", { title: "Fine" })],
  message("a", "Still here"),
];

test("a widget keeps its DOM as it fills in, acts only when ready, and is destroyed on removal", async (t) => {
  const { page, log, emit, command } = await openStage(t, browser, { configure });
  await emit("widget.upsert", widget("w", "card", { title: "Bo" }, "streaming"));
  const buy = await log.getByText("Bo (0)").elementHandle();
  const box = await buy.boundingBox();
  await page.mouse.click(box.x + 5, box.y + 5);
  assert.equal(await page.evaluate(() => context.act("buy").catch(({ code }) => code)), "WIDGET_NOT_READY");
  assert.equal(await page.evaluate(() => relay.commands.some(({ name }) => name === "widget.action")), false);

  await emit("widget.patch", { id: "w", patch: [{ op: "append", path: "/title", value: "ot" }] });
  await emit("widget.complete", { id: "w", status: "ready" });
  await log.getByText("Boot (0)").click();
  const { id, payload } = await command("widget.action");
  assert.deepEqual([payload.widgetId, payload.action], ["w", "buy"]);

  await emit("tool.request", {
    id,
    tool: "cart.add",
    purpose: "action",
    widgetId: "w",
    action: "buy",
    args: {},
  });
  await log.getByText("Boot (1)").waitFor();
  assert.equal(await log.textContent(), "Boot (1)", "an action is not a row of tool activity");

  await emit("widget.complete", { id: "w", status: "removed" });
  await buy.waitForElementState("hidden");
  assert.deepEqual(await page.evaluate(() => steps), ["render", "destroy"]);
});

test("only a faulty card falls back, visibly, and the host hears of it", async (t) => {
  const { page, log } = await openStage(t, browser, { configure, entities: faulty });
  await log.getByText("This content could not be shown.").nth(5).waitFor();
  await log.getByText("Fine (0)").waitFor();
  await log.getByText("Still here").waitFor();
  assert.doesNotMatch(await log.textContent(), /secret|nobody/);
  const errors = await page.evaluate(() => overlay.getState().errors.map(({ message }) => message));
  for (const cause of [/"throws".*secret stack/, /"rejects".*secret stack/, /nobody\.knows/, /title/]) {
    assert.ok(
      errors.some((text) => cause.test(text)),
      `${cause} in ${errors}`,
    );
  }
  assert.equal(errors.filter((text) => text.includes('"throws"')).length, 1);
});

test("under debug a faulty card names its cause", async (t) => {
  const { log } = await openStage(t, browser, { configure, argument: true, entities: faulty });
  await log.locator("[part~=diagnostic]").nth(5).waitFor();
  assert.match(await log.textContent(), /throws@1RENDER_FAILED.*secret stack.*nobody\.knows@1/s);
});

test("a widget renders once its definition is registered", async (t) => {
  const entities = [["Widget", widget("w", "late", { title: "Arrived" })]];
  const { page, log } = await openStage(t, browser, { configure, entities });
  await log.getByText("could not be shown").waitFor();
  await page.evaluate(() => {
    overlay.registerWidget(define("late", { render: (el, { props }) => el.append(props.title) }));
  });
  await log.getByText("Arrived").waitFor();
});

test("loading and error renderers stand in, and partial props may trip a renderer", async (t) => {
  const { log, emit } = await openStage(t, browser, { configure });
  await emit("widget.upsert", widget("c", "custom", {}, "streaming"));
  await emit("widget.upsert", widget("s", "strict", { other: 1 }, "streaming"));
  await log.getByText("Fetching").waitFor();
  await log.locator("[part~=placeholder]").waitFor();

  await emit("widget.upsert", widget("c", "custom", { title: "a" }));
  await emit("widget.upsert", widget("s", "strict", { title: "whole" }));
  await log.getByText("Sorry: RENDER_FAILED").waitFor();
  await log.getByText("WHOLE").waitFor();
});

test("renderers get the same URL policy as text", async (t) => {
  const entities = [["Widget", widget("w", "card", { title: "a" })]];
  const { page, log, site } = await openStage(t, browser, { configure, entities });
  await log.getByText("a (0)").waitFor();
  const urls = [
    "/a.png",
    "https://other.example/a.png",
    " javascript:void(0)",
    "data:image/png;base64,AA",
    "",
  ];
  const verdicts = await page.evaluate(
    (urls) => urls.map((url) => [context.imageUrl(url), context.linkUrl(url)]),
    urls,
  );
  const [own, refused] = [`${site.origin}/a.png`, [undefined, undefined]];
  assert.deepEqual(verdicts, [[own, own], [undefined, urls[1]], refused, refused, refused]);
});

test("a renderer may destroy the overlay", async (t) => {
  const { page, emit } = await openStage(t, browser, { configure });
  await page.evaluate(() => {
    const render = () => {
      overlay.destroy();
      return { destroy: () => steps.push("destroy") };
    };
    overlay.registerWidget(define("last", { render }));
  });
  await emit("widget.upsert", widget("w", "last", { title: "a" }));
  await page.waitForFunction(() => steps.includes("destroy"));
  assert.equal(await page.getByRole("log").count(), 0);
});
