// The headless overlay in Node, which has no DOM, no IndexedDB and, before version 22, no WebSocket.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { dist } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { hostToken, startBackend, textsOf } from "./stage.mjs";

const { createChatOverlay, createOverlayStore, defineTool, defineWidget, sessionstreamTransport } =
  await import(pathToFileURL(join(dist, "index.js")));

function create(t, config) {
  const overlay = createChatOverlay(config);
  t.after(overlay.destroy);
  return overlay;
}

/** An overlay on a transport that the test plays. */
function direct(t, config) {
  let ordinal = 0;
  const server = { commands: [], connections: [], closed: 0 };
  server.emit = (name, payload) =>
    server.connections.at(-1).onEvent({ eventOrdinal: `${++ordinal}`, name, payload });
  server.sent = (name) =>
    server.commands.filter((command) => command.name === name).map(({ payload }) => payload);
  const transport = {
    connect(handlers) {
      server.connections.push(handlers);
      handlers.onSnapshot({ entities: server.entities });
      return () => server.closed++;
    },
    send(command) {
      server.commands.push(command);
      return server.answer?.(command);
    },
  };
  return { overlay: create(t, { transport, ...config }), server };
}

const codesOf = (overlay) => overlay.getState().errors.map(({ code }) => code);
const answered = (overlay) =>
  until(() => overlay.getState().status === "idle" && textsOf(overlay.getState()).at(-1) === "OK");

test("two overlays in one process chat through the relay and share nothing", async (t) => {
  const { relay, model } = await startBackend(t);
  const one = create(t, { relay: relay.url, tools: [defineTool("mine", { readOnly: true, run: () => 1 })] });
  const two = create(t, {
    transport: sessionstreamTransport({
      url: `${relay.url.replace("http", "ws")}/ws`,
      token: hostToken("ada"),
    }),
  });
  model.reply({ calls: [{ name: "mine", arguments: {} }] });
  await one.send("first");
  await answered(one);
  await two.send("second");
  await answered(two);
  assert.deepEqual(
    [one, two].map((overlay) => textsOf(overlay.getState())),
    [
      ["first", "OK"],
      ["second", "OK"],
    ],
  );
  assert.equal(Object.values(one.getState().toolCalls)[0].result.output, 1);
  await assert.rejects(two.tools.call("mine"), { code: "UNKNOWN_TOOL" });
});

test("a user's overlay opens their latest conversation, and a refused app says why", async (t) => {
  const { relay } = await startBackend(t);
  const token = hostToken("ada");
  await create(t, { relay: relay.url, token, session: { id: "earlier" } }).send("hello");
  const later = create(t, { relay: relay.url, token });
  await later.hydrate();
  assert.equal(later.getState().sessionId, "earlier");
  const outsider = create(t, { relay: relay.url, token, app: "staff" });
  await assert.rejects(outsider.hydrate(), { code: "APP_NOT_ALLOWED" });
  assert.equal(outsider.getState().connection, "unavailable");
});

test("messages keep their order although the context is slow, and each form of context is read", async (t) => {
  let reads = 0;
  const context = {
    page: { path: "/boots" },
    cart: () => new Promise((resolve) => setTimeout(resolve, reads++ ? 0 : 30, { items: 2 })),
    customer() {
      throw new Error("not signed in");
    },
    get: () => ({ locale: "de" }),
  };
  const { overlay, server } = direct(t, { context });
  await Promise.all([
    overlay.send("one"),
    overlay.command("cart.clear"),
    overlay.send("two", { context: { locale: "fr" } }),
  ]);
  assert.deepEqual(
    server.commands.map(({ name, payload }) => payload.text ?? name),
    ["one", "cart.clear", "two"],
  );
  const read = { page: { path: "/boots" }, cart: { items: 2 } };
  assert.deepEqual(
    server.sent("chat.submit").map(({ context }) => context),
    [
      { ...read, locale: "de" },
      { ...read, locale: "fr" },
    ],
  );
  assert.deepEqual(codesOf(overlay), ["CONTEXT_FAILED", "CONTEXT_FAILED"]);
});

test("a value that is not JSON, or is nested too deeply, is refused and the next message goes", async (t) => {
  const { overlay, server } = direct(t);
  const circle = {};
  circle.self = circle;
  await assert.rejects(overlay.command("x", circle), { code: "INVALID_ARGS" });
  await assert.rejects(overlay.command("x", JSON.parse("[".repeat(500) + "]".repeat(500))), {
    code: "INVALID_ARGS",
  });
  await assert.rejects(overlay.send(" "), { code: "INVALID_COMMAND" });
  await overlay.send("fine");
  assert.equal(server.commands.length, 1);
});

test("a custom transport is retried, reconnected and closed", async (t) => {
  const { overlay, server } = direct(t);
  server.answer = ({ payload }) => {
    if (payload.text === "bad") throw Object.assign(new Error("no"), { status: 422, code: "MODERATED" });
    if (server.commands.length === 1) throw new Error("a hiccup");
  };
  await overlay.send("hello");
  assert.equal(server.commands[0].id, server.commands[1].id);
  await assert.rejects(overlay.send("bad"), { code: "MODERATED" });
  server.connections[0].onError(new Error("dropped"));
  await until(() => server.connections.length === 2);
  overlay.destroy();
  await until(() => server.closed === 2);
  await assert.rejects(overlay.send("late"), { code: "DESTROYED" });
});

