import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { createFileRegistry, fromBinary, fromJson } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { until } from "../support/until.mjs";
import { calling, READ_ONLY, stage } from "./stage.mjs";

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

function compileProtocol(cache) {
  const buf = inRepository("node_modules/@bufbuild/buf/bin/buf");
  const args = [buf, "build", inRepository("proto/proto"), "--as-file-descriptor-set", "-o", "-"];
  const descriptors = execFileSync(process.execPath, args, { env: { BUF_CACHE_DIR: cache } });
  return createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptors));
}

test("every kind of frame, event and entity is strict protobuf-JSON of the published messages", async (t) => {
  const { client, stream, mock, relay } = await stage(t, {
    config: "heartbeat_seconds = 1",
    profile: 'suggestions = ["Hello"]',
    tools: { look: { keys: READ_ONLY } },
    page: { tools: [{ name: "write" }], widgets: [{ name: "note", actions: [{ name: "like" }] }] },
  });
  await client.command("context.patch", { patch: { page: "/", sizes: [1.5, null] } });
  const calls = [
    ...calling("show_note", { title: "T", none: null }).calls,
    { name: "look" },
    { name: "write" },
  ];
  const reply = mock.reply({ reasoning: "Hmm.", text: ["Hel", "lo"], calls, holdAfter: 2 });
  mock.reply({ text: "Cut", end: "close" });
  mock.reply({ status: 400 });
  await client.submit("hi");
  const queued = await client.submit("queued");
  await until(() => stream.messages[2]);
  reply.release();
  await client.command("tool.approval", { id: (await until(() => stream.calls[1])).id, approved: false });
  await stream.settled(queued);
  await client.command("widget.action", { widgetId: stream.widgets[0].id, action: "like" });
  for (const frame of [
    { subscribe: { sessionId: "s1" } },
    { ping: {} },
    "{",
    { unsubscribe: { sessionId: "s1" } },
  ]) {
    stream.send(frame);
  }
  await Promise.all([stream.frame("unsubscribed"), stream.frame("ping")]);

  const registry = compileProtocol(relay.folder);
  const serverFrame = registry.getMessage("sessionstream.v1.ServerFrame");
  const parsed = stream.frames.map((frame) => fromJson(serverFrame, frame, { registry }));
  const distinct = (values) => [...new Set(values)].sort().join(" ");
  assert.equal(
    distinct(parsed.map(({ frame }) => frame.case)),
    distinct(serverFrame.fields.map((field) => field.localName)),
  );
  assert.equal(
    distinct(stream.all("uiEvent").map((event) => event.name)),
    "context.set error message.patch message.upsert status.set suggestions.set tool.request tool.result " +
      "widget.complete widget.patch widget.upsert",
  );
  assert.equal(
    distinct(stream.all("snapshot")[1].entities.map((entity) => entity.kind)),
    "Context Message Run Suggestions ToolCall Widget",
  );
});
