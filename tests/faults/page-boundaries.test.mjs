// The limits that a page meets: at each, just over it, and far over it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { localPages } from "../local/page.mjs";
import { answered, send, shareBrowser } from "../sdk/stage.mjs";

const openChat = shareBrowser();
const openLocalPage = localPages();
const options = { timeout: 240_000 };

test(
  "a tool's output past a limit fails its call with the cause, and the chat goes on",
  options,
  async (t) => {
    const configure = () => {
      const nest = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
      const run = ({ depth, length }) => (depth ? nest(depth) : "x".repeat(length));
      return {
        tools: [ChatOverlay.defineTool("get", { input: {}, readOnly: true, timeoutMs: 600_000, run })],
      };
    };
    const { page, model } = await openChat(t, { configure, limits: "messages_per_minute = 1000" });
    for (const [args, cause] of [
      [{ depth: 62 }],
      [{ depth: 63 }, /deep|levels/],
      [{ depth: 200 }, /deep|levels/],
      [{ depth: 100_000 }, /deep|levels|JSON/],
      [{ length: 1_030_000 }],
      [{ length: 1_031_000 }, /1 MB|large/],
      [{ length: 5_000_000 }, /1 MB|large/],
    ]) {
      const label = JSON.stringify(args);
      model.reply({ calls: [{ name: "get", arguments: args }] });
      model.reply({ text: label });
      await send(page, "hi");
      const { ok, error } = Object.values((await answered(page, label)).toolCalls).at(-1).result;
      assert.equal(ok, !cause, label);
      if (cause) assert.match(error.message, cause, label);
    }
    assert.deepEqual(page.problems, []);
  },
);

test(
  "a message or a context past a limit is refused with the cause, and the next is sent",
  options,
  async (t) => {
    const { page } = await openChat(t);
    const attempt = (length, depth) => {
      const context = Array.from({ length: depth }).reduce((a) => ({ a }), 0);
      return overlay.send("x".repeat(length), { context }).then(
        () => "sent",
        ({ code }) => code,
      );
    };
    for (const [length, depth, outcome] of [
      [32_001, 1, "TOO_LARGE"],
      [5_000_000, 1, "TOO_LARGE"],
      [1, 63, "BAD_JSON"],
      [1, 2000, "INVALID_ARGS"],
      [32_000, 62, "sent"],
    ]) {
      assert.equal(await page.evaluate(`(${attempt})(${length}, ${depth})`), outcome, `${length} ${depth}`);
    }
    await answered(page, "OK");
    assert.deepEqual(page.problems, []);
  },
);

test("the local tools take arguments up to their limits", options, async (t) => {
  const { call, task } = await openLocalPage(t, { files: { "a.md": "x\n".repeat(10_001) } });
  const grep = (args) => task("grep", { query: "x", root: "a.md", ...args });
  const write = (path) => call("opfs.write_text", { path, text: "" });
  for (const [name, limit, attempt] of [
    ["a path's depth", 64, (size) => write(Array(size).fill("d").join("/"))],
    ["a path's bytes", 4096, (size) => write("b".padStart(size, "/"))],
    ["a query", 8000, (size) => grep({ query: "x".repeat(size) })],
  ]) {
    const { code, message } = await attempt(limit);
    assert.equal(code, undefined, `${name}: ${message}`);
    for (const size of [limit + 1, limit * 1000]) {
      const { code, message } = await attempt(size);
      assert.deepEqual([code, message?.length < 400], ["INVALID_ARGS", true], `${name} at ${size}`);
    }
  }
  for (const size of [10_000, 10_001, 1e9]) {
    const { matches, truncated } = await grep({ limit: size });
    assert.deepEqual([matches.length, truncated], [10_000, true]);
  }
});
