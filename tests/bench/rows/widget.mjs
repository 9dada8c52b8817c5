// CPU time, server and client together, for a widget whose props stream as a tool's arguments.

import assert from "node:assert/strict";
import { startSite } from "../../support/browser.mjs";
import { cpuMs, median, scoped } from "../harness/measure.mjs";
import { startModel } from "../harness/model.mjs";
import { callTimed, openApp } from "../harness/page.mjs";
import { bundle, startPeerServer } from "../harness/peers.mjs";
import { startBenchRelay } from "../harness/relay.mjs";
import { shareOf } from "../harness/targets.mjs";
import { cut, writer } from "../harness/texts.mjs";

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const item = object({ id: { type: "integer" }, title: { type: "string" }, note: { type: "string" } });
const schema = object({ items: { type: "array", items: item } });

function propsOf(bytes) {
  const [words, items] = [writer(), []];
  for (let size = 0; size < bytes; size += JSON.stringify(items.at(-1)).length + 1) {
    items.push({ id: items.length, title: words(3), note: words(12) });
  }
  return { items };
}

export default async function widget({ browser, full }) {
  const files = await bundle("widget.js");
  const measure = (name, bytes, everyMs, rounds) =>
    scoped(async (scope) => {
      const [model, site] = [await startModel(scope), await startSite(scope)];
      const { pid, url } = await (name === "ours"
        ? startBenchRelay(scope, model, { origins: [site.origin] })
        : startPeerServer(scope, "ai-sdk-server.mjs", model));
      const { page } = await openApp(scope, browser, files, site);
      const stream = async (props) => {
        const deltas = cut(JSON.stringify(props), 20);
        const { prompt } = model.script({ tool: "show_list", deltas, everyMs });
        await page.evaluate((options) => prepare(options), { name, url, schema });
        const { ms } = await callTimed(page, "ask", prompt);
        const seen = JSON.parse(await page.evaluate(() => outcome()));
        assert.deepEqual(seen.props, props);
        return { ms, updates: seen.updates };
      };
      await stream(propsOf(2000));
      const [before, client] = [cpuMs(pid), []];
      while (client.length < rounds) {
        const { ms, updates } = await stream(propsOf(bytes));
        assert.ok(updates > 10 || everyMs === 0, `${name} did not stream the props`);
        client.push(ms);
      }
      // A mean, since one round of ours is only a few of the kernel's ticks.
      return median(client) + (cpuMs(pid) - before) / rounds;
    });
  const figures = async (everyMs, rounds) => ({
    unit: "ms",
    ours: await measure("ours", 50_000, everyMs, rounds),
    peers: { "AI SDK": await measure("AI SDK", 50_000, everyMs, full ? 3 : 1) },
  });
  return [
    {
      what: "Server and client CPU for 50 KB of widget JSON in 20-byte deltas, back to back",
      ...(await figures(0, 9)),
      must: shareOf("AI SDK", 20),
      aim: shareOf("AI SDK", 50),
      tenfold: {
        size: "500 KB",
        ours: await measure("ours", 500_000, 0, 3),
        peers: full ? { "AI SDK": await measure("AI SDK", 500_000, 0, 1) } : {},
      },
    },
    { what: "The same with one delta each ms", ...(await figures(1, 3)), aim: shareOf("AI SDK", 20) },
  ];
}
