// A server that talks like the Go chat servers: no token, default values left out, ids of its own.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { WebSocketServer } from "ws";

/** With `keepsList` it knows only the sessions that were created. The test sends the answers with `emit`. */
export async function startPinocchio(t, { keepsList = false } = {}) {
  const sessions = new Set();
  let ordinal = 2n ** 60n;
  const mock = { posts: [], refused: [], entities: [], isRunning: false };

  const server = createServer(async (request, response) => {
    const reply = (status, body) =>
      response
        .writeHead(status, { "access-control-allow-origin": "*", "access-control-allow-headers": "*" })
        .end(JSON.stringify(body));
    if (request.method === "OPTIONS") return reply(200);
    const [route, id, action] =
      /^\/api\/chat\/sessions(?:\/([^/]+)\/(messages|stop))?$/.exec(request.url) ?? [];
    const refuse = (status, error) => {
      mock.refused.push(`${status} ${action ?? request.url}`);
      reply(status, { error });
    };
    if (!route || (id && keepsList && !sessions.has(id))) return refuse(404, "not found");
    const body = await json(request);
    if (!id) {
      const sessionId = body.id ?? "made-by-the-server";
      sessions.add(sessionId);
      return reply(200, { sessionId });
    }
    if (action === "messages" && mock.isRunning) return refuse(409, "run active");
    mock.posts.push({ id, action, body });
    const messageId = `run-${mock.posts.length}`;
    mock.isRunning = action === "messages";
    if (mock.isRunning) {
      mock.emit("ChatUserMessageAccepted", {
        messageId: `${messageId}-user`,
        role: "user",
        content: body.prompt,
      });
      mock.emit("ChatRunStarted", { messageId });
    } else {
      mock.emit("ChatRunStopped", { messageId, status: "stopped" });
    }
    reply(200, { sessionId: id, accepted: true });
  });

  const sockets = new WebSocketServer({ server, path: "/api/chat/ws", handleProtocols: () => false });
  sockets.on("connection", (socket) => {
    const send = (frame) => socket.send(JSON.stringify(frame));
    send({ hello: { connectionId: "conn-1" } });
    socket.on("message", (data) => {
      const { sessionId } = JSON.parse(data).subscribe ?? {};
      if (!sessionId) return;
      socket.sessionId = sessionId;
      const { entities } = mock;
      send({ snapshot: { sessionId, ...(entities.length && { snapshotOrdinal: `${ordinal}`, entities }) } });
      send({ subscribed: { sessionId } });
    });
  });
  mock.emit = (name, payload) => {
    const eventOrdinal = `${++ordinal}`;
    for (const socket of sockets.clients)
      socket.send(JSON.stringify({ uiEvent: { sessionId: socket.sessionId, eventOrdinal, name, payload } }));
  };

  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    for (const socket of sockets.clients) socket.terminate();
    server.close();
    server.closeAllConnections();
  });
  mock.url = `http://127.0.0.1:${server.address().port}`;
  return mock;
}
