// Embeds 200 passages with all-MiniLM-L6-v2 in a Chromium worker, beside transformers.js on WASM.
// The page is not cross-origin isolated, as few are, so each side has one thread.

import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { dist, openPage, startSite } from "../../support/browser.mjs";
import { modelFolder, withoutRelaxedSimd } from "../../support/embedding-model.mjs";
import { inTurn, medianOf } from "../harness/measure.mjs";
import { peerFolder } from "../harness/peers.mjs";
import { shareOfBest } from "../harness/targets.mjs";
import { writer } from "../harness/texts.mjs";

const PASSAGES = 200;
// The peer's smallest and fastest runtime; its default one is twice the size.
const peerFiles = {
  library: "/node_modules/@huggingface/transformers/dist/transformers.min.js",
  mjs: "/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.mjs",
  wasm: "/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
};

/** Runs in a worker. Batches are of texts of like length, which wastes the least on padding. */
function peerWorker() {
  const extractors = {};
  self.onmessage = async ({ data: { files, origin, hub, dtype, batch, texts } }) => {
    const { env, pipeline } = await import(origin + files.library);
    Object.assign(env, { remoteHost: hub, remotePathTemplate: ".", useBrowserCache: false });
    env.backends.onnx.wasm.wasmPaths = { mjs: origin + files.mjs, wasm: origin + files.wasm };
    extractors[dtype] ??= await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", {
      dtype,
      device: "wasm",
    });
    const sorted = texts.toSorted((left, right) => left.length - right.length);
    const vectors = new Map();
    for (let first = 0; first < sorted.length; first += batch) {
      const some = sorted.slice(first, first + batch);
      const output = await extractors[dtype](some, { pooling: "mean", normalize: true });
      for (const [index, vector] of output.tolist().entries()) vectors.set(some[index], vector);
    }
    postMessage(texts.map((text) => vectors.get(text)));
  };
  self.onunhandledrejection = ({ reason }) => postMessage(`${reason}`);
}

/** Runs in the page. */
async function setUp({ cdn, hub, files, workerSource }) {
  const { localTools } = await import(`${cdn}/local.js`);
  const worker = new Worker(URL.createObjectURL(new Blob([workerSource], { type: "text/javascript" })), {
    type: "module",
  });
  const ours = async ({ quantized }, texts) => {
    const tool = localTools({ model: { url: hub, quantized } }).find(({ name }) => name === "wasm.run_task");
    return (await tool.run({ task: "embed", args: { texts } }, { caller: "host" })).vectors;
  };
  const peer = (options, texts) =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => (Array.isArray(data) ? resolve(data) : reject(new Error(data)));
      worker.postMessage({ ...options, files, origin: location.origin, hub, texts });
    });
  window.timed = async (options, texts) => {
    const started = performance.now();
    const vectors = await (options.dtype ? peer : ours)(options, texts);
    return { ms: performance.now() - started, vectors: JSON.stringify(vectors) };
  };
}

async function brotliBytes(paths) {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9 };
  const sizes = paths.map(async (path) => brotliCompressSync(await readFile(path), { params }).length);
  return (await Promise.all(sizes)).reduce((sum, size) => sum + size);
}

export default async function embed({ scope, browser, full }) {
  const folder = await modelFolder(["config.json", "tokenizer.json", "tokenizer_config.json"]);
  const hub = await startSite(scope, { folder });
  const cdn = await startSite(scope, { folder: dist });
  const site = await startSite(scope, { folder: peerFolder, pages: { "/": "<!doctype html>" } });
  const page = await openPage(scope, browser);
  const workerSource = `(${peerWorker})()`;
  const load = async () => {
    await page.goto(site.origin);
    await page.evaluate(setUp, { cdn: cdn.origin, hub: hub.origin, files: peerFiles, workerSource });
  };
  await load();

  const words = writer();
  const passages = Array.from({ length: 10 * PASSAGES }, (_, index) => words(20 + ((index * 37) % 61)));
  const run = (options, count) =>
    page.evaluate((args) => timed(...args), [options, passages.slice(0, count)]);
  let reference;
  const measure = async (options, count = PASSAGES, rounds = full ? 3 : 1) => {
    await run(options, 16);
    return medianOf(rounds, async () => {
      const result = await run(options, count);
      const vectors = JSON.parse(result.vectors);
      reference ??= vectors;
      assert.equal(vectors.length, count);
      for (const [row, vector] of vectors.slice(0, PASSAGES).entries()) {
        const cosine = vector.reduce((sum, value, at) => sum + value * reference[row][at], 0);
        assert.ok(
          cosine >= (options.quantized || options.dtype === "q8" ? 0.95 : 0.999),
          `A vector is wrong: cosine ${cosine}`,
        );
      }
      return result.ms;
    });
  };
  const fastest = async (dtype) => {
    const times = await inTurn({ 1: 1, 8: 8 }, (batch) => measure({ dtype, batch }));
    return Math.min(...Object.values(times));
  };
  const must = shareOfBest(1);
  const line = async (what, dtype, quantized) => ({
    ...{ what, unit: "ms", must, aim: shareOfBest(2) },
    peers: { "transformers.js": await fastest(dtype) },
    ours: await measure({ quantized }),
  });
  const float = await line("Embedding 200 passages with all-MiniLM-L6-v2", "fp32", false);
  const quantized = await line("The same with its 8-bit weights, on both sides", "q8", true);
  const other = full ? 10 * PASSAGES : 2 * PASSAGES;
  float.tenfold = {
    size: `${other.toLocaleString("en")} passages`,
    ours: await measure({ quantized: false }, other, 1),
  };

  await page.addInitScript(withoutRelaxedSimd);
  await load();
  const what = "The same in a browser without relaxed SIMD";
  const plain = { ...quantized, what, ours: await measure({ quantized: true }) };

  // A browser fetches one of the two modules.
  const ourFiles = (await readdir(join(dist, "cdn"))).filter((name) => /embed.*\.(js|wasm)$/.test(name));
  const bytesOf = (isRelaxed) =>
    brotliBytes(
      ourFiles.filter((name) => /relaxed/.test(name) === isRelaxed).map((name) => join(dist, "cdn", name)),
    );
  const ourBytes = Math.max(await bytesOf(true), await bytesOf(false));
  const peerBytes = await brotliBytes(Object.values(peerFiles).map((path) => join(peerFolder, path)));
  const peers = { "transformers.js": peerBytes / 1e3 };
  return [
    float,
    quantized,
    plain,
    { what: "The code for that", unit: "KB", ours: ourBytes / 1e3, peers, must },
  ];
}
