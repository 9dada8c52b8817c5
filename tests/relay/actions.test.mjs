import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { assertRefused, calling, object, stage, string } from "./stage.mjs";

const sku = object({ sku: string });
const SKU_KEYS = 'input = { type = "object", required = ["sku"] }';
const offer = {
  name: "offer",
  actions: [
    { name: "like" },
    { name: "add", input: sku, command: "cart.add" },
    { name: "accept", command: "cart.accept", settles: true },
  ],
};
const page = { widgets: [offer], actions: [{ name: "cart.add", input: sku }, { name: "cart.accept" }] };

async function offered(t, options) {
  const staged = await stage(t, { page, ...options });
  await staged.ask("hi", calling("show_offer"));
  const widgetId = staged.stream.widgets[0].id;
  return {
    ...staged,
    act: (action, data, id) => staged.client.post("widget.action", { widgetId, action, data }, id),
  };
}

function notedActions(turn) {
  const block = /<widget_actions>.*?(\[.*\])\s*<\/widget_actions>/s.exec(turn.text);
  return block ? JSON.parse(block[1]) : [];
}

test("an action runs in the page once, starts no run, and the model hears of it on its next turn", async (t) => {
  const { client, stream, mock, act, ask, lastTurn } = await offered(t);
  for (const _ of ["sent", "resent"]) await act("add", { sku: "T1" }, "click");
  await client.command("tool.result", { id: "click", ok: true, output: { items: 1 } });
  await act("like");
  await until(() => stream.calls[1]?.result);
  const [{ purpose, tool, execution, clientId, needsApproval }] = stream.calls;
  assert.deepEqual(
    [purpose, tool, execution, clientId, needsApproval],
    ["action", "cart.add", "client", "page-1", false],
  );
  assert.deepEqual(
    [stream.events("tool.request").length, mock.requests.length, stream.run.status],
    [2, 2, "idle"],
  );

  await ask("what now?");
  assert.deepEqual(notedActions(lastTurn()), [
    {
      command: "cart.add",
      widget: "offer",
      action: "add",
      data: { sku: "T1" },
      ok: true,
      output: { items: 1 },
    },
    { command: "like", widget: "offer", action: "like", data: {}, ok: true },
  ]);
  await ask("and now?");
  assert.deepEqual(notedActions(lastTurn()), []);
});

test("an action needs a ready widget, a declared name and fitting data", async (t) => {
  const { client, stream, mock, act } = await offered(t);
  assertRefused(await client.post("widget.action", { widgetId: "none", action: "like" }), 404, "NOT_FOUND");
  assertRefused(await act("burn"), 400, "INVALID_COMMAND", /"burn"/);
  assertRefused(await act("add", { sku: 7 }), 400, "INVALID_COMMAND", /\/sku.*string/);
  assertRefused(await client.post("cart.add", {}), 400, "INVALID_COMMAND", /sku/);
  assertRefused(await act("like", { text: "x".repeat(70_000) }), 413, "TOO_LARGE");
  mock.reply({ ...calling("show_offer", ["{", "}"]), holdAfter: 1 });
  await client.submit("another");
  const { id: widgetId } = await until(() => stream.widgets[1]);
  assertRefused(
    await client.post("widget.action", { widgetId, action: "like" }),
    409,
    "CONFLICT",
    /not ready/,
  );
  assert.deepEqual((await client.snapshot()).calls, []);
});

test("a settling action is taken once, also after a crash, unless it fails", async (t) => {
  const { client, act, crash } = await offered(t);
  await act("accept", {}, "first");
  assertRefused(await act("accept"), 409, "CONFLICT");
  await client.command("tool.result", { id: "first", error: { code: "TOOL_FAILED" } });
  assert.equal((await act("accept", {}, "second")).status, 202);
  await client.command("tool.result", { id: "second", ok: true });
  await crash();
  assertRefused(await act("like"), 409, "CONFLICT", /already/);
});

test("a command that the page declared never reaches the server tool of that name", async (t) => {
  const { client, hooks, act } = await offered(t, { tools: { "cart.add": {}, like: {}, refund: {} } });
  await client.command("cart.add", { sku: "T1" });
  await act("add", { sku: "T1" });
  await act("like");
  assertRefused(await client.post("refund", {}), 400, "UNKNOWN_COMMAND");
  const { calls } = await client.snapshot();
  assert.deepEqual(
    calls.map(({ execution, result }) => result ?? execution),
    ["client", "client", { id: calls[2].id, ok: true }],
  );
  assert.deepEqual(hooks.requests, []);
});

test("a command that the profile lists runs on the server with no approval, once and with valid data", async (t) => {
  const { client, stream, hooks, act, ask, lastTurn } = await offered(t, {
    profile: 'commands = ["cart.add"]',
    tools: { "cart.add": { keys: SKU_KEYS, run: ({ args }) => ({ added: args.sku }) } },
  });
  assertRefused(await client.post("cart.add", {}), 400, "INVALID_COMMAND", /sku/);
  for (const _ of ["sent", "resent"]) await client.command("cart.add", { sku: "T1" }, "click");
  await until(() => stream.calls[0]?.result);
  await act("add", { sku: "T2" });
  await until(() => stream.calls[1]?.result);
  await ask("what now?");
  assert.deepEqual(
    notedActions(lastTurn()).map(({ output }) => output.added),
    ["T1", "T2"],
  );
  assert.equal(hooks.requests.length, 2);
});

test("Stop ends the answer but not the user's own action", async (t) => {
  const { client, mock, act } = await offered(t);
  mock.reply({ text: "…", holdAfter: 0 });
  await client.submit("more");
  await act("add", { sku: "T1" }, "click");
  await client.command("chat.stop");
  await client.command("tool.result", { id: "click", ok: true });
  assert.equal((await client.snapshot()).calls[0].result.ok, true);
});