test("mapEvent and mapEntity translate a product's own names", async (t) => {
  const { overlay, server } = direct(t, {
    mapEntity: ({ payload }) => ({
      kind: "Message",
      payload: { role: "user", content: payload.said, status: "complete" },
    }),
    mapEvent: ({ name, payload }) =>
      name === "Token" ? { name: "message.patch", payload: { id: "b", textPatch: payload.t } } : null,
  });
  server.entities = [{ kind: "Line", id: "a", payload: { said: "hi" } }];
  await overlay.hydrate();
  server.emit("message.patch", { id: "b", textPatch: "dropped" });
  server.emit("Token", { t: "hello" });
  await until(() => overlay.getState().messages.b);
  assert.deepEqual(textsOf(overlay.getState()), ["hi", "hello"]);
});

test("mapEvent also sees the frames of a sessionstream transport", async (t) => {
  const { relay, model } = await startBackend(t);
  const mapEvent = ({ name, payload }) =>
    name === "message.patch" ? { payload: { ...payload, textPatch: "*" } } : undefined;
  const overlay = create(t, { relay: relay.url, mapEvent });
  const reply = model.reply({ text: ["a", "b", "c"], paceMs: 120, holdAfter: 3 });
  await overlay.send("hello");
  await until(() => textsOf(overlay.getState())[1]?.includes("*"));
  reply.release();
});

test("a widget that is unknown or breaks its schema has a problem, until a definition fits it", async (t) => {
  const { overlay, server } = direct(t);
  const schema = { type: "object", properties: { price: { type: "number" } }, required: ["price"] };
  const problem = (id) => overlay.getState().widgets[id]?.problem?.code;
  await overlay.hydrate();
  server.emit("widget.upsert", { id: "w", widget: "card", version: "1", status: "streaming", props: {} });
  await until(() => problem("w") === "UNKNOWN_WIDGET");
  const unregister = overlay.registerWidget(defineWidget("card", { schema, render() {} }));
  await until(() => !problem("w"));
  await assert.rejects(overlay.act("w", "buy"), { code: "WIDGET_NOT_READY" });
  server.emit("widget.patch", { id: "w", patch: [{ op: "set", path: "/price", value: "cheap" }] });
  await until(() => problem("w") === "INVALID_WIDGET");
  assert.match(overlay.getState().errors.at(-1).message, /\/price: expected .*number/);
  server.emit("widget.upsert", {
    id: "w",
    widget: "card",
    version: "1",
    status: "ready",
    props: { price: 1 },
  });
  await until(() => !problem("w"));
  await assert.rejects(overlay.act("w", "buy"), { code: "UNKNOWN_ACTION" });
  unregister();
  await until(() => problem("w") === "UNKNOWN_WIDGET");
});

test("a Standard Schema's defaults and refinements reach props and arguments before anyone sees them", async (t) => {
  const validate = (value) =>
    value.size === 13 ? { issues: [{ message: "unlucky" }] } : { value: { size: 42, ...value } };
  const schema = {
    "~standard": { vendor: "test", validate, jsonSchema: { input: () => ({ type: "object" }) } },
  };
  const { overlay, server } = direct(t, {
    widgets: [defineWidget("shoe", { schema, render() {} })],
    tools: [defineTool("fit", { input: schema, run: ({ size }) => size })],
  });
  await overlay.hydrate();
  const seen = [];
  overlay.subscribe(({ widgets }) => widgets.a && seen.push([widgets.a.status, widgets.a.props.size]));
  server.emit("widget.upsert", { id: "a", widget: "shoe", version: "1", status: "ready", props: {} });
  server.emit("widget.upsert", {
    id: "b",
    widget: "shoe",
    version: "1",
    status: "ready",
    props: { size: 13 },
  });
  await until(() => overlay.getState().widgets.b?.problem);
  assert.deepEqual(seen[0], ["ready", 42]);
  assert.equal(await overlay.tools.call("fit", {}), 42);
  await assert.rejects(overlay.tools.call("fit", { size: 13 }), { code: "INVALID_ARGS" });
});

