import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { assertRefused, calling, hang, READ_ONLY, stage } from "./stage.mjs";

async function awaitingApproval(t) {
  const staged = await stage(t, { tools: { pay: { keys: 'description = "Pays."' } } });
  staged.mock.reply(calling("pay", { cents: 500 }));
  const sent = await staged.client.submit("buy it");
  return { ...staged, sent, call: await until(() => staged.stream.calls[0]) };
}

test("an approval shows what will happen, survives a crash, and is settled once from any tab", async (t) => {
  const { client, hooks, crash, call, sent, told } = await awaitingApproval(t);
  assert.deepEqual([call.needsApproval, call.description, call.args], [true, "Pays.", { cents: 500 }]);
  const after = await crash();
  assert.deepEqual([after.calls, after.run.status, hooks.requests], [[call], "tool", []]);
  const answer = (clientId, approved) =>
    client.with({ clientId }).command("tool.approval", { id: call.id, approved });
  await Promise.all([answer("page-2", true), answer("page-3", true)]);
  await answer("page-1", false);
  await after.settled(sent);
  assert.deepEqual([hooks.requests.length, told()], [1, [{ done: true }]]);
});

test("a denied call never runs, and the model is told so", async (t) => {
  const { client, stream, hooks, call, sent, told } = await awaitingApproval(t);
  await client.command("tool.approval", { id: call.id, approved: false });
  await client.command("tool.approval", { id: call.id, approved: true });
  await stream.settled(sent);
  assert.deepEqual([told()[0].code, stream.calls[0].needsApproval, hooks.requests], ["DENIED", false, []]);
});

test("a message in place of an answer denies the call, and the model hears both at once", async (t) => {
  const { mock, hooks, ask, told, lastTurn } = await awaitingApproval(t);
  await ask("wait, the blue one");
  assert.match(told()[0].message, /did not run/);
  assert.deepEqual([told()[0].code, lastTurn().text], ["DENIED", "wait, the blue one"]);
  assert.deepEqual([mock.requests.length, hooks.requests], [2, []]);
});

test("Stop withdraws an approval", async (t) => {
  const { client, hooks, call } = await awaitingApproval(t);
  await client.command("chat.stop");
  await client.command("tool.approval", { id: call.id, approved: true });
  const { calls, run } = await client.snapshot();
  assert.deepEqual([calls[0].result.error.code, run.status, hooks.requests], ["CANCELLED", "idle", []]);
});

test("a page can neither answer for a server tool nor skip an approval", async (t) => {
  const { client, stream, mock } = await stage(t, {
    tools: { look: { keys: READ_ONLY, run: hang } },
    page: { tools: [{ name: "write" }] },
  });
  mock.reply({ calls: [{ name: "look" }, { name: "write" }] });
  await client.submit("hi");
  await until(() => stream.calls[1]);
  for (const { id } of stream.calls)
    assertRefused(await client.post("tool.result", { id, ok: true }), 409, "CONFLICT");
});

test("a consent is asked once for a conversation, and does not stand in for an approval", async (t) => {
  const tools = [
    { name: "read", readOnly: true, consent: "files" },
    { name: "write", consent: "files" },
    { name: "peek", readOnly: true, consent: "files", visibility: "local_only" },
  ];
  const { client, stream, mock, crash } = await stage(t, { page: { tools } });
  const asking = async () => (await client.snapshot()).calls.map((call) => call.needsApproval);
  mock.reply({ calls: ["read", "read", "write", "peek"].map((name) => ({ name })) });
  await client.submit("hi");
  await until(() => stream.calls[3]);
  assert.deepEqual(await asking(), [true, true, true, false]);
  await client.command("tool.approval", { id: stream.calls[0].id, approved: true });
  assert.deepEqual(await asking(), [false, false, true, false]);
  await client.command("chat.stop");

  const after = await crash();
  mock.reply({ calls: [{ name: "read" }, { name: "write" }] });
  await client.submit("again");
  await until(() => after.calls[5]);
  assert.deepEqual((await asking()).slice(4), [false, true]);
});

test("a refused consent ends every call that waits for it, and is asked again next time", async (t) => {
  const page = { tools: [{ name: "read", readOnly: true, consent: "files" }] };
  const { client, stream, mock, told } = await stage(t, { page });
  mock.reply({ calls: [{ name: "read" }, { name: "read" }] });
  mock.reply(calling("read"));
  await client.submit("hi");
  await client.command("tool.approval", { id: (await until(() => stream.calls[1])).id, approved: false });
  const again = await until(() => stream.calls[2]);
  assert.deepEqual([told()[0].code, told()[1].code], ["DENIED", "DENIED"]);
  assert.deepEqual([again.needsApproval, again.consent], [true, "files"]);
});
