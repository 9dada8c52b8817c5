// Random histories of UI events, and a plain model of what they mean, written apart from the fold.

/** Returns a function that gives whole numbers below its argument. */
export function seeded(seed) {
  let state = seed * 2654435761;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

export function randomHistory(random, length) {
  const pick = (...choices) => choices[random(choices.length)];
  const text = () => pick("", "word ", "東京", "🧵", '"\\\n\u0000', "\ufeffbom");
  const value = () => pick(text(), random(100), 0.1 + 0.2, -1e21, null, true, [], { a: text(), list: [1] });
  // Sometimes many ids, so that records grow past the size at which they are copied.
  const spread = pick(3, 3, 400);
  const id = (stem) =>
    pick("__proto__", `${stem}${random(3)}`, `${stem}${random(spread)}`, `${stem}${random(spread)}`);
  const operation = () => ({
    op: pick("set", "append", "remove"),
    path: pick(
      "/a",
      "/list",
      "/list/0",
      "/list/1",
      "/list/-",
      "/list/9",
      "/a/a",
      "/a/list",
      "/x~1y",
      "/__proto__",
      "/no/way",
    ),
    value: value(),
  });
  const message = () => [
    "message.upsert",
    {
      id: id("m"),
      role: pick("user", "assistant"),
      content: text(),
      status: pick("streaming", "complete"),
      ...pick(
        {},
        {
          edits: { shown: 1, count: 2 },
          attachments: [{ id: "f", name: text(), mediaType: "text/plain", size: 1 }],
        },
        { feedback: { rating: "down", comment: text() } },
      ),
    },
  ];
  const events = [
    message,
    message,
    () => ["message.patch", { id: id("m"), textPatch: text() }],
    () => [
      "message.patch",
      { id: id("m"), textPatch: text(), mode: pick("append", "append", "replace", "snapshot") },
    ],
    () => [
      "widget.upsert",
      { id: id("w"), widget: "card", version: "1", status: "streaming", props: { a: "", list: [] } },
    ],
    () => ["widget.patch", { id: id("w"), patch: Array.from({ length: 1 + random(4) }, operation) }],
    () => ["widget.complete", { id: id("w"), status: pick("ready", "error", "removed") }],
    () => [
      "tool.request",
      {
        id: id("c"),
        tool: "find",
        args: { q: value() },
        execution: "client",
        needsApproval: pick(true, false),
      },
    ],
    () => ["tool.result", { id: id("c"), ok: true, output: { found: value() } }],
    () => ["status.set", { status: pick("idle", "thinking", "streaming", "tool") }],
    () => ["suggestions.set", { suggestions: pick([], [text()]) }],
  ];
  let ordinal = pick(1n, 2n ** 53n - 20n, 2n ** 63n + 5n);
  return Array.from({ length }, () => {
    ordinal += pick(0n, 1n, 1n, 7n);
    const [name, payload] = pick(...events)();
    return {
      sessionId: "s",
      eventOrdinal: `${ordinal}`,
      name,
      payload: { "@type": "type.googleapis.com/any", ...payload },
    };
  });
}

const define = (owner, key, value) =>
  Object.defineProperty(owner, key, { value, enumerable: true, writable: true, configurable: true });
const own = (owner, key) =>
  owner && typeof owner === "object" && Object.hasOwn(owner, key) ? owner[key] : undefined;

function patch(props, { op, path, value }) {
  const steps = path
    .split("/")
    .slice(1)
    .map((step) => step.replace("~1", "/"));
  const key = steps.pop();
  const parent = steps.reduce(own, props);
  const target = own(parent, key);
  if (op === "append") {
    if (Array.isArray(target)) target.push(value);
    else if (typeof target === "string" && typeof value === "string") parent[key] += value;
  } else if (Array.isArray(parent)) {
    const index = key === "-" ? parent.length : Number(key);
    if (op === "set" && index <= parent.length) parent[index] = value;
    if (op === "remove" && index < parent.length) parent.splice(index, 1);
  } else if (parent && typeof parent === "object") {
    if (op === "set") define(parent, key, value);
    else delete parent[key];
  }
}

const callDefaults = {
  clientId: "",
  approved: false,
  consent: "",
  purpose: "model",
  description: "",
  widgetId: "",
  action: "",
};

function entitiesOf(frames) {
  const entities = new Map();
  for (const { eventOrdinal, name, payload: typed } of JSON.parse(JSON.stringify(frames))) {
    const { "@type": _, ...payload } = typed;
    const [subject, verb] = name.split(".");
    const kind = {
      message: "Message",
      widget: "Widget",
      tool: "ToolCall",
      status: "Run",
      suggestions: "Suggestions",
    }[subject];
    const id = payload.id ?? kind.toLowerCase();
    const entity = entities.get(kind + id) ?? { kind, id, createdOrdinal: eventOrdinal };
    if (name === "message.patch") {
      entity.payload ??= { id, role: "assistant", content: "", status: "streaming", attachments: [] };
      entity.payload.content =
        ((payload.mode ?? "append") === "append" ? entity.payload.content : "") + payload.textPatch;
    } else if (["upsert", "request", "set"].includes(verb)) {
      entity.payload = {
        ...{ Message: { attachments: [] }, Widget: { parentMessageId: "" }, ToolCall: callDefaults }[kind],
        ...payload,
      };
    } else if (!entity.payload) continue;
    else if (verb === "patch") for (const operation of payload.patch) patch(entity.payload.props, operation);
    else if (verb === "complete") entity.payload.status = payload.status;
    else Object.assign(entity.payload, { needsApproval: false, result: payload });
    entities.set(kind + id, Object.assign(entity, { lastEventOrdinal: eventOrdinal }));
  }
  return [...entities.values()];
}

export const snapshotAfter = (frames) => ({
  sessionId: "s",
  snapshotOrdinal: frames.at(-1)?.eventOrdinal,
  entities: entitiesOf(frames),
});

export function expectedState(frames) {
  const state = { messages: {}, widgets: {}, toolCalls: {}, timeline: [], status: "idle", suggestions: [] };
  for (const { kind, id, createdOrdinal, lastEventOrdinal, payload } of entitiesOf(frames)) {
    const name = { Message: "message", Widget: "widget", ToolCall: "toolCall" }[kind];
    if (name) {
      state.timeline.push({ kind: name, id });
      define(state[`${name}s`], id, { ...payload, createdOrdinal, updatedOrdinal: lastEventOrdinal });
    } else Object.assign(state, payload);
  }
  return state;
}