test("tools.call needs no relay, and validates, reports progress, aborts and times out", async (t) => {
  const hang = (_, { signal, progress }) => {
    progress({ done: 1 });
    return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  };
  const refuse = (code) => () => Promise.reject(Object.assign(new Error("no"), { code }));
  const overlay = create(t, {
    tools: [
      defineTool("add", { input: { properties: { n: { type: "number" } } }, run: ({ n }) => n + 1 }),
      defineTool("hang", { run: hang }),
      defineTool("slow", { run: hang, timeoutMs: 20 }),
      defineTool("coded", { run: refuse("OUT_OF_STOCK") }),
      defineTool("absent", { run() {}, check: refuse("OPFS_UNAVAILABLE") }),
      defineTool("remote", { run() {}, input: { $ref: "other.json" } }),
    ],
  });
  assert.equal(await overlay.tools.call("add", { n: 1 }), 2);
  const controller = new AbortController();
  await assert.rejects(
    overlay.tools.call("hang", {}, { signal: controller.signal, onProgress: () => controller.abort() }),
    { code: "CANCELLED" },
  );
  const expected = {
    add: "INVALID_ARGS",
    slow: "TIMEOUT",
    coded: "OUT_OF_STOCK",
    absent: "OPFS_UNAVAILABLE",
    remote: "INVALID_SCHEMA",
  };
  for (const [name, code] of Object.entries(expected))
    await assert.rejects(overlay.tools.call(name, { n: "one" }), { code });
  await assert.rejects(overlay.send("hello"), { code: "NO_TRANSPORT" });
});

test("a list of suggestions starts a conversation, and a provider follows it", async (t) => {
  const listed = direct(t, { suggestions: ["Start"] });
  const provided = direct(t, {
    context: { page: "boots" },
    suggestions: ({ context, state }) => [`${context.page} ${state.timeline.length}`],
  });
  const shown = ({ overlay }) => overlay.getState().suggestions.join();
  await Promise.all([listed.overlay.hydrate(), provided.overlay.hydrate()]);
  await until(() => shown(listed) === "Start" && shown(provided) === "boots 0");
  for (const { server } of [listed, provided]) {
    server.emit("message.upsert", { id: "m", role: "user", content: "hi", status: "complete" });
    server.emit("suggestions.set", { suggestions: ["From the relay"] });
  }
  await until(() => shown(listed) === "From the relay" && shown(provided) === "From the relay,boots 1");
});

const said = (sessionId, content) => ({
  sessionId,
  eventOrdinal: "1",
  name: "message.upsert",
  payload: { id: content, role: "assistant", content, status: "complete" },
});

test("a custom transport may name the session and pass on whole frames, and other sessions stay out", async (t) => {
  const connect = ({ onSnapshot, onEvent }) => {
    onSnapshot({ snapshot: { sessionId: "theirs" } });
    onEvent(said("another", "foreign"));
    onEvent({ uiEvent: said("theirs", "hello") });
  };
  const overlay = create(t, { transport: { connect, send() {} } });
  await overlay.hydrate();
  assert.deepEqual(textsOf(overlay.getState()), ["hello"]);
});

test("the bare store takes whole frames", async () => {
  const store = await createOverlayStore();
  store.applySnapshot({ snapshot: { sessionId: "s" } });
  store.applyUIEvent({ uiEvent: said("s", "hello") });
  assert.deepEqual([store.getState().sessionId, textsOf(store.getState())], ["s", ["hello"]]);
});

test("a message given as a command carries the context too", async (t) => {
  const { overlay, server } = direct(t, { context: () => ({ page: "/boots" }) });
  await overlay.command("chat.submit", { text: "hi", context: { size: 9 } });
  assert.deepEqual(server.sent("chat.submit"), [{ text: "hi", context: { page: "/boots", size: 9 } }]);
});

test("a widget's version may be given as a number", () => {
  assert.equal(defineWidget("note", { version: 2, schema: true, render() {} }).version, "2");
});

test("the state follows a handoff, also through a snapshot", async (t) => {
  const { overlay, server } = direct(t);
  await overlay.hydrate();
  const seen = [overlay.getState().handoff];
  server.emit("status.set", { handoff: "requested" });
  await until(() => overlay.getState().handoff === "requested");
  for (const entities of [[{ kind: "Run", id: "run", payload: { handoff: "joined" } }], []]) {
    server.entities = entities;
    await overlay.hydrate();
    seen.push(overlay.getState().handoff);
  }
  assert.deepEqual(seen, ["none", "joined", "none"]);
});

test("with a custom transport, tools are declared once and a call that names no page runs", async (t) => {
  const commands = [];
  let stream;
  const transport = {
    connect(handlers) {
      stream = handlers;
    },
    send: (command) => commands.push(command),
  };
  const overlay = create(t, { transport, tools: [defineTool("now", { readOnly: true, run: () => "noon" })] });
  await overlay.send("time?");
  stream.onSnapshot({});
  stream.onEvent({
    eventOrdinal: "1",
    name: "tool.request",
    payload: { id: "c", tool: "now", execution: "client" },
  });
  await until(() => commands.at(-1).payload.output === "noon");
  assert.deepEqual(
    commands.map(({ name }) => name),
    ["session.capabilities", "chat.submit", "tool.result"],
  );
});

test("a part of the context that is not JSON is left out, and the message goes", async (t) => {
  const { overlay, server } = direct(t, { context: { page: "/boots", customer: () => ({ id: 1n }) } });
  await overlay.send("hi");
  assert.deepEqual(
    [server.sent("chat.submit")[0].context, codesOf(overlay)],
    [{ page: "/boots" }, ["CONTEXT_FAILED"]],
  );
});
