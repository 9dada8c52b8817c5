// A tab's memory over many turns, each with streamed markdown, a browser tool and a widget.
//
//   node tests/faults/tab-memory.mjs [turns] [turns in one conversation]

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { dist, launchChromium, openPage, startSite } from "../support/browser.mjs";
import { startRelay } from "../support/relay.mjs";

const rules = `
pace_ms = 0
[[rule]]
[[rule.step]]
[[rule.step.call]]
tool = "look"
arguments = { word = "{{ message }}" }
[[rule.step]]
text = "You said **{{ result.word }}**.\\n\\n- one\\n- [two](/two)"
[[rule.step.call]]
tool = "show_card"
arguments = { title = "{{ message }}" }
`;
const config = `[limits]\nmessages_per_minute = 100000\n[profiles.default]\nprovider = "scripted"\nscript = "rules.toml"`;

function watchWasm() {
  const { Instance, instantiate } = WebAssembly;
  const watch = (made) => {
    window.wasmMemory = (made.instance ?? made).exports.memory ?? window.wasmMemory;
    return made;
  };
  WebAssembly.Instance = new Proxy(Instance, { construct: (_, args) => watch(new Instance(...args)) });
  WebAssembly.instantiate = (...args) => instantiate(...args).then(watch);
}

function mount(relay) {
  const { defineTool, defineWidget } = ChatOverlay;
  const tools = [defineTool("look", { input: {}, readOnly: true, run: (args) => args })];
  const render = (el, { props }) => el.replaceChildren(props.title ?? "");
  const widgets = [defineWidget("card", { schema: { type: "object" }, render })];
  window.overlay = ChatOverlay.mount({ relay, tools, widgets });
  overlay.open();
}

async function talk(turns) {
  const when = (holds) =>
    new Promise((resolve) => {
      const check = () => holds(overlay.getState()) && resolve(stop());
      const stop = overlay.subscribe(check);
      check();
    });
  for (let turn = 0; turn < turns; turn++) {
    const { length } = overlay.getState().timeline;
    await overlay.send(`turn ${turn}`);
    await when(({ status, timeline }) => status === "idle" && timeline.length >= length + 4);
  }
}

/** Resolves to a sample after every `perSample` turns. With `startsAnew` it is taken in a new, empty conversation. */
export async function measureTab(t, { samples, perSample, startsAnew, report = () => {} }) {
  const browser = await launchChromium();
  const page = await openPage(t, browser, { reducedMotion: "reduce" });
  t.after(() => browser.close());
  const pages = { "/": '<!doctype html><body><script src="/chat-overlay.js"></script>' };
  const site = await startSite(t, { folder: join(dist, "cdn"), pages });
  const relay = await startRelay(t, { config, origins: [site.origin], files: { "rules.toml": rules } });
  await page.addInitScript(watchWasm);
  await page.goto(site.origin);
  await page.evaluate(mount, relay.url);
  const devtools = await page.context().newCDPSession(page);

  const taken = [];
  while (taken.length < samples) {
    await page.evaluate(talk, perSample);
    if (startsAnew) {
      await page.evaluate(() => overlay.reset().then(() => overlay.hydrate()));
      await page.waitForFunction(() => !overlay.getState().timeline.length);
    }
    // The first collection lets finalizers free Rust's closures, and the second what those held.
    for (let round = 0; round < 2; round++) {
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await devtools.send("HeapProfiler.collectGarbage");
    }
    const { usedSize } = await devtools.send("Runtime.getHeapUsage");
    const { nodes, jsEventListeners: listeners } = await devtools.send("Memory.getDOMCounters");
    const wasmKb = await page.evaluate(() => wasmMemory.buffer.byteLength / 1024);
    const turns = (taken.length + 1) * perSample;
    taken.push({ turns, heapKb: Math.round(usedSize / 1024), wasmKb, nodes, listeners });
    report(taken.at(-1));
  }
  if (page.problems.length) throw new Error(page.problems[0]);
  return taken;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [turns = 1000, perConversation] = process.argv.slice(2).map(Number);
  const [cleanups, perSample] = [[], perConversation ?? turns / 10];
  const report = (sample) => console.log(JSON.stringify(sample));
  try {
    const t = { after: (cleanup) => cleanups.push(cleanup) };
    await measureTab(t, { samples: turns / perSample, perSample, startsAnew: !!perConversation, report });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
