// An AI SDK chat route on plain `node:http`, with no framework above it and nothing stored.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { convertToModelMessages, jsonSchema, streamText, tool } from "ai";

const model = createOpenAICompatible({ name: "paced", baseURL: process.argv[2] })("paced");

const server = createServer(async (request, response) => {
  response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
  if (request.method !== "POST") return response.end();
  const { messages, schema } = await json(request);
  const tools = schema && { show_list: tool({ inputSchema: jsonSchema(schema) }) };
  const result = streamText({ model, tools, messages: await convertToModelMessages(messages) });
  result.pipeUIMessageStreamToResponse(response);
});
server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => console.log(`${server.address().port}`));
