// The real relay between a strict mock model, a mock shop server and a visitor who follows one session.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile, rename, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createClient, createVisitor, hostToken } from "../support/client.mjs";
import { startMockProvider } from "../support/mock-provider.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";

export const HOST_SECRET = "host-secret-5d1c0a77e2b94f368c41d9aa";
export const HOOK_SECRET = "hook-secret-91b7e6c40d2f4a58b3c7f012";
export const STAFF_KEY = "staff-key-0e7d42b1c9a85f36d2e4b7a1";
export const OPERATOR = `[operator]\nkey_env = "STAFF_KEY"\n`;
export const HOST_AUTH = `[auth]\nsecret_env = "HOST_SECRET"\nanonymous = true\n`;

/**
 * `config` is TOML that goes before the default profile, and `profile` has more keys for that.
 * Each of `tools` is a webhook `{ keys, run, url }`: TOML for its table, a handler as for `startHooks`,
 * and a function that changes its URL.
 * `page` is what the visitor's page declares.
 */
export async function stage(
  t,
  { config = "", profile = "", tools = {}, page, wire, model, env, ...more } = {},
) {
  const mock = await startMockProvider(t, model);
  const hooks = await startHooks(t, tools);
  const tables = Object.entries(tools).map(
    ([name, { keys = "", url = (own) => own }]) =>
      `[tools."${name}"]\nurl = "${url(`${hooks.origin}/${name}`)}"\nsecret_env = "HOOK_SECRET"\n${keys}\n`,
  );
  const relay = await startRelay(t, {
    config: `${config}\n[profiles.default]\n${mock.profile(wire)}${profile}\n${tables.join("")}`,
    env: { ...mock.env, HOST_SECRET, HOOK_SECRET, STAFF_KEY, ...env },
    ...more,
  });
  const client = await createVisitor(t, relay);
  const stream = await client.follow();
  if (page) await client.command("session.capabilities", page);
  return {
    mock,
    hooks,
    relay,
    client,
    stream,
    user: (sub, claims, options) =>
      createClient(t, relay, { token: hostToken(HOST_SECRET, { sub, ...claims }), ...options }),
    /** Sends a message, has the model give these replies, and waits for the end of the run. */
    async ask(message, ...replies) {
      for (const reply of replies) mock.reply(reply);
      await stream.settled(await client.submit(message));
      assert.deepEqual(mock.refusals, []);
    },
    /** The user turn that ends the model's latest request. */
    lastTurn: () => mock.requests.at(-1).turns.at(-1),
    /** The call results in that turn. */
    told: () =>
      mock.requests
        .at(-1)
        .turns.at(-1)
        .results.map(({ content }) => JSON.parse(content)),
    offered: () => mock.requests.at(-1).tools.map((tool) => tool.name),
    /** Kills the relay, starts it again and follows the session anew. */
    async crash() {
      await relay.kill();
      await relay.start();
      return client.follow();
    },
  };
}

/** One more relay with the config of a stage, which must begin with `database`. */
export async function secondRelay(t, { relay, mock }) {
  const written = await readFile(join(relay.folder, "relay.toml"), "utf8");
  return startRelay(t, {
    config: written.slice(written.indexOf("database =")),
    env: { ...mock.env, HOST_SECRET, HOOK_SECRET, STAFF_KEY },
  });
}

/** `run(body, response)` returns the JSON to answer with, or `undefined` to write the response itself. */
export async function startHooks(t, tools) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const [tool, raw] = [incoming.url.slice(1), await text(incoming)];
    const request = {
      tool,
      raw,
      headers: incoming.headers,
      body: raw && JSON.parse(raw),
      response,
      aborted: false,
    };
    requests.push(request);
    response.on("close", () => {
      request.aborted = !response.writableEnded;
    });
    const output = await (tools[tool].run ?? (() => ({ done: true })))(request.body, response);
    if (output !== undefined) response.end(JSON.stringify(output));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    requests,
    request: (index = 0) => until(() => requests[index]),
  };
}

/** Replaces the config file with `edit` of its text, and waits until the relay has taken or refused it. */
export async function reconfigure(relay, edit) {
  const [path, logged] = [join(relay.folder, "relay.toml"), relay.log.length];
  await writeFile(`${path}.new`, edit(await readFile(path, "utf8")));
  await rename(`${path}.new`, path);
  return until(() => /config was (reloaded|refused.*\n)/.exec(relay.log.slice(logged))?.[1]);
}

/** A client of the routes that are outside `/assistant`. */
export const staff = (t, relay, token = STAFF_KEY) => createClient(t, { url: relay.origin }, { token });

export const READ_ONLY = "read_only = true\n";
/** A webhook handler that leaves the answer to the test. */
export const hang = () => undefined;
/** The mock speaks no TLS, so no connection to this URL succeeds. */
export const unreachable = (url) => url.replace("http:", "https:");
export const calling = (name, args = {}) => ({ calls: [{ name, arguments: args }] });
export const object = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
export const string = { type: "string" };

export function assertRefused({ status, body }, expectedStatus, code, cause = /./) {
  assert.deepEqual([status, body.code], [expectedStatus, code], JSON.stringify(body));
  assert.match(body.message, cause);
}
