import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { createVisitor } from "../support/client.mjs";
import { startMockProvider } from "../support/mock-provider.mjs";
import { startRelay } from "../support/relay.mjs";

/** The mock model under `prefix`, with Ollama's own routes. `server.size` is the context that a load gives. */
async function withOllama(t, prefix, keys = "") {
  const mock = await startMockProvider(t);
  const server = { size: 4096, models: [{ name: "other:7b", context_length: 1 }], asked: [] };
  const http = createServer((incoming, response) => {
    const { method, headers } = incoming;
    const path = incoming.url.slice(prefix.length);
    if (!path.startsWith("/api/")) {
      return incoming.pipe(
        request(mock.origin + path, { method, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    }
    server.asked.push(path);
    if (path === "/api/generate")
      server.models[1] = { name: "mock-model:latest", context_length: server.size };
    response.end(JSON.stringify({ models: server.models }));
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  t.after(() => http.close().closeAllConnections());
  const profile = mock.profile().replace(mock.origin, `http://127.0.0.1:${http.address().port}${prefix}`);
  const relay = await startRelay(t, { config: `[profiles.default]\n${profile}${keys}`, env: mock.env });
  const client = await createVisitor(t, relay);
  const stream = await client.follow();
  /** Resolves to the number of turns in the model's latest request. */
  const say = async (bytes) => {
    await stream.settled(await client.submit("x".repeat(bytes)));
    return mock.requests.at(-1).turns.length;
  };
  return { server, say, stream, relay, mock };
}

for (const keys of ["", "context_tokens = 100000"]) {
  test(`requests fit the context that Ollama has loaded its model with, given "${keys}"`, async (t) => {
    const { server, say, stream, relay, mock } = await withOllama(t, "/ollama", keys);
    assert.deepEqual([await say(6000), await say(6000)], [1, 1]);
    assert.deepEqual(server.asked, ["/api/ps", "/api/generate", "/api/ps", "/api/ps"]);

    await say(17_000);
    assert.deepEqual([stream.run.error.code, mock.requests.length], ["MODEL_CONTEXT_FULL", 2]);
    assert.match(relay.log, /4096 tokens.*OLLAMA_CONTEXT_LENGTH/);

    server.size = 32_768;
    server.models.pop();
    assert.equal(await say(6000), 5);
  });
}

test("another server is not sent Ollama's routes", async (t) => {
  const { server, say } = await withOllama(t, "/gateway");
  assert.deepEqual([await say(6000), await say(6000), server.asked], [1, 3, []]);
});
