// Embeds 200 passages with all-MiniLM-L6-v2 in a Chromium worker, beside transformers.js on WASM.
// The page is not cross-origin isolated, as few are, so each side has one thread.
//
// Run alone, after a build: node tests/bench/embed.mjs

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, constants } from "node:zlib";
import { dist, launchChromium, startSite } from "../support/browser.mjs";
import { modelFolder } from "../support/embedding-model.mjs";

const PASSAGES = 200;
const ROUNDS = 3;
const peerFolder = fileURLToPath(new URL("embed-peer", import.meta.url));
// The peer's smallest and fastest runtime; its default one is twice the size.
const peerFiles = {
  library: "/node_modules/@huggingface/transformers/dist/transformers.min.js",
  mjs: "/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.mjs",
  wasm: "/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
};

/** From 20 to 80 words each. */
function makePassages() {
  const words =
    "the a of trail ridge boots water map north camp river stone light carries rain café summit".split(" ");
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const passage = () => Array.from({ length: 20 + below(61) }, () => words[below(words.length)]).join(" ");
  return Array.from({ length: PASSAGES }, passage);
}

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

/** For each contender: the median time, its least cosine to the peer's float32 vectors, and its code's size. */
export default async function embedBenchmark() {
  if (!existsSync(join(peerFolder, peerFiles.wasm))) {
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"];
    execFileSync("npm", ["install", ...flags], { cwd: peerFolder, stdio: "ignore" });
  }
  const cleanups = [];
  const scope = { after: (cleanup) => cleanups.push(cleanup) };
  try {
    const folder = await modelFolder(["config.json", "tokenizer.json", "tokenizer_config.json"]);
    const hub = await startSite(scope, { folder });
    const cdn = await startSite(scope, { folder: dist });
    const site = await startSite(scope, { folder: peerFolder, pages: { "/": "<!doctype html>" } });
    const browser = await launchChromium();
    scope.after(() => browser.close());
    const page = await browser.newPage();
    await page.goto(site.origin);
    await page.evaluate(setUp, {
      cdn: cdn.origin,
      hub: hub.origin,
      files: peerFiles,
      workerSource: `(${peerWorker})()`,
    });

    const contenders = {
      peerFloat: { dtype: "fp32", batch: 1 },
      peerFloatBatched: { dtype: "fp32", batch: 8 },
      peerQuantized: { dtype: "q8", batch: 1 },
      peerQuantizedBatched: { dtype: "q8", batch: 8 },
      ours: { quantized: false },
      oursQuantized: { quantized: true },
    };
    const texts = makePassages();
    const run = (options, texts) => page.evaluate((args) => timed(...args), [options, texts]);
    for (const options of Object.values(contenders)) await run(options, texts.slice(0, 16));

    const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, { times: [], cosine: 1 }]));
    let reference;
    for (let round = 0; round < ROUNDS; round++) {
      for (const [name, options] of Object.entries(contenders)) {
        const result = await run(options, texts);
        const vectors = JSON.parse(result.vectors);
        reference ??= vectors;
        const cosines = reference.map((wanted, row) =>
          wanted.reduce((sum, value, at) => sum + value * vectors[row][at], 0),
        );
        runs[name].cosine = Math.min(runs[name].cosine, ...cosines);
        runs[name].times.push(result.ms);
      }
    }
    assert.ok(runs.ours.cosine >= 0.99, `Our vectors are wrong: cosine ${runs.ours.cosine}`);

    const ourFiles = (await readdir(join(dist, "cdn"))).filter((name) => /embed.*\.(js|wasm)$/.test(name));
    const ourBytes = await brotliBytes(ourFiles.map((name) => join(dist, "cdn", name)));
    const peerBytes = await brotliBytes(Object.values(peerFiles).map((path) => join(peerFolder, path)));
    const summarize = ([name, { times, cosine }]) => [
      name,
      {
        ms: Math.round(times.sort((left, right) => left - right)[ROUNDS >> 1]),
        leastCosine: Number(cosine.toFixed(4)),
        codeBytes: contenders[name].dtype ? peerBytes : ourBytes,
      },
    ];
    return Object.fromEntries(Object.entries(runs).map(summarize));
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await embedBenchmark());
