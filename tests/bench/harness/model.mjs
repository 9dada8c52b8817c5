// A Chat Completions server that streams at a steady pace. Unlike the tests' mock, it is cheap enough
// for thousands of streams, and it notes when each delta left.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const event = (fields) =>
  `data: ${JSON.stringify({ id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model: "paced", ...fields })}\n\n`;
const choice = (delta, finish_reason = null) => event({ choices: [{ index: 0, delta, finish_reason }] });

/**
 * `model.script({ deltas, everyMs, tool })` gives `{ prompt, sentAt, result }`: that prompt is answered with the
 * deltas, as text or as the tool's arguments. With `everyMs: 0` they go back to back.
 * A tool's result is answered with "Done."
 */
export async function startModel(scope) {
  const scripts = [];
  const events = new Map();
  const textEvent = (content) => events.get(content) ?? events.set(content, choice({ content })).get(content);

  const server = createServer(async (request, response) => {
    const last = (await json(request)).messages.at(-1);
    const script = last.role === "user" && scripts[/prompt (\d+)/.exec(JSON.stringify(last.content))[1]];
    const { deltas, everyMs, tool, sentAt } = script || { deltas: ["Done."], sentAt: [] };
    if (script) script.askedAt = performance.now();
    else scripts[/\d+/.exec(last.tool_call_id)].onResult({ at: performance.now(), content: last.content });
    const call = (fields) => choice({ tool_calls: [{ index: 0, ...fields }] });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(choice({ role: "assistant" }));
    if (tool) {
      const id = `call_${scripts.indexOf(script)}`;
      response.write(call({ id, type: "function", function: { name: tool, arguments: "" } }));
    }
    const send = () => {
      const delta = deltas[sentAt.length];
      if (delta === undefined) {
        const usage = {
          prompt_tokens: 10,
          completion_tokens: deltas.length,
          total_tokens: 10 + deltas.length,
        };
        response.end(
          `${choice({}, tool ? "tool_calls" : "stop")}${event({ choices: [], usage })}data: [DONE]\n\n`,
        );
        return clearInterval(timer);
      }
      sentAt.push(performance.now());
      response.write(tool ? call({ function: { arguments: delta } }) : textEvent(delta));
    };
    const timer = setInterval(send, everyMs);
    response.on("close", () => clearInterval(timer));
    do send();
    while (everyMs === 0 && !response.writableEnded);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  scope.after(() => server.close().closeAllConnections());

  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    script(reply) {
      const script = { everyMs: 1, ...reply, prompt: `prompt ${scripts.length}`, sentAt: [] };
      script.result = new Promise((resolve) => {
        script.onResult = resolve;
      });
      scripts.push(script);
      return script;
    },
  };
}
