import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { assertRefused, calling, stage } from "./stage.mjs";

const page = {
  deviceId: "laptop",
  tools: [
    { name: "read", readOnly: true },
    { name: "write", approval: "never" },
    { name: "hasty", readOnly: true, timeoutMs: 1 },
    { name: "erase" },
    { name: "shown", readOnly: true, visibility: "user_visible_only" },
    { name: "local", readOnly: true, visibility: "local_only" },
  ],
};
const SHORT_GRACE = "tool_grace_seconds = 1";

/** The first page has asked, and the model has called `names`. */
async function called(t, names, profile) {
  const staged = await stage(t, { page, profile });
  staged.mock.reply({ calls: names.map((name) => ({ name })) });
  const sent = await staged.client.submit("hi");
  await until(() => staged.stream.calls.length === names.length);
  return { ...staged, sent, ids: staged.stream.calls.map((call) => call.id) };
}

async function openTab(client, clientId, declared) {
  const tab = client.with({ clientId });
  const stream = await tab.follow();
  await tab.command("session.capabilities", { ...page, ...declared });
  return { tab, stream };
}

test("a call goes to the page that asked, with that page's tools, and its first result counts", async (t) => {
  const { client, stream, mock, told, offered } = await stage(t, { page });
  const { tab } = await openTab(client, "page-2", { tools: [{ name: "other" }] });
  mock.reply(calling("read", { path: "/a" }));
  const sent = await client.submit("hi");
  const { id, clientId, execution, needsApproval, args } = await until(() => stream.calls[0]);
  assert.deepEqual([clientId, execution, needsApproval, args], ["page-1", "client", false, { path: "/a" }]);
  assert.ok(!offered().includes("other"));

  assertRefused(await tab.post("tool.result", { id, ok: true }), 409, "CONFLICT");
  for (const text of ["first", "second"])
    await client.command("tool.result", { id, ok: true, output: { text } });
  await stream.settled(sent);
  assert.deepEqual([told(), stream.events("tool.result").length], [[{ text: "first" }], 1]);
});

test("the next page in a tab takes over its calls, also after a crash of the relay", async (t) => {
  const { client, ids, sent, told, crash } = await called(t, ["write"]);
  (await crash()).close();
  const { tab, stream } = await openTab(client, "page-2", { replaces: ["page-1"] });
  await until(() => stream.calls[0].clientId === "page-2");
  await tab.command("tool.result", { id: ids[0], error: { code: "BUSY", message: "In use." } });
  await stream.settled(sent);
  assert.deepEqual(told(), [{ ok: false, code: "BUSY", message: "In use." }]);
});

test("after the grace period a closed page's calls end, and none moves to another device", async (t) => {
  const { client, stream: first, sent, told } = await called(t, ["read", "write"], SHORT_GRACE);
  const { stream } = await openTab(client, "phone-page", { deviceId: "phone" });
  first.close();
  await stream.settled(sent);
  assert.deepEqual([told()[0].code, told()[1].code], ["CLIENT_UNAVAILABLE", "OUTCOME_UNKNOWN"]);
  assert.deepEqual(stream.events("tool.request"), []);
});

test("another tab on the device stands in for a call that is safe to repeat, and for no other", async (t) => {
  const { client, stream: first, ids, sent, told } = await called(t, ["read", "write"], SHORT_GRACE);
  const { tab, stream } = await openTab(client, "page-2");
  first.close();
  await until(() => stream.calls[0].clientId === "page-2");
  await tab.command("tool.result", { id: ids[0], ok: true, output: { text: "a" } });
  await stream.settled(sent);
  assert.deepEqual([told()[0], told()[1].code], [{ text: "a" }, "OUTCOME_UNKNOWN"]);
});

