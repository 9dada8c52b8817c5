// The built package under a given React, in a page that renders one of the scenes of scenes.jsx.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { dist, openPage, startSite } from "../support/browser.mjs";
import { installRelay } from "../view/stage.mjs";

const here = dirname(fileURLToPath(import.meta.url));

/** React's development build, since only that one has StrictMode and warnings. */
export async function bundle(version, contents, options) {
  const suffix = version === 18 ? "-18" : "";
  const { outputFiles } = await build({
    stdin: { contents, loader: "jsx", resolveDir: here },
    absWorkingDir: here,
    nodePaths: [join(here, "../../node_modules")],
    alias: {
      "chat-overlay/react": join(dist, "react.js"),
      "chat-overlay": join(dist, "index.js"),
      ...(suffix && { react: `react${suffix}`, "react-dom": `react-dom${suffix}` }),
    },
    define: { "process.env.NODE_ENV": '"development"' },
    jsx: "automatic",
    bundle: true,
    write: false,
    outdir: "/",
    ...options,
  });
  return Object.fromEntries(outputFiles.map(({ path, text }) => [path, text]));
}

export const bundleForBrowser = (version) =>
  bundle(
    version,
    `import { StrictMode, version } from "react";
    import { createRoot, hydrateRoot } from "react-dom/client";
    import * as scenes from "./scenes.jsx";
    window.reactVersion = version;
    window.show = (name, props) => {
      const [Scene, container] = [scenes[name], document.querySelector("main")];
      const tree = <StrictMode><Scene {...props} /></StrictMode>;
      if (container.firstChild) window.root = hydrateRoot(container, tree);
      else (window.root = createRoot(container)).render(tree);
    };`,
    { format: "esm", splitting: true },
  );

const styles = `body { margin: 0; font: 16px system-ui } .offer { color: rgb(200, 0, 80) }
  .tall { height: 300px } .tall chat-overlay-root::part(log) { background: rgb(1, 2, 3) }`;

/** The test fails if React warns, unless `stage.complaints` is emptied. `stage.show` renders a scene. */
export async function openStage(t, browser, files, markup = "") {
  const index = `<!doctype html><html lang="en"><title>Shop</title><link rel="icon" href="data:,">
    <style>${styles}</style><main>${markup}</main><script type="module" src="/stdin.js"></script>`;
  const site = await startSite(t, { pages: { ...files, "/": index } });
  const page = await openPage(t, browser);
  const complaints = page.problems;
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  t.after(() => assert.deepEqual(complaints, []));
  await page.addInitScript(installRelay);
  await page.goto(site.origin);
  return {
    page,
    site,
    complaints,
    input: page.getByRole("textbox", { name: "Message" }),
    button: (name) => page.getByRole("button", { name, exact: true }),
    show: (name, props) => page.evaluate((scene) => show(...scene), [name, props]),
    hydrated: () => page.waitForFunction(() => window.overlay?.getState().hydrated),
    emit: (name, payload) => page.evaluate((event) => relay.emit(...event), [name, payload]),
  };
}
