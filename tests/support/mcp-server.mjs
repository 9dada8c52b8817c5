// An MCP server from the official SDK, as a process: on stdio, or with `http PORT` on streamable HTTP.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const seen = { orders: 0, waiting: 0, cancelled: 0 };
const text = (text) => ({ content: [{ type: "text", text }] });

function shop() {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  const readOnly = (name, run, inputSchema = {}) =>
    server.registerTool(name, { description: name, inputSchema, annotations: { readOnlyHint: true } }, run);
  readOnly("stock", ({ sku }) => ({ ...text("3 left"), structuredContent: { sku, left: 3 } }), {
    sku: z.string().regex(/^(.(?<!--))+$/u),
  });
  readOnly("status", (_, { _meta: meta }) =>
    text(JSON.stringify({ ...seen, meta, pid: process.pid, variables: Object.keys(process.env).sort() })),
  );
  readOnly("photo", () => ({
    content: [...text("A boot").content, { type: "image", data: "AAAA", mimeType: "image/png" }],
  }));
  readOnly("fail", () => ({ ...text("The warehouse is closed."), isError: true }));
  readOnly("flood", () => text("x".repeat(2 << 20)));
  readOnly("wait", async (_, { signal }) => {
    seen.waiting++;
    if (!signal.aborted) await once(signal, "abort");
    seen.cancelled++;
    return text("too late");
  });
  readOnly("crash", () => process.exit(1));
  readOnly("grow", () => readOnly("added", () => text("new")) && text("grown"));
  readOnly("pattern", () => text("unused"), { word: z.string().meta({ pattern: "(unclosed" }) });
  readOnly("admin", () => text("secret"));
  server.registerTool("order", { description: "Orders." }, () => text(`Order ${++seen.orders}`));
  return server;
}

const [transport, port] = process.argv.slice(2);
if (transport === "http") {
  const sessions = new Map();
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${process.env.MCP_TOKEN}`)
      return response.writeHead(401).end();
    const id = request.headers["mcp-session-id"];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const session =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, session),
      });
    if (!id) await shop().connect(session);
    await session.handleRequest(request, response);
  });
  http.listen(Number(port), "127.0.0.1", () => console.log(http.address().port));
} else {
  console.error("a line of the server's own log");
  await shop().connect(new StdioServerTransport());
}
