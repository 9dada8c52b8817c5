// A fold of frames into entities, written from the protocol and sharing no code with the relay's.

export class Timeline {
  /** As in a snapshot, but without `@type`. */
  entities = [];
  ordinal = 0n;
  #snapshotOrdinal = -1n;

  /** Takes any server frame, and ignores those that hold no state. */
  apply({ snapshot, uiEvent }) {
    if (snapshot) {
      this.entities = snapshot.entities.map((entity) => ({ ...entity, payload: fields(entity.payload) }));
      this.ordinal = this.#snapshotOrdinal = BigInt(snapshot.snapshotOrdinal);
    } else if (uiEvent) {
      const ordinal = BigInt(uiEvent.eventOrdinal);
      if (ordinal > this.#snapshotOrdinal && ordinal >= this.ordinal) {
        this.ordinal = ordinal;
        this.#fold(uiEvent.name, fields(uiEvent.payload));
      }
    }
    return this;
  }

  entity(kind, id) {
    return this.entities.find((entity) => entity.kind === kind && entity.id === id);
  }

  payloads(kind) {
    return this.entities.filter((entity) => entity.kind === kind).map((entity) => entity.payload);
  }

  get messages() {
    return this.payloads("Message");
  }
  get widgets() {
    return this.payloads("Widget");
  }
  get calls() {
    return this.payloads("ToolCall");
  }
  get run() {
    return this.payloads("Run")[0];
  }
  get suggestions() {
    return this.payloads("Suggestions")[0]?.suggestions ?? [];
  }
  get context() {
    return this.payloads("Context")[0]?.context;
  }

  /** One line for each message: "user: hi", or "assistant (failed): Hel". */
  get transcript() {
    const label = ({ role, status }) => (status === "complete" ? role : `${role} (${status})`);
    return this.messages.map((message) => `${label(message)}: ${message.content}`);
  }

  #fold(name, payload) {
    const { id } = payload;
    switch (name) {
      case "message.upsert":
        return this.#put("Message", id, payload);
      case "widget.upsert":
        return this.#put("Widget", id, payload);
      case "tool.request":
        return this.#put("ToolCall", id, payload);
      case "status.set":
        return this.#put("Run", "run", payload);
      case "suggestions.set":
        return this.#put("Suggestions", "suggestions", payload);
      case "context.set":
        return this.#put("Context", "context", payload);
      case "message.patch":
        return this.#change("Message", id, ({ content }) => ({
          content: (payload.mode === "append" ? content : "") + payload.textPatch,
        }));
      case "widget.patch":
        return this.#change("Widget", id, ({ props }) => ({ props: payload.patch.reduce(patched, props) }));
      case "widget.complete":
        return this.#change("Widget", id, () => ({ status: payload.status }));
      case "tool.result":
        return this.#change("ToolCall", id, () => ({ needsApproval: false, result: payload }));
    }
  }

  #put(kind, id, payload) {
    const lastEventOrdinal = String(this.ordinal);
    const known = this.entity(kind, id);
    if (known) Object.assign(known, { lastEventOrdinal, payload });
    else {
      const createdOrdinal = lastEventOrdinal;
      this.entities.push({ kind, id, createdOrdinal, lastEventOrdinal, tombstone: false, payload });
    }
  }

  #change(kind, id, change) {
    const { payload } = this.entity(kind, id);
    this.#put(kind, id, { ...payload, ...change(payload) });
  }
}

function fields({ "@type": _, ...rest }) {
  return structuredClone(rest);
}

function patched(props, { op, path, value }) {
  const steps = path.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const root = { "": structuredClone(props) };
  const key = steps.pop();
  const parent = steps.reduce((holder, step) => holder[step], root);
  if (op === "set") parent[key === "-" && Array.isArray(parent) ? parent.length : key] = value;
  else if (op === "append")
    parent[key] = Array.isArray(parent[key]) ? [...parent[key], value] : parent[key] + value;
  else if (Array.isArray(parent)) parent.splice(key, 1);
  else delete parent[key];
  return root[""];
}
