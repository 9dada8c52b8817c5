import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { Validator } from "@seriousme/openapi-schema-validator";
import Ajv from "ajv/dist/2020.js";
import { createVisitor } from "../support/client.mjs";
import { startRelay } from "../support/relay.mjs";
import { calling, HOST_AUTH, OPERATOR, READ_ONLY, STAFF_KEY, stage, startHooks } from "./stage.mjs";

const METHODS = ["post", "get", "put", "patch", "delete"];
const sources = new URL("../../relay/src/http/", import.meta.url);
const read = (name) => readFileSync(new URL(name, sources), "utf8");
const description = JSON.parse(read("openapi.json"));
const operations = Object.entries(description.paths).flatMap(([path, item]) =>
  METHODS.filter((method) => item[method]).map((method) => ({ path, method, ...item[method] })),
);
const ajv = new Ajv({ strict: false });

function assertMeets(schema, value) {
  const isValid = ajv.validate({ ...schema, components: description.components }, value);
  assert.ok(isValid, `${ajv.errorsText()} in ${JSON.stringify(value)}`);
}

test("the description is valid OpenAPI, and of this version", async () => {
  assert.deepEqual(await new Validator().validate(structuredClone(description)), { valid: true });
  assert.equal(description.info.version, JSON.parse(read("../../../package.json")).version);
});

test("every route in the source is described", () => {
  const described = operations.map(
    ({ method, path }) => `${method} ${path.replace(/^\/(assistant|operator)/, "")}`,
  );
  const source = readdirSync(sources)
    .filter((name) => name.endsWith(".rs"))
    .map(read)
    .join("");
  const routes = source.matchAll(/\.route\(\s*"([^"]+)",(.*?)(?=\n {8}\.|;|\n})/gs);
  const routed = [...routes].flatMap(([, path, handlers]) =>
    METHODS.filter((method) => handlers.includes(`${method}(`)).map((method) => `${method} ${path}`),
  );
  assert.deepEqual([...routed, "get /cdn/{file}"].sort(), described.sort());
});

test("every operation and webhook does as described, and refuses a caller without its credential", async (t) => {
  const desk = await startHooks(t, { desk: {} });
  const { folder } = await startRelay(t, { files: { "chat-overlay.js": "" } });
  const config = `cdn = ${JSON.stringify(folder)}\n${HOST_AUTH}${OPERATOR}[metrics]\nkey_env = "STAFF_KEY"
[handoff]\nurl = "${desk.origin}/desk"\nsecret_env = "HOOK_SECRET"`;
  const { relay, user, mock, hooks } = await stage(t, { config, tools: { look: { keys: READ_ONLY } } });
  const member = user("u1");
  const stream = await member.follow();
  mock.reply(calling("look"));
  await stream.settled(await member.submit("hi"));
  await member.command("handoff.request");
  await member.submit("anyone?");
  await desk.request(1);
  for (const [name, { requests }] of Object.entries({ tool: hooks, handoff: desk })) {
    const { schema } = description.webhooks[name].post.requestBody.content["application/json"];
    for (const { body } of requests) assertMeets(schema, body);
  }

  const credentials = { token: member.token, operatorKey: STAFF_KEY, metricsKey: STAFF_KEY };
  const segments = {
    app: "default",
    principal: "user:u1",
    id: "s1",
    sessionId: "s1",
    attachment: "f1",
    file: "chat-overlay.js",
  };
  const bodies = {
    claimVisitor: { token: (await createVisitor(t, relay)).token },
    sendCommand: { id: "c1", name: "chat.stop", sessionId: "s1" },
    uploadAttachment: "a note",
    replyAsOperator: { text: "Hello" },
  };
  async function call({ path, method, operationId, responses, requestBody }, credential) {
    const body = bodies[operationId];
    const { schema } = requestBody?.content["application/json"] ?? {};
    if (schema) assertMeets(schema, body);
    const filled = path
      .replace("principals/{id}", "principals/{principal}")
      .replace(/{(\w+)}/g, (_, name) => segments[name]);
    const headers = credential ? { authorization: `Bearer ${credential}` } : {};
    const response = await fetch(`${relay.origin}${filled}?name=note.txt`, {
      method: method.toUpperCase(),
      headers,
      body: JSON.stringify(body),
    });
    const { content } = responses[response.status] ?? description.components.responses.Refusal;
    const type = response.headers.get("content-type")?.split(";")[0];
    assert.ok(content ? (content[type] ?? content["*/*"]) : !type, `${operationId} answered with ${type}`);
    if (type === "application/json") assertMeets(content[type].schema, await response.json());
    else await response.body?.cancel();
    return response.status;
  }
  const erasuresLast = operations.toSorted((a, b) => (a.method === "delete") - (b.method === "delete"));
  for (const operation of erasuresLast) {
    const { operationId, responses, security } = operation;
    const [scheme] = Object.keys(security[0] ?? {});
    if (scheme) assert.equal(await call(operation), 401, operationId);
    // `stream` came from the socket's route; a plain request to it is refused.
    const expected = 101 in responses ? 400 : Number(Object.keys(responses)[0]);
    assert.equal(await call(operation, credentials[scheme]), expected, operationId);
  }
  assert.deepEqual(await (await fetch(`${relay.origin}/openapi.json`)).json(), description);
});
