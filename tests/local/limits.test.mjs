// Each limit of size in the local tools: at it, one over, and far over. A worker's WASM memory is capped at 768 MiB.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startSite } from "../support/browser.mjs";
import { modelFolder } from "../support/embedding-model.mjs";
import { localPages } from "./page.mjs";

const open = localPages({ args: ["--js-flags=--wasm-max-mem-pages=12288"] });
const folder = await modelFolder();
const MIB = 2 ** 20;

/** Runs in the page. Unlike `call`, these throw. */
function addShortcuts(url) {
  const tools = local.localTools({ write: true, model: { url, quantized: true } });
  const run = (name, args, more) =>
    tools.find((tool) => tool.name === name).run(args, { caller: "host", ...more });
  Object.assign(window, {
    tool: (op, args) => run(`opfs.${op}`, args),
    task: (task, args, more) => run("wasm.run_task", { task, args }, more),
    /** Writes a file of that many `x`, after `start`. */
    async fill(path, size, start = "") {
      const piece = new Blob(["x".repeat(2 ** 20)]);
      await opfs.put(path, new Blob([start, ...Array(Math.ceil(size / 2 ** 20)).fill(piece)]).slice(0, size));
      return path;
    },
    async card(text) {
      const el = document.createElement("div");
      const wording = { strings: (_, english) => english, fill: String };
      await tools.find(({ name }) => name === "opfs.write_text").preview(el, { path: "a", text }, wording);
      const shown = [...el.querySelectorAll("ins > :last-child")].map((line) => line.textContent);
      return { lines: shown.length, bytes: shown.join("").length, isCut: !!el.querySelector("details") };
    },
  });
}

