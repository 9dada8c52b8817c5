// A small client of the relay's protocol, for tests that need no browser.
//
//   const client = await createVisitor(t, relay);
//   const stream = await client.follow();
//   await stream.settled(await client.submit("hi"));
//   stream.transcript;  // ["user: hi", "assistant: OK"]

import assert from "node:assert/strict";
import { createHmac, randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import WebSocket from "ws";
import { Timeline } from "./timeline.mjs";
import { until } from "./until.mjs";

/** A token as a host signs it, valid for an hour unless `claims` has `exp`. */
export function hostToken(secret, claims, header = { alg: "HS256", typ: "JWT" }) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode(header)}.${encode({ exp: Math.floor(Date.now() / 1000) + 3600, ...claims })}`;
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

export async function createVisitor(t, relay, options) {
  const stranger = createClient(t, relay, options);
  const { status, body } = await stranger.request("POST", "/visitors");
  assert.equal(status, 200, body?.message);
  return stranger.with({ token: body.token });
}

/** `relay` needs only a `url`. The client's streams are closed with the test `t`. */
export function createClient(t, relay, options = {}) {
  const { token, app = "default", sessionId = "s1", clientId = "page-1" } = options;
  const headers = { ...(token && { authorization: `Bearer ${token}` }), ...options.headers };
  const query = `?${new URLSearchParams({ app, clientId })}`;
  const sessionPath = `/sessions/${encodeURIComponent(sessionId)}`;

  const client = {
    token,
    sessionId,
    clientId,
    /** The same client with other options: another tab, session, token or relay. */
    with: (changes, otherRelay = relay) => createClient(t, otherRelay, { ...options, ...changes }),

    /** `body` is sent as it is if it is a string or bytes. Resolves to `{ status, headers, body }`. */
    async request(method, path, body) {
      const isRaw = typeof body === "string" || body instanceof Uint8Array;
      const sent = isRaw ? body : JSON.stringify(body);
      return readResponse(await fetch(relay.url + path, { method, headers, body: sent }));
    },
    /** Resolves to the response, whatever its status. */
    post: (name, payload, id = randomUUID()) =>
      client.request("POST", "/commands", { id, name, sessionId, app, clientId, payload }),
    /** Resolves to the acknowledgement `{ id, ordinal }`, and rejects if the command is refused. */
    async command(name, payload, id) {
      const { status, body } = await client.post(name, payload, id);
      assert.equal(status, 202, `${name}: ${body?.code} ${body?.message}`);
      return body;
    },
    submit: (text, id) => client.command("chat.submit", { text }, id),
    async snapshot() {
      const { status, body } = await client.request("GET", sessionPath + query);
      assert.equal(status, 200, body?.message);
      return new Timeline().apply({ snapshot: body });
    },
    sessions: async () => (await client.request("GET", `/sessions${query}`)).body.sessions,
    erase: () => client.request("DELETE", sessionPath + query),

    /** A socket that has been greeted. A refusal rejects with an error that has `status` and `body`. */
    async socket({ protocols = [], answersPings = true } = {}) {
      const socket = new WebSocket(`${relay.url.replace(/^http/, "ws")}/ws${query}`, protocols, { headers });
      const stream = Object.assign(new Stream(sessionId), {
        socket,
        send: (frame) => socket.send(typeof frame === "string" ? frame : JSON.stringify(frame)),
        close: () => socket.terminate(),
      });
      t.after(stream.close);
      socket.on("message", (data) => {
        const { ping } = stream.receive(String(data));
        if (ping && answersPings) stream.send({ pong: ping });
      });
      socket.on("close", (code) => stream.end(code));
      await new Promise((resolve, reject) => {
        socket.once("message", resolve).on("error", reject);
        socket.on("unexpected-response", (_, response) =>
          json(response).then((body) => reject(refusal({ status: response.statusCode, body })), reject),
        );
      });
      return stream;
    },
    /** A socket that is subscribed to this client's session. */
    async follow(socketOptions) {
      const stream = await client.socket(socketOptions);
      stream.send({ subscribe: { sessionId } });
      await stream.frame("subscribed");
      return stream;
    },
    /** The same as `follow`, by server-sent events. */
    async events() {
      const response = await fetch(`${relay.url}${sessionPath}/events${query}`, { headers });
      if (!response.ok) throw refusal(await readResponse(response));
      const input = Readable.fromWeb(response.body);
      const stream = Object.assign(new Stream(sessionId), {
        headers: response.headers,
        close: () => input.destroy(),
      });
      t.after(stream.close);
      input.on("close", () => stream.end());
      createInterface({ input })
        .on("line", (line) => line.startsWith("data: ") && stream.receive(line.slice("data: ".length)))
        .on("error", () => stream.end());
      await stream.frame("subscribed");
      return stream;
    },
  };
  return client;
}

/** The frames of a connection, and the timeline that they make of one session. */
class Stream extends Timeline {
  frames = [];
  ended = false;
  closeCode;

  constructor(sessionId) {
    super();
    this.sessionId = sessionId;
  }

  receive(text) {
    const frame = JSON.parse(text);
    this.frames.push(frame);
    if ((frame.snapshot ?? frame.uiEvent)?.sessionId === this.sessionId) this.apply(frame);
    return frame;
  }

  end(closeCode) {
    Object.assign(this, { ended: true, closeCode });
  }

  /** The bodies of the frames of a kind so far, such as "error". */
  all(kind) {
    return this.frames.flatMap((frame) => frame[kind] ?? []);
  }

  /** Waits for the frame of that kind at `index`, and gives its body. */
  frame(kind, index = 0) {
    return until(() => this.all(kind)[index]);
  }

  /** The payloads of the UI events of that name so far. */
  events(name) {
    return this.all("uiEvent").flatMap((event) => (event.name === name ? [event.payload] : []));
  }

  /** Waits until no run is under way, at or after the acknowledged command. */
  async settled({ ordinal }) {
    await until(() => {
      const run = this.entity("Run", "run");
      const isOver = ["idle", "error"].includes(run?.payload.status);
      return isOver && BigInt(run.lastEventOrdinal) >= BigInt(ordinal);
    });
  }

  /** Waits for the connection to end, and gives a socket's close code. */
  async closed() {
    await until(() => this.ended);
    return this.closeCode;
  }
}

async function readResponse(response) {
  const text = await response.text();
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
}

function refusal({ status, body }) {
  return Object.assign(new Error(`${status} ${body.code}: ${body.message}`), {
    status,
    body,
    code: body.code,
  });
}
