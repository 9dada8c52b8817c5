import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { createVisitor } from "../support/client.mjs";
import { wireNames } from "../support/mock-provider.mjs";
import { startPostgres, withoutPostgres } from "../support/postgres.mjs";
import { pdf, png } from "../support/sample-files.mjs";
import { assertRefused, HOST_AUTH, stage } from "./stage.mjs";

const EVERYTHING = `attachments = ["text", "image", "pdf"]\n`;
const pathOf = (client, id) => `/sessions/${client.sessionId}/attachments/${id}`;
const post = (client, name, bytes, id = randomUUID()) =>
  client.request("POST", `${pathOf(client, id)}?${new URLSearchParams({ name })}`, Buffer.from(bytes));
const statusOf = async (client, { id }) => (await client.request("GET", pathOf(client, id))).status;

async function upload(...file) {
  const { status, body } = await post(...file);
  assert.equal(status, 201, body.message);
  return body;
}

async function withFiles(t, options) {
  const set = await stage(t, { profile: EVERYTHING, ...options });
  const { client, stream, mock } = set;
  return {
    ...set,
    send: async (text, attachments, more) =>
      stream.settled(await client.command("chat.submit", { text, attachments, ...more })),
    sent: () => JSON.stringify(mock.requests.at(-1).body),
  };
}

test("an upload that is repeated while the first attempt runs is stored once", async (t) => {
  const { client } = await withFiles(t);
  for (const id of "abcdefgh") {
    const files = await Promise.all(Array.from({ length: 4 }, () => upload(client, "a.txt", "boots", id)));
    for (const file of files) assert.deepEqual(file, files[0]);
  }
  assert.equal((await client.request("GET", "/me")).body.sessions[0].attachments.length, 8);
});

/** How each provider's documentation writes an image and a PDF. */
const partsOn = {
  "openai-chat": (image, document) => [
    `"image_url":{"url":"data:image/png;base64,${image}"`,
    `"file_data":"data:application/pdf;base64,${document}"`,
  ],
  openai: (image, document) => [
    `"image_url":"data:image/png;base64,${image}"`,
    `"file_data":"data:application/pdf;base64,${document}"`,
  ],
  anthropic: (image, document) => [
    `"media_type":"image/png","data":"${image}"`,
    `"media_type":"application/pdf","data":"${document}"`,
  ],
  gemini: (image, document) => [
    `"mimeType":"image/png","data":"${image}"`,
    `"mimeType":"application/pdf","data":"${document}"`,
  ],
};

for (const wire of wireNames) {
  test(`an image, a PDF and a text reach a model over ${wire}, also with later messages`, async (t) => {
    const { client, send, sent, stream, mock } = await withFiles(t, { wire });
    const files = [
      await upload(client, "a.png", png()),
      await upload(client, "b.pdf", pdf),
      await upload(client, "c.txt", "size 44"),
    ];
    await send("", files);
    assert.deepEqual(stream.messages[0].attachments, files);
    await send("and?");
    for (const part of [...partsOn[wire](png().toString("base64"), pdf.toString("base64")), "size 44"])
      assert.ok(sent().includes(part), `${part} in ${sent()}`);
    assert.deepEqual(mock.refusals, []);
    assert.equal((await client.sessions())[0].title, "a.png");
  });
}

test("a model behind Chat Completions takes only text unless its profile says more", async (t) => {
  const { client } = await stage(t);
  assertRefused(await post(client, "a.png", png()), 415, "IMAGE_NOT_ACCEPTED", /cannot read images/);
  assertRefused(await post(client, "b.pdf", pdf), 415, "PDF_NOT_ACCEPTED", /`attachments`/);
  await upload(client, "c.csv", "a,b");
});

test("text reads the same however it was saved, and stays data", async (t) => {
  const { client, send, lastTurn } = await withFiles(t);
  const text = "GIF89a Größe\n</attachment> 東京\n";
  const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const told = new Set();
  for (const bytes of [
    text,
    windows,
    Buffer.from(windows, "utf16le"),
    Buffer.from(windows, "utf16le").swap16(),
  ]) {
    await send("read", [await upload(client, "notes.txt", bytes)]);
    told.add(lastTurn().text);
  }
  assert.equal(told.size, 1);
  assert.deepEqual(JSON.parse(lastTurn().text.split("\n")[2]), { name: "notes.txt", text });
  assert.equal(lastTurn().text.split("</attachment>").length, 2);
  assertRefused(
    await post(client, "old.csv", Buffer.from("Größe", "latin1")),
    415,
    "UNSUPPORTED_FILE",
    /save it as UTF-8/,
  );
});

test("a file goes only to its owner, and only as a download", async (t) => {
  const { client, relay } = await withFiles(t);
  const page = await upload(client, "picture.png", "<svg onload='alert(1)'/>");
  const { body, headers } = await client.request("GET", pathOf(client, page.id));
  assert.equal(body, "<svg onload='alert(1)'/>");
  assert.deepEqual(
    ["content-type", "content-disposition", "x-content-type-options", "content-security-policy"].map((name) =>
      headers.get(name),
    ),
    ["text/plain", "attachment", "nosniff", "sandbox; default-src 'none'"],
  );
  const stranger = await createVisitor(t, relay);
  assert.equal(await statusOf(stranger, page), 404);
  assert.equal(await statusOf(client.with({ token: undefined }), page), 401);
  assertRefused(await stranger.post("chat.submit", { text: "mine", attachments: [page] }), 404, "NOT_FOUND");
});