test("a call that may have started is never reported as not run, whoever has taken it over", async (t) => {
  const { client, stream: first, sent, told } = await called(t, ["write"], SHORT_GRACE);
  const observer = await client.with({ clientId: "observer" }).follow();
  const neverConnects = client.with({ clientId: "page-2" });
  await neverConnects.command("session.capabilities", { ...page, replaces: ["page-1"] });
  first.close();
  await observer.settled(sent);
  assert.equal(told()[0].code, "OUTCOME_UNKNOWN");
});

test("a page that stays but never answers times out, while its slower calls and approvals wait on", async (t) => {
  const { client, stream } = await called(t, ["hasty", "read", "erase"], SHORT_GRACE);
  await until(() => stream.calls[0].result);
  assert.deepEqual(
    (await client.snapshot()).calls.map(({ result }) => result?.error.code),
    ["TIMEOUT", undefined, undefined],
  );
});

test("a call runs in the tab that allows it, if the one that asked has gone", async (t) => {
  const { client, ids, crash } = await called(t, ["erase"]);
  const returned = await crash();
  returned.send({ unsubscribe: { sessionId: "s1" } });
  await returned.frame("unsubscribed");
  const { tab, stream } = await openTab(client, "page-2");
  await tab.command("tool.approval", { id: ids[0], approved: true });
  await until(() => stream.calls[0].approved);
  assert.deepEqual([stream.calls[0].clientId, stream.calls[0].needsApproval], ["page-2", false]);
});

test("Stop ends a page's call, and its late result is dropped", async (t) => {
  const { client, ids, ask, told } = await called(t, ["write"]);
  await client.command("chat.stop");
  await client.command("tool.result", { id: ids[0], ok: true });
  await ask("hello");
  assert.equal(told()[0].code, "CANCELLED");
  assert.match(told()[0].message, /may have taken effect/);
});

test("output is kept from the model, or from everyone, as its tool's visibility says", async (t) => {
  const { client, stream, mock, ids, sent, told } = await called(t, ["shown", "shown", "local", "local"]);
  for (const [index, id] of ids.entries()) {
    const text = index < 2 ? "FOR-THE-USER" : "FOR-NOBODY";
    const outcome =
      index % 2 ? { error: { code: "NOT_FOUND", message: text } } : { ok: true, output: { text } };
    await client.command("tool.result", { id, meta: { text }, ...outcome });
  }
  await stream.settled(sent);
  assert.deepEqual(
    told().map(({ ok, code }) => code ?? ok),
    [true, "NOT_FOUND", true, "NOT_FOUND"],
  );
  assert.doesNotMatch(JSON.stringify(mock.requests.at(-1).body), /FOR-/);
  assert.deepEqual(stream.calls[0].result.output, { text: "FOR-THE-USER" });
  assert.doesNotMatch(JSON.stringify([stream.frames, (await client.snapshot()).entities]), /FOR-NOBODY/);
});

test("a bad declaration is refused by name, and the page keeps its earlier ones", async (t) => {
  const { client, ask, offered } = await stage(t, { page });
  for (const [declared, cause] of [
    [{ tools: [{ name: "a b" }] }, /"a b"/],
    [{ tools: [{ name: "a" }, { name: "a" }] }, /twice/],
    [{ tools: [{ name: "a", visibility: "secret" }] }, /visibility.*local_only/],
    [{ tools: [{ name: "a", input: { type: "array" } }] }, /"a".*object/],
    [{ widgets: [{ name: "w", schema: { unevaluatedProperties: false } }] }, /"w".*unevaluatedProperties/],
    [{ tools: Array.from({ length: 121 }, (_, index) => ({ name: `t${index}` })) }, /120/],
  ]) {
    assertRefused(await client.post("session.capabilities", declared), 400, "INVALID_COMMAND", cause);
  }
  await ask("hi");
  assert.ok(offered().includes("read"));
});

test("a tab that stays open keeps its tools while many others come and go", async (t) => {
  const { client, ask, offered } = await stage(t, { page });
  for (let number = 2; number < 40; number++) {
    await client.with({ clientId: `page-${number}` }).command("session.capabilities", page);
  }
  await ask("hi");
  assert.ok(offered().includes("read"));
});
