// From a first click on the launcher to a composer that takes text, on Lighthouse's slow phone.

import { medianOf } from "../harness/measure.mjs";
import { startShop } from "../harness/page.mjs";

const SLOW_4G = { offline: false, latency: 150, downloadThroughput: 1.6e6 / 8, uploadThroughput: 750e3 / 8 };
const CPU_SLOWDOWN = 4;

export default async function open({ scope, browser }) {
  const { visit } = await startShop(scope, browser);
  const measure = async (scope) => {
    const page = await visit(scope);
    await page.setViewportSize({ width: 412, height: 823 });
    await page.evaluate(() => void ChatOverlay.mount({ relay: relayUrl }));
    const launcher = await page.getByRole("button", { name: "Open chat" }).elementHandle();
    const session = await page.context().newCDPSession(page);
    await session.send("Network.enable");
    await session.send("Network.emulateNetworkConditions", SLOW_4G);
    await session.send("Emulation.setCPUThrottlingRate", { rate: CPU_SLOWDOWN });
    return launcher.evaluate(async (launcher) => {
      const started = performance.now();
      launcher.click();
      const connected = new Promise((resolve) => {
        ChatOverlay.instance.subscribe((state) => state.hydrated && resolve(performance.now()));
      });
      const composer = (await whenShown("textarea:enabled", (box) => box.checkVisibility())) - started;
      return { composer, connected: (await connected) - started };
    });
  };
  // The first visit has the CDN compress its files.
  await medianOf(1, measure);
  const { composer, connected } = await medianOf(3, measure);
  return [
    { what: "First click to a usable composer, slow 4G and a CPU 4× slower", unit: "ms", ours: composer },
    { what: "The same, until the conversation is connected", unit: "ms", ours: connected },
  ];
}
