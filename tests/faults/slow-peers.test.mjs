// Senders that never finish and readers that never read, beside a visitor who must not notice them.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";
import { stage } from "../relay/stage.mjs";
import { until } from "../support/until.mjs";
import { capMemory, withoutMemoryCap } from "./memory-cap.mjs";

const MiB = 2 ** 20;
const options = { skip: withoutMemoryCap, timeout: 120_000 };
const many = (length, make) => Promise.all(Array.from({ length }, (_, index) => make(index)));

/** Sends `parts` and then stays silent. `peer.heard` is what has come back, if it `reads`. */
async function stall(t, relay, parts, reads = true) {
  const peer = Object.assign(connect(relay.port, "127.0.0.1"), { heard: "" });
  t.after(() => peer.destroy());
  await once(peer, "connect");
  peer.on("error", () => {});
  if (reads) peer.on("data", (data) => (peer.heard += data));
  for (const part of parts) await new Promise((written) => peer.write(part, written));
  return peer;
}

const head = (line, token, length = 0) =>
  `${line} HTTP/1.1\r\nhost: relay\r\nauthorization: Bearer ${token}\r\ncontent-length: ${length}\r\n\r\n`;

test(
  "senders who never finish their headers or a body hold up nobody, and may still finish",
  options,
  async (t) => {
    const { relay, client, ask, stream } = await stage(t);
    capMemory(relay, 128);
    const body = JSON.stringify({ id: "late", name: "chat.stop", sessionId: "s1" });
    const request = head("POST /assistant/commands", client.token, body.length) + body;
    const cuts = await many(400, (index) => (index % 2 ? 30 : request.length - 10));
    const peers = await Promise.all(cuts.map((cut) => stall(t, relay, [request.slice(0, cut)])));
    await ask("hi");
    assert.deepEqual(stream.transcript, ["user: hi", "assistant: OK"]);
    for (const index of [0, 1]) {
      peers[index].write(request.slice(cuts[index]));
      assert.match(await until(() => peers[index].heard), /^HTTP\/1.1 202/);
    }
  },
);

test("headers are cut off at 64 KiB, without waiting for their end", async (t) => {
  const { relay } = await stage(t);
  const start = "GET /healthz HTTP/1.1\r\ncookie: ";
  for (const [size, end, status] of [
    [65_532, "\r\n\r\n", 200],
    [65_533, "\r\n\r\n", 431],
    [70_000, "", 431],
  ]) {
    const peer = await stall(t, relay, [start.padEnd(size, "x") + end]);
    assert.equal((await until(() => peer.heard)).split(" ")[1], `${status}`, `${size}`);
  }
});

test("a request may have 100 header lines", async (t) => {
  const { relay } = await stage(t);
  for (const [lines, status] of [
    [100, 200],
    [101, 431],
    [10_000, 431],
  ]) {
    const peer = await stall(t, relay, [`GET /healthz HTTP/1.1\r\n${"a: b\r\n".repeat(lines)}\r\n`]);
    assert.equal((await until(() => peer.heard)).split(" ")[1], `${status}`, `${lines}`);
  }
});

test("64 MiB of a refused body are read, and then its connection is closed", options, async (t) => {
  const { relay } = await stage(t);
  capMemory(relay, 32);
  for (const [sent, length] of [
    [64 * MiB, 64 * MiB],
    [64 * MiB + 1, 65 * MiB],
    [200 * MiB, 2 ** 40],
  ]) {
    const peer = await stall(t, relay, [
      head("POST /assistant/commands", "forged", length),
      Buffer.alloc(sent),
    ]);
    if (sent < length) await until(() => peer.destroyed);
    else {
      peer.write("GET /healthz HTTP/1.1\r\n\r\n");
      await until(() => /^HTTP\/1.1 401.*200 OK/s.test(peer.heard));
    }
  }
});

test("a body that comes with no valid token is not kept while it arrives", options, async (t) => {
  const { relay, ask } = await stage(t);
  await ask("hi");
  const growth = capMemory(relay, 512);
  const parts = [head("POST /assistant/commands", "forged", MiB), Buffer.alloc(MiB - 1, " ")];
  const peers = await many(100, () => stall(t, relay, parts));
  await ask("hi");
  for (const peer of peers) peer.write(" ");
  await until(() => peers.every(({ heard }) => heard.startsWith("HTTP/1.1 401")));
  assert.ok(growth() < 70, `${growth()} MB`);
});

