// The relay's manual and deployment files, held to the binary.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createVisitor } from "../support/client.mjs";
import { startRelay } from "../support/relay.mjs";
import { calling, HOOK_SECRET, READ_ONLY, stage } from "./stage.mjs";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("every config key is in the manual", async (t) => {
  const manual = read("docs/relay.md") + read("docs/server-tools.md");
  for (const table of ["", "[auth]", "[limits]", "[handoff]", "[profiles.a]", "[tools.a]", "[mcp.a]"]) {
    const { message } = await startRelay(t, { config: `${table}\nmade_up = 1` }).catch((error) => error);
    for (const [, key] of message.split("expected")[1].matchAll(/`(\w+)`/g)) {
      assert.match(manual, new RegExp(`\`\\[?${key}[\`\\]. ]|^${key} =`, "m"), `${table} ${key}`);
    }
  }
});

test("the manual's function accepts a webhook, and no changed one", async (t) => {
  const [, code] = /```js\n(.*?)```/s.exec(read("docs/server-tools.md"));
  const { isFromRelay } = await import(
    `data:text/javascript,${encodeURIComponent(`${code}export { isFromRelay };`)}`
  );
  const { ask, hooks } = await stage(t, { tools: { look: { keys: READ_ONLY } } });
  await ask("hi", calling("look", { q: "café" }));
  const [{ headers, raw }] = hooks.requests;
  assert.equal(isFromRelay(headers, raw, HOOK_SECRET), true);
  assert.equal(isFromRelay(headers, `${raw} `, HOOK_SECRET), false);
  assert.equal(isFromRelay({}, raw, HOOK_SECRET), false);
});

test("the image's config holds a chat, and its compiler is the workspace's", async (t) => {
  const config = read("deploy/relay.toml")
    .replace(/^(listen|origins) = .*/gm, "")
    .replace("/data/", "");
  const visitor = await createVisitor(t, await startRelay(t, { config }));
  const stream = await visitor.follow();
  await stream.settled(await visitor.submit("ahoy"));
  assert.match(stream.transcript[1], /^assistant: /);
  const [, version] = /rust-version = "(.*)"/.exec(read("Cargo.toml"));
  assert.ok(read("deploy/Dockerfile").includes(`FROM rust:${version}-`));
});
