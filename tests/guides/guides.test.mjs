import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { mockShopify } from "../ecommerce/shopify-mock.mjs";
import { addReact, execute, inRepository, installPackage } from "../packaging/consumer.mjs";
import { launchChromium, openPage, say, startSite } from "../support/browser.mjs";
import { startRelay } from "../support/relay.mjs";
import { until } from "../support/until.mjs";
import { readSnippets, writeSnippets } from "./snippets.mjs";
import { mockWooCommerce } from "./woocommerce-mock.mjs";

const rendering = (
  name,
) => `import { createRoot } from "react-dom/client"; import { ${name} } from "./${name}";
  createRoot(document.body.appendChild(document.createElement("main"))).render(<${name} />);`;

test("the guides' snippets work as they are printed", async (t) => {
  const [snippets, app, browser] = await Promise.all([readSnippets(), installPackage(), launchChromium()]);
  t.after(() => Promise.all([browser.close(), app.remove()]));
  const { folder } = app;
  const [shopify, woo] = [mockShopify({ root: "/" }), mockWooCommerce()];
  const site = await startSite(t, {
    folder: join(folder, "public"),
    pages: { ...shopify.pages, ...woo.pages },
  });
  const cdn = await startSite(t, { folder: app.cdn });
  const ownRules = await readFile(new URL("rules.toml", import.meta.url), "utf8");
  const relay = await startRelay(t, {
    origins: [site.origin],
    config: '[profiles.default]\nprovider = "scripted"\nscript = "rules.toml"\n',
    files: {
      "rules.toml": ["pace_ms = 0", snippets["packing-list.toml"], snippets["tools.toml"], ownRules].join(
        "\n",
      ),
    },
  });

  const source = join(folder, "public");
  const modules = [
    "main.ts",
    "element.ts",
    "packing-list.ts",
    "tools.ts",
    "worker.js",
    "show-shop.jsx",
    "show-help.jsx",
  ];
  await writeSnippets(
    { ...snippets, "show-shop.jsx": rendering("Shop"), "show-help.jsx": rendering("HelpPage") },
    source,
    {
      "https://cdn.example": cdn.origin,
      "https://chat.example": relay.origin,
    },
  );
  await addReact(folder);
  const bundling = { absWorkingDir: source, bundle: true, format: "esm", jsx: "automatic" };
  await build({ ...bundling, entryPoints: modules, splitting: true, outdir: ".", allowOverwrite: true });

  /** `name` is a page of the guides, or a module to put on an empty one. */
  const visit = (title, name, check) =>
    t.test(title, async (t) => {
      if (!name.endsWith(".html"))
        site.pages[`/${name}`] = `<!doctype html><body><script type="module" src="/${name}.js"></script>`;
      const page = await openPage(t, browser);
      page.logged = [];
      page.on("console", (message) => page.logged.push(message.text()));
      await page.goto(`${site.origin}/${name}`);
      await check(page, (name) => page.getByRole("button", { name }).click());
      assert.deepEqual(page.problems, []);
    });
  const greet = async (page) => {
    await say(page, "Hello");
    await page.getByRole("log").getByText("Welcome to the shop.").waitFor();
  };

  await t.test("their TypeScript compiles strictly", async () => {
    const files = Object.keys(snippets).filter((name) => /\.tsx?$/.test(name));
    const options = "--strict --noEmit --module nodenext --target es2022 --jsx react-jsx".split(" ");
    await execute(inRepository("node_modules/.bin/tsc"), [...options, ...files], { cwd: source }).catch(
      ({ stdout }) => assert.fail(stdout),
    );
  });

  await visit("a script tag", "plain.html", greet);

  await visit("a script tag with a tool", "configured.html", async (page, press) => {
    await press("Open chat");
    await press("What is this page about?");
    await page.getByRole("log").getByText("It is about Boots.").waitFor();
  });

  await visit("a Shopify theme", "shopify.html", async (page, press) => {
    await say(page, "find mug");
    await press(/^Add/);
    await until(() => shopify.lines.length === 1);
  });

  await visit("WooCommerce", "woocommerce.html", async (page, press) => {
    await say(page, "find beanie");
    await page.getByText("$18.00").waitFor();
    await press(/^Add/);
    await page.getByText("Wool & Silk Beanie is in your cart.").waitFor();
    const command = (...args) => page.evaluate((args) => ChatOverlay.instance.command(...args), args);
    await command("coupon.apply", { code: "five" });
    await until(() => woo.coupons.length === 1);
    for (const [quantity, left] of [
      [2, 3],
      [-1, 2],
      [-2, 0],
    ]) {
      await command("cart.change", { changes: [{ variantId: "38", quantity }] });
      await until(() => woo.quantity === left);
    }
  });

  await visit("npm", "main", async (page) => {
    await greet(page);
    assert.ok(page.logged.includes("Asked: Hello"));
  });

  await visit("the element", "element.html", async (page) => {
    await page.getByRole("textbox").waitFor();
    await greet(page);
    assert.ok(page.logged.includes("Asked: Hello"));
  });

  await t.test("headless in Node", async () => {
    await build({ ...bundling, entryPoints: ["headless.ts"], packages: "external", outdir: "." });
    const { stdout } = await execute(process.execPath, ["headless.js"], { cwd: source, env: {} });
    assert.equal(stdout, "Welcome to the shop.\n");
  });

  await visit("React", "show-shop", async (page) => {
    await page.getByLabel("Size").fill("44");
    await say(page, "What is my size?");
    await page.getByText("Try size 45").waitFor();
  });

  await visit("React in the host's layout", "show-help", async (page) => {
    await page.getByRole("textbox").waitFor();
    await greet(page);
    await page.getByRole("heading", { name: "Ask us" }).waitFor();
  });

  await visit("a widget", "packing-list", async (page, press) => {
    await say(page, "What should I pack?");
    await press("Save");
    await page.getByRole("button", { name: "Saved" }).waitFor();
    assert.equal(await page.evaluate(() => localStorage["packing list"]), "Boots, Rain coat");
    await page.reload();
    await page.getByRole("button", { name: "Saved", disabled: true }).waitFor();
  });

  await visit("a tool", "tools", async (page, press) => {
    await say(page, "Call it Three Peaks");
    await press("Allow");
    await page.getByRole("log").getByText("The new title has 2 words.").waitFor();
    assert.equal(await page.title(), "Three Peaks");
  });

  await visit("theming", "themed.html", async (page, press) => {
    await press("Open chat");
    await page.getByText("Where are you headed?").waitFor();
    const background = (part) =>
      page.locator(`[part~="${part}"]`).evaluate((element) => getComputedStyle(element).backgroundColor);
    assert.deepEqual(
      [await background("launcher"), await background("header")],
      ["rgb(15, 118, 110)", "rgb(240, 253, 250)"],
    );
  });
});
