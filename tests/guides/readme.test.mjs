import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { inRepository } from "../packaging/consumer.mjs";
import { dist, launchChromium, openPage, say, startSite } from "../support/browser.mjs";
import { startRelay } from "../support/relay.mjs";
import { readSnippets } from "./snippets.mjs";

test("the README's three files give a page with its own tool and widget", async (t) => {
  const [files, site, browser] = await Promise.all([
    readSnippets(["README.md"]),
    startSite(t),
    launchChromium(),
  ]);
  t.after(() => browser.close());
  const relay = await startRelay(t, {
    origins: [site.origin],
    config: files["relay.toml"].replace(/^origins.*/, "").replace("node_modules/chat-overlay/dist", dist),
    files: { "rules.toml": files["rules.toml"] },
  });
  site.pages["/"] = files["public/index.html"].replaceAll("http://localhost:8090", relay.origin);
  const page = await openPage(t, browser);
  await page.goto(site.origin);
  await say(page, "When are you open?");
  await page.locator(".chat-card", { hasText: "Open 9:00 to 18:00" }).waitFor();
  assert.deepEqual(page.problems, []);
});

test("every link between the docs leads to a file and a heading", async () => {
  const docs = (await readdir(inRepository("docs"), { recursive: true })).filter((name) =>
    name.endsWith(".md"),
  );
  const prose = async (path) =>
    (await readFile(inRepository(path), "utf8")).replace(/^```[\s\S]*?^```$/gm, "");
  const slug = ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = [];
  for (const page of ["README.md", ...docs.map((name) => join("docs", name))]) {
    const text = (await prose(page)).replace(/`[^`\n]*`/g, "");
    for (const [, file, anchor] of text.matchAll(/(?:\]\(|src=")(?!\w+:)([^)"#]*)(?:#([^)]*))?[)"]/g)) {
      const target = file ? join(dirname(page), file) : page;
      const headings = async () => [...(await prose(target)).matchAll(/^#+ (.*)/gm)].map(slug);
      const isThere = existsSync(inRepository(target)) && (!anchor || (await headings()).includes(anchor));
      if (!isThere) broken.push(`${page}: ${file}#${anchor ?? ""}`);
    }
  }
  assert.deepEqual(broken, []);
});