test("unfinished uploads take only their address's share of memory", options, async (t) => {
  const { relay, client, ask } = await stage(t);
  await ask("hi");
  const growth = capMemory(relay, 512);
  const allButOne = Buffer.alloc(9 * MiB - 1);
  const line = (index) => `POST /assistant/sessions/s1/attachments/${index}?name=a`;
  const peers = await many(40, (index) =>
    stall(t, relay, [head(line(index), client.token, 9 * MiB), allButOne]),
  );
  await ask("hi");
  assert.ok(growth() < 240, `${growth()} MB`);

  for (const peer of peers) peer.write("\0");
  await until(() => peers.every(({ heard }) => heard));
  assert.ok(peers.filter(({ heard }) => heard.startsWith("HTTP/1.1 429")).length >= 20);
  const { status } = await client.request("POST", "/sessions/s1/attachments/a?name=a", "x".repeat(900_000));
  assert.equal(status, 201);
});

test(
  "an address may have 128 unfinished bodies of over 64 KiB, and any number of smaller ones",
  options,
  async (t) => {
    const { relay, client, ask } = await stage(t, { config: "[limits]\nmessages_per_minute = 1000" });
    capMemory(relay, 128);
    for (const [count, arrived, refused] of [
      [128, 65_537, 0],
      [129, 65_537, 1],
      [200, 65_536, 0],
    ]) {
      const body = JSON.stringify({ id: "a", name: "chat.stop", sessionId: "s2" }).padEnd(arrived);
      const peers = await many(count, () =>
        stall(t, relay, [head("POST /assistant/commands", client.token, arrived + 1), body]),
      );
      await ask("hi");
      const statuses = [];
      for (const peer of peers) {
        peer.write(" ");
        const [answer] = await once(peer, "data");
        statuses.push(String(answer).split(" ")[1]);
      }
      assert.deepEqual(
        statuses.filter((status) => status !== "202"),
        Array(refused).fill("429"),
      );
    }
  },
);

test("event streams that are never read hold up nobody, and lose their places", options, async (t) => {
  const config = "heartbeat_seconds = 1\n[limits]\nmessages_per_minute = 1000\nsockets_per_address = 4";
  const { relay, client, stream } = await stage(t, { config });
  stream.close();
  capMemory(relay, 128);
  const request = head("GET /assistant/sessions/s1/events", client.token);
  const reader = await client.events();
  await until(() => stream.ended);
  const peers = await many(2, () => stall(t, relay, [request], false));
  await Promise.all(peers.map((peer) => once(peer, "readable")));
  // Each patch sends the whole context, so these fill the kernel's buffers.
  await client.command("context.patch", { patch: { filler: "x".repeat(60_000) } });
  for (let count = 1; count <= 150; count++) await client.command("context.patch", { patch: { count } });
  await reader.settled(await client.submit("hi"));
  assert.deepEqual([reader.events("context.set").length, reader.transcript.length], [151, 2]);
  for (let place = 0; place < 3; place++) await until(() => client.events().catch(() => false), 60_000);
});

test("a socket that pings and never reads is closed, and its pongs are not kept", options, async (t) => {
  const { relay, client, ask } = await stage(t, { config: "heartbeat_seconds = 1" });
  await ask("hi");
  const growth = capMemory(relay, 256);
  const upgrade = `GET /assistant/ws HTTP/1.1\r\nhost: relay\r\nauthorization: Bearer ${client.token}\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\nsec-websocket-key: ${btoa("sixteen bytes...")}\r\n\r\n`;
  const peer = await stall(t, relay, [upgrade], false);
  await once(peer, "readable");
  assert.match(String(peer.read()), /^HTTP\/1.1 101/);
  // The largest ping that there is: its head, an empty mask and 125 bytes.
  const ping = Buffer.concat([Buffer.from([0x89, 0x80 + 125]), Buffer.alloc(4 + 125)]);
  peer.write(Buffer.alloc(ping.length * 1_000_000, ping));
  await until(() => peer.destroyed, 60_000);
  await ask("still there?");
  assert.ok(growth() < 8, `${growth()} MB`);
});
