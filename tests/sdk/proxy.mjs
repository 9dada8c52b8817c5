// A proxy before the relay that misbehaves on request, and records the commands that pass through it.

import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";

const prefix = "/behind/a/prefix";

export async function startProxy(t, relay) {
  const tunnels = new Set();
  const proxy = {
    /** "down" drops every connection; "502" answers with an HTML page. */
    fault: undefined,
    refusesUpgrades: false,
    /** Commands that this accepts reach the relay, but their answer is lost. */
    losesAnswer: () => false,
    commands: [],
    paths: [],
    upgrades: 0,
    openSockets: () => tunnels.size,
    /** The open sockets stay open and carry nothing more. */
    freeze() {
      for (const [client, upstream] of tunnels) {
        client.unpipe(upstream);
        upstream.unpipe(client);
      }
    },
    dropSockets() {
      for (const tunnel of tunnels) for (const socket of tunnel) socket.destroy();
    },
  };
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body || proxy.fault === "down") return request.socket.destroy();
    if (proxy.fault === "502") {
      const cors = { "access-control-allow-origin": "*", "access-control-allow-headers": "authorization,*" };
      return response
        .writeHead(request.method === "OPTIONS" ? 204 : 502, cors)
        .end("<html>Bad Gateway</html>");
    }
    const path = request.url.slice(prefix.length);
    const command = request.method === "POST" && path.endsWith("/commands") && JSON.parse(body);
    proxy.paths.push(path);
    if (command) proxy.commands.push(command);
    const { method, headers } = request;
    const onward = forward(
      { host: "127.0.0.1", port: relay.port, path, method, headers, agent: false },
      (answer) => {
        if (command && proxy.losesAnswer(command)) return request.socket.destroy();
        response.writeHead(answer.statusCode, answer.headers).flushHeaders();
        answer.on("error", () => response.destroy()).pipe(response);
      },
    );
    onward.on("error", () => response.destroy()).end(body);
    response.on("close", () => onward.destroy());
  });
  server.on("upgrade", (request, client) => {
    client.on("error", () => {});
    if (proxy.fault || proxy.refusesUpgrades) return client.end("HTTP/1.1 400 Bad Request\r\n\r\n");
    const upstream = connect(relay.port, "127.0.0.1");
    const tunnel = [client, upstream];
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${request.url.slice(prefix.length)} HTTP/1.1\r\n${headers.join("")}\r\n`);
    client.pipe(upstream).pipe(client);
    proxy.upgrades++;
    tunnels.add(tunnel);
    for (const socket of tunnel) {
      socket.on("error", () => {});
      socket.on("close", () => {
        tunnels.delete(tunnel);
        for (const end of tunnel) end.destroy();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.url = `http://127.0.0.1:${server.address().port}${prefix}/assistant`;
  t.after(() => {
    proxy.dropSockets();
    server.close();
    server.closeAllConnections();
  });
  return proxy;
}