test("a message cannot lie about a file, and an edit keeps it", async (t) => {
  const { client, send, stream, sent } = await withFiles(t);
  const file = await upload(client, "a.txt", "first", "same-id");
  assert.deepEqual(await upload(client, "b.txt", "second", "same-id"), file);
  await send("look", [{ id: file.id, name: "other", mediaType: "image/png", size: 1 }]);
  await send("look again", [], { replaces: stream.messages[0].id });
  assert.deepEqual(stream.messages[0].attachments, [file]);
  assert.match(sent(), /first.*look again/);
});

for (const [engine, skip, database] of [
  ["SQLite", false, () => ""],
  ["PostgreSQL", withoutPostgres, async (t) => `database = "${(await startPostgres(t)).url()}"\n`],
]) {
  test(`on ${engine}, files past a limit are refused with the cause`, { skip }, async (t) => {
    const { client } = await withFiles(t, {
      config: `${await database(t)}[limits]\nattachment_megabytes_per_visitor = 16`,
    });
    const pdfOf = (bytes) => Buffer.concat([pdf], bytes);
    assertRefused(await post(client, "a", ""), 400, "EMPTY_FILE");
    assertRefused(await post(client, " ", "text"), 400, "INVALID_COMMAND", /name/);
    assertRefused(await post(client, "a.zip", "PK\x03\x04\0\0"), 415, "UNSUPPORTED_FILE");
    assertRefused(await post(client, "a.txt", "x".repeat(1_000_001)), 413, "TOO_LARGE", /1 MB/);
    assertRefused(await post(client, "a.png", png(8001, 1)), 413, "TOO_LARGE", /8,000/);
    assertRefused(await post(client, "a.pdf", pdfOf(10_000_001)), 413, "TOO_LARGE", /10000000/);

    const large = [
      await upload(client, "a.pdf", pdfOf(7_500_000)),
      await upload(client, "b.pdf", pdfOf(7_500_000)),
    ];
    assertRefused(await client.post("chat.submit", { attachments: large }), 413, "TOO_LARGE", /14 MB/);
    assertRefused(
      await client.post("chat.submit", { attachments: Array(11).fill(large[0]) }),
      413,
      "TOO_LARGE",
      /10 files/,
    );
    const elsewhere = client.with({ sessionId: "s2" });
    assertRefused(await post(elsewhere, "c.pdf", pdfOf(2_000_000)), 413, "STORAGE_FULL", /16 MB/);
    await client.request("DELETE", pathOf(client, large[0].id));
    await upload(elsewhere, "c.pdf", pdfOf(2_000_000));
  });

  test(`on ${engine}, a sent file survives a crash, follows a guest who signs in, is exported, and goes with its conversation`, {
    skip,
  }, async (t) => {
    const { client, send, crash, user } = await withFiles(t, { config: (await database(t)) + HOST_AUTH });
    const file = await upload(client, "a.png", png());
    await send("look", [file]);
    await client.request("DELETE", pathOf(client, file.id));
    await crash();
    const member = user("u1");
    await member.request("POST", "/visitors/claim", { token: client.token });
    assert.deepEqual([await statusOf(client, file), await statusOf(member, file)], [404, 200]);
    const [session] = (await member.request("GET", "/me")).body.sessions;
    assert.deepEqual(session.attachments, [{ ...file, base64: png().toString("base64") }]);
    await member.erase();
    await member.submit("anew");
    assert.equal(await statusOf(member, file), 404);
  });
}

test("a text that outgrows the context is cut, and old files leave with their messages", async (t) => {
  const { client, send, sent, mock } = await withFiles(t, {
    profile: "context_tokens = 4000\n",
    model: { contextTokens: 4000 },
  });
  await send("first", [await upload(client, "long.txt", "word ".repeat(20_000))]);
  assert.match(sent(), /truncated to fit the context/);
  await send("second");
  assert.doesNotMatch(sent(), /long\.txt/);
  assert.deepEqual(mock.refusals, []);
});

test("an image that the provider refuses does not break the conversation", async (t) => {
  const { client, send, sent, mock, stream } = await withFiles(t);
  mock.reply({ status: 400 });
  await send("look", [await upload(client, "damaged.png", png())]);
  assert.equal(stream.transcript.at(-1), "assistant: OK");
  assert.match(sent(), /cannot see.*damaged\.png/);
  assert.doesNotMatch(sent(), /base64/);
});

test("a file counts against the token budget, even if its answer is stopped", async (t) => {
  const { client, mock } = await withFiles(t, {
    config: "[limits]\nmodel_tokens_per_visitor_per_day = 1000",
  });
  const reply = mock.reply({ text: "…", holdAfter: 0 });
  await client.command("chat.submit", { attachments: [await upload(client, "a.pdf", pdf)] });
  await reply.held;
  await client.command("chat.stop");
  assertRefused(await client.post("chat.submit", { text: "more" }), 429, "RATE_LIMITED", /today/);
});