/** What, the limit, a size far over, an attempt in the page, and its outcome at the limit and past it. */
// biome-ignore format: a table
const limits = [
  ["a path's bytes", 4096, 1e7, (n) => files.list("a".repeat(n)), "NOT_FOUND", "INVALID_ARGS"],
  ["a path's names", 64, 2000, (n) => files.write("a/".repeat(n), "").then(() => "ok"), "ok", "INVALID_ARGS"],
  ["a listing", 1000, 1e9, async (limit) => {
    if (limit === 1000) for (let n = 0; n < 1002; n++) await opfs.locate(`${n}`, true);
    const { entries, cursor } = await files.list("", { limit });
    return [entries.length, (await files.list("", { cursor })).entries.length];
  }, [1000, 2], [1000, 2]],
  ["a read", 8 * MIB, 64 * MIB, async (n) => {
    const { text, next_offset } = await files.readText(await fill("a", n), { max_bytes: 1e12 });
    return [text.length, next_offset];
  }, [8 * MIB, undefined], [8 * MIB, 8 * MIB]],
  ["a file that is edited", 64 * MIB, 256 * MIB, async (n) => {
    const { undo } = await tool("edit_text", { path: await fill("a", n, "a\n"), old_text: "a", new_text: "b" });
    await files.undo(undo);
    return (await files.readText("a", { max_bytes: 1 })).text;
  }, "a", "TOO_LARGE"],
  ["a file after an append", 64 * MIB, 120 * MIB, async (n) => {
    const text = "y".repeat(n - 63 * 2 ** 20);
    const { undo } = await tool("write_text", { path: await fill("a", 63 * 2 ** 20), text, append: true });
    return files.undo(undo).then(() => "undone", () => "for good");
  }, "undone", "TOO_LARGE"],
  ["a file that is read as UTF-16", 64 * MIB, 256 * MIB, async (n) =>
    (await files.readText(await fill("a", n), { encoding: "utf-16le", max_bytes: 3 })).text, "硸", "TOO_LARGE"],
  ["a file that is transcoded", 64 * MIB, 256 * MIB, async (n) =>
    (await task("transcode", { path: await fill("a", n), to: "base64" })).text === btoa("x".repeat(n)), true, "TOO_LARGE"],
  ["a text that is transcoded", 64 * MIB, 200 * MIB, async (n) =>
    (await task("transcode", { text: "x".repeat(n), to: "lf" })).text.length, 64 * MIB, "TOO_LARGE"],
  ["tokenize's words", 1e6, 4e6, async (n) => {
    const { words, truncated, counts } = await task("tokenize", { text: "a ".repeat(n), limit: 1e9 });
    return [words.length, truncated, counts.words === n];
  }, [1e6, false, true], [1e6, true, true]],
  ["a card's lines", 1000, 1e6, (n) => card("a\n".repeat(n)).then(({ lines, isCut }) => [lines, isCut]),
    [1000, false], [1000, true]],
  ["a card's line", 20_000, 1e7, (n) => card("a".repeat(n)).then(({ bytes, isCut }) => [bytes, isCut]),
    [20_000, false], [20_000, true]],
  ["a card's bytes", 200_000, 1e7, (n) =>
    card("a".repeat(n).replace(/.{1000}/g, "$&\n")).then(({ bytes, isCut }) => [bytes, isCut]),
    [200_000, false], [200_000, true]],
  ["changes that can be undone", 50, 100, async (n) => {
    const { undo } = await files.write(`first of ${n}`, "");
    for (let made = 1; made < n; made++) await files.write("other", "", { overwrite: true });
    return files.undo(undo).then(() => "ok");
  }, "ok", "NOT_FOUND"],
  ["bytes that can be undone", 64 * MIB, 120 * MIB, async (n) => {
    const { undo } = await files.remove(await fill("a", 60 * 2 ** 20));
    await files.remove(await fill("b", n - 60 * 2 ** 20));
    return files.undo(undo).then(() => "ok");
  }, "ok", "NOT_FOUND"],
  ["one change that can be undone", 64 * MIB, 256 * MIB, async (n) =>
    "undo" in (await files.remove(await fill("a", n))), true, false],
  ["grep's query", 8000, 1e7, async (n) => {
    const query = "k ".repeat(n).slice(0, n);
    return (await files.grep({ query, ignore_case: true, documents: [query.toUpperCase()] })).matches.length;
  }, 1, "INVALID_ARGS"],
  ["grep's glob", 1000, 1e6, async (n) =>
    (await files.grep({ query: "a", glob: "?".repeat(n), documents: ["a"] })).matches.length, 0, "INVALID_ARGS"],
  ["grep's matches", 10_000, 1e7, async (n) => {
    const { matches, truncated } = await files.grep({ query: "a", limit: 1e9, documents: ["a\n".repeat(n)] });
    return [matches.length, truncated];
  }, [10_000, false], [10_000, true]],
  ["grep's context", 10, 1e9, async (context) => {
    const [{ before, after }] = (await files.grep({ query: "a", context, documents: [`${"\n".repeat(20)}a${"\n".repeat(20)}`] })).matches;
    return [before.length, after.length];
  }, [10, 10], [10, 10]],
  ["the files that grep names as skipped", 20, 1e5, async (n) => {
    const { skipped, files_skipped } = await files.grep({ query: "a", documents: Array(n).fill("\0") });
    return [skipped.length, files_skipped === n];
  }, [20, true], [20, true]],
  ["embed's texts", 10_000, 1e6, (n) => new Promise((resolve, reject) => {
    const stop = new AbortController();
    stop.signal.onabort = () => resolve(stop.signal.reason);
    const progress = ({ message, total }) => message === "Embedding" && stop.abort(total);
    task("embed", { texts: Array(n).fill("") }, { progress, signal: stop.signal }).catch(reject);
  }), 10_000, "TOO_LARGE"],
  ["embed's tokens", 256, 1e7, async (n) => (await task("embed", { text: "a ".repeat(n - 2) })).truncated, [], [0]],
  ["search's passages", 100, 1e9, async (limit) => {
    await opfs.put("a", Array.from({ length: 101 }, (_, n) => `# ${n}\n`).join(""));
    return (await task("search", { query: "a", limit })).passages.length;
  }, 100, "INVALID_ARGS"],
  ["a file that is searched", 5 * MIB, 256 * MIB, async (n) => {
    await opfs.put("a", "cat".padEnd(n, "\n"));
    const { passages, skipped } = await task("search", { query: "a" });
    return [passages.length, skipped?.[0].path];
  }, [1, undefined], [0, "/a"]],
];

for (const [what, limit, far, attempt, within, past] of limits) {
  test(`${what}: ${limit} is the limit`, { timeout: 120_000 }, async (t) => {
    const { page } = await open(t);
    await page.evaluate(addShortcuts, (await startSite(t, { folder })).origin);
    const outcomes = [];
    const explain = ({ code, message }) => (code && code !== "TOOL_FAILED" ? code : message);
    for (const size of [limit, limit + 1, far]) {
      outcomes.push(await page.evaluate(`(${attempt})(${size}).catch(${explain})`));
    }
    assert.deepEqual(outcomes, [within, past, past]);
  });
}

test("a pattern that is short but too deep or too large for the regex engine is refused", async (t) => {
  const { task } = await open(t);
  for (const args of [
    { query: "a", glob: `${"{".repeat(490)}a${"}".repeat(490)}` },
    { query: `${"(".repeat(3000)}a${")".repeat(3000)}`, regex: true },
    { query: "((\\w{1000}){1000}){1000}", regex: true },
  ]) {
    assert.equal((await task("grep", { ...args, documents: ["a"] })).code, "INVALID_ARGS");
  }
});
