import assert from "node:assert/strict";
import { test } from "node:test";
import { createProject, entryUrl } from "../catalog/project.mjs";
import { assertRefused, calling, READ_ONLY, stage } from "./stage.mjs";

const catalog = `
  import { createWidgetCatalog, defineWidget } from "${entryUrl("index")}";
  import { z } from "zod";
  export default createWidgetCatalog([
    defineWidget("coupon.offer", {
      schema: z.object({ code: z.string().regex(/^[A-Z]+$/) }),
      actions: { apply: { input: z.object({ code: z.string() }) } },
      render() {},
    }),
    defineWidget("price.card", {
      request: z.object({ id: z.string() }),
      resolve: "price",
      schema: z.object({ cents: z.int() }),
      render() {},
    }),
  ]);`;

test("a generated manifest gives the relay its widgets, in place of the page's", async (t) => {
  const project = createProject(t);
  project.write("chat-overlay.catalog.mjs", catalog);
  const { status, stderr } = project.cli("generate");
  assert.equal(status, 0, stderr);
  const manifest = project.read("generated/widgets.manifest.json");
  const { client, stream, mock, ask, told } = await stage(t, {
    files: { "widgets.json": `\ufeff${manifest.replaceAll("\n", "\r\n")}` },
    profile: 'widgets = "widgets.json"',
    tools: { price: { keys: READ_ONLY, run: () => ({ cents: 900 }) } },
    page: { widgets: [{ name: "intruder" }, { name: "coupon.offer" }] },
  });
  const coupons = ["TENT", "lower"].flatMap((code) => calling("show_coupon__offer", { code }).calls);
  await ask("hi", { calls: [...coupons, ...calling("show_price__card", { id: "a" }).calls] });

  assert.deepEqual(
    mock.requests[0].tools.filter(({ name }) => name.startsWith("show_")),
    project.json("generated/widgets.tools.json").map(({ name, parameters }) => ({ name, input: parameters })),
  );
  assert.deepEqual(
    stream.widgets.map(({ status }) => status),
    ["ready", "error", "ready"],
  );
  assert.deepEqual(told()[2].props, { cents: 900 });
  const apply = (data) =>
    client.post("widget.action", { widgetId: stream.widgets[0].id, action: "apply", data });
  assertRefused(await apply({}), 400, "INVALID_COMMAND", /code/);
  assert.equal((await apply({ code: "TENT" })).status, 202);
});
