// A page with the local tools, loaded from another origin, and direct access to its OPFS.

import { after, before } from "node:test";
import { dist, launchChromium, startSite } from "../support/browser.mjs";

/** Runs in the page. `opfs` is the host's own code: it goes around the tools. */
export async function setUpPage(cdn) {
  const local = await import(`${cdn}/local.js`);
  const tools = local.localTools({ write: true });
  const locate = async (path, create) => {
    const names = `assistant/${path}`.split("/");
    let folder = await navigator.storage.getDirectory();
    for (const name of names.slice(0, -1)) folder = await folder.getDirectoryHandle(name, { create });
    return folder.getFileHandle(names.at(-1), { create });
  };
  const tree = async (folder, at) => {
    const paths = [];
    for await (const [name, handle] of folder) {
      paths.push(
        ...(handle.kind === "file"
          ? [at + name]
          : [`${at}${name}/`, ...(await tree(handle, `${at}${name}/`))]),
      );
    }
    return paths.sort();
  };
  Object.assign(window, {
    local,
    tools,
    files: local.localFiles(),
    call: (name, args, context) =>
      tools
        .find((tool) => tool.name === name)
        .run(args, { caller: "model", ...context })
        .catch(({ code, message }) => ({ code, message })),
    opfs: {
      locate,
      tree: async () => tree(await navigator.storage.getDirectory(), ""),
      bytes: async (path) => [...new Uint8Array(await (await (await locate(path)).getFile()).arrayBuffer())],
      async put(path, content) {
        const stream = await (await locate(path, true)).createWritable();
        await stream.write(Array.isArray(content) ? new Uint8Array(content) : content);
        await stream.close();
      },
    },
  });
}

/** Starts one browser for a test file. The function that it returns opens a page with empty storage. */
export function localPages(launchOptions) {
  let browser;
  before(async () => {
    browser = await launchChromium(launchOptions);
  });
  after(() => browser.close());

  /** `inWorker` runs in each worker before our script does. */
  return async (t, { files = {}, inPage, inWorker, host = "127.0.0.1" } = {}) => {
    const cdn = await startSite(t, { folder: dist });
    const site = await startSite(t, { pages: { "/": "<!doctype html><meta charset=utf-8><body>" } });
    const context = await browser.newContext();
    t.after(() => context.close());
    if (inPage) await context.addInitScript(inPage);
    if (inWorker) await context.addInitScript(prefaceWorkers, `(${inWorker})();`);

    const newTab = async () => {
      const page = await context.newPage();
      await page.goto(site.origin.replace("127.0.0.1", host));
      await page.evaluate(setUpPage, cdn.origin);
      const call = (name, args, caller = "model") =>
        page.evaluate(([name, args, caller]) => call(name, args, { caller }), [name, args, caller]);
      const bytes = async (path) => Buffer.from(await page.evaluate((path) => opfs.bytes(path), path));
      return {
        page,
        cdn,
        call,
        bytes,
        newTab,
        text: async (path) => `${await bytes(path)}`,
        task: (task, args, timeout_ms) => call("wasm.run_task", { task, args, timeout_ms }),
        put: (path, content) => page.evaluate((args) => opfs.put(...args), [path, [...Buffer.from(content)]]),
        tree: async () =>
          (await page.evaluate(() => opfs.tree())).flatMap(
            (path) => /^assistant\/(.+)/.exec(path)?.[1] ?? [],
          ),
        undo: (id) => page.evaluate((id) => files.undo(id).catch(({ code }) => ({ code })), id),
      };
    };
    const tab = await newTab();
    for (const [path, content] of Object.entries(files)) await tab.put(path, content);
    return tab;
  };
}

function prefaceWorkers(preface) {
  window.Worker = class extends Worker {
    constructor(url, options) {
      super(URL.createObjectURL(new Blob([`${preface}importScripts(${JSON.stringify(url)})`])), options);
    }
  };
}
