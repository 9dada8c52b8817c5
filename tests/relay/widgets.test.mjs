import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.mjs";
import { calling, object, READ_ONLY, stage, string } from "./stage.mjs";

const note = {
  name: "trip.note",
  version: "2",
  schema: object({ title: string, lines: { type: "array" } }, ["title"]),
};
const card = {
  name: "card",
  version: "1",
  request: object({ id: string }),
  schema: object({ cents: { type: "integer" } }),
};

test("a direct widget fills in as its arguments stream, and its props are sent once", async (t) => {
  const { client, stream, mock, told } = await stage(t, { page: { widgets: [note] } });
  const props = { title: "Packing", lines: Array.from({ length: 40 }, (_, index) => `item ${index}.`) };
  const [head, tail] = ['{"title":"Pack', JSON.stringify(props).slice('{"title":"Pack'.length)];
  const fragments = [head, ...tail.match(/.{1,20}/g)];
  const reply = mock.reply({
    text: "Here:",
    ...calling("show_trip__note", fragments),
    holdAfter: 2,
    paceMs: 5,
  });
  const sent = await client.submit("hi");
  await until(() => stream.widgets[0]?.props.title);
  const { id } = stream.widgets[0];
  const widget = { id, widget: "trip.note", version: "2", parentMessageId: stream.messages[1].id };
  assert.deepEqual(stream.widgets, [{ ...widget, status: "streaming", props: { title: "Pack" } }]);
  reply.release();
  await stream.settled(sent);
  assert.deepEqual(stream.widgets, [{ ...widget, status: "ready", props }]);
  assert.equal(stream.events("widget.upsert").length, 1);
  assert.ok(JSON.stringify(stream.frames).split("item 3.").length <= 2);
  assert.deepEqual([told(), stream.calls], [[{ shown: true }], []]);
});

test("a widget whose arguments arrive whole is shown too, and may be the whole answer", async (t) => {
  const { stream, ask } = await stage(t, { wire: "gemini", page: { widgets: [note] } });
  await ask("hi", calling("show_trip__note", { title: "A" }), {});
  assert.deepEqual([stream.widgets[0].status, stream.widgets[0].props], ["ready", { title: "A" }]);
  assert.equal(stream.run.status, "idle");
  await ask("thanks");
});

test("an invalid widget ends as an error, and the model is told where and may try again", async (t) => {
  const { stream, mock, ask } = await stage(t, { page: { widgets: [note] } });
  const attempts = [{ title: 7 }, { lines: [] }, '{"title":"A', { title: "A" }];
  await ask("hi", ...attempts.map((props) => calling("show_trip__note", props)));
  assert.deepEqual(
    stream.widgets.map(({ status }) => status),
    ["error", "error", "error", "ready"],
  );
  assert.match(mock.requests[1].turns.at(-1).results[0].content, /INVALID_ARGS.*\/title.*string/);
});

test("Stop ends a widget that is streaming or waits to be resolved", async (t) => {
  const { client, stream, mock, ask } = await stage(t, { page: { widgets: [note, card] } });
  mock.reply({ ...calling("show_trip__note", ['{"title":"A', '"}']), holdAfter: 1 });
  mock.reply(calling("show_card", { id: "tent" }));
  for (const index of [0, 1]) {
    await client.submit("hi");
    await until(() => stream.widgets[index]);
    await stream.settled(await client.command("chat.stop"));
    assert.equal(stream.widgets[index].status, "error");
  }
  await ask("hello");
});

test("a page resolves a widget, and its props must meet the schema", async (t) => {
  const { client, stream, mock, told } = await stage(t, { page: { widgets: [card] } });
  mock.reply({ calls: ["tent", "stove"].flatMap((id) => calling("show_card", { id, cents: 1 }).calls) });
  const sent = await client.submit("hi");
  await until(() => stream.calls[1]);
  const [first, second] = stream.calls;
  assert.deepEqual(mock.requests[0].tools.find(({ name }) => name === "show_card").input, card.request);
  assert.deepEqual([first.purpose, first.tool, first.widgetId], ["resolve", "card", stream.widgets[0].id]);
  assert.deepEqual([stream.widgets[0].status, stream.widgets[0].props], ["draft", {}]);
  await client.command("tool.result", { id: first.id, ok: true, output: { cents: 24_900 } });
  await client.command("tool.result", { id: second.id, ok: true, output: { cents: "free" } });
  await stream.settled(sent);
  assert.deepEqual(
    stream.widgets.map(({ status, props }) => [status, props]),
    [
      ["ready", { cents: 24_900 }],
      ["error", {}],
    ],
  );
  assert.deepEqual(told()[0], { shown: true, props: { cents: 24_900 } });
  assert.match(told()[1].message, /\/cents/);
});

test("a server tool resolves a widget, if the request meets the tool's own schema too", async (t) => {
  const price = {
    keys: `${READ_ONLY}input = { type = "object", properties = { id = { enum = ["tent"] } } }`,
    run: () => ({ cents: 24_900, suggestions: ["Add it"] }),
  };
  const { stream, hooks, ask, told } = await stage(t, {
    tools: { price },
    page: { widgets: [{ ...card, resolver: "price" }] },
  });
  await ask("hi", { calls: ["tent", "moon"].flatMap((id) => calling("show_card", { id }).calls) });
  assert.deepEqual([stream.widgets[0].props, stream.suggestions], [{ cents: 24_900 }, ["Add it"]]);
  assert.deepEqual(
    [stream.widgets[1].status, told()[1].code, hooks.requests.length],
    ["error", "INVALID_ARGS", 1],
  );
});

test("a widget is not offered if its resolver is missing, has effects or needs an approval", async (t) => {
  const tools = { pay: {}, guarded: { keys: `${READ_ONLY}approval = "always"` } };
  const widgets = ["missing", "pay", "guarded"].map((resolver) => ({ ...card, name: resolver, resolver }));
  const { hooks, ask, offered } = await stage(t, { tools, page: { widgets } });
  await ask("hi", { calls: widgets.flatMap(({ name }) => calling(`show_${name}`, { id: "tent" }).calls) });
  assert.deepEqual([offered().filter((name) => name.startsWith("show_")), hooks.requests.length], [[], 0]);
});
