import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { createProject, entryUrl } from "./project.mjs";

const files = ["widgets.manifest.json", "widgets.proto", "widgets.tools.json", "widgets.ts"];

const catalog = (shape) => `
  import { createWidgetCatalog, defineWidget } from "${entryUrl("index")}";
  import { z } from "zod";
  setInterval(() => {}, 1000);
  export default createWidgetCatalog([defineWidget("coupon.offer", { schema: z.object(${shape}), render() {} })]);`;

function generated(t) {
  const project = createProject(t);
  project.write("chat-overlay.catalog.mjs", catalog("{ code: z.string() }"));
  const { status, stderr } = project.cli("generate");
  assert.equal(status, 0, stderr);
  return project;
}

test("with no arguments it finds the catalog and writes all four artifacts", (t) => {
  const project = generated(t);
  assert.deepEqual(readdirSync(project.path("generated")).sort(), files);
  assert.equal(project.cli("generate").stdout, "Up to date.\n");
});

test("only the artifacts that are named are written", (t) => {
  const project = createProject(t);
  project.write("my #1 catalog.mjs", catalog("{}"));
  assert.equal(project.cli("generate", "my #1 catalog.mjs", "--manifest", "relay/widgets.json").status, 0);
  assert.equal(project.json("relay/widgets.json").widgets[0].name, "coupon.offer");
  assert.equal(existsSync(project.path("generated")), false);
});

test("--check fails on drift, names the files and changes nothing", (t) => {
  const project = generated(t);
  const before = project.read("generated/widgets.proto");
  project.write("chat-overlay.catalog.mjs", catalog("{ code: z.string(), percent: z.number() }"));
  const { status, stderr } = project.cli("generate", "--check");
  assert.equal(status, 1);
  for (const file of files) assert.ok(stderr.includes(file), stderr);
  assert.equal(project.read("generated/widgets.proto"), before);
  assert.equal(project.cli("generate", "--check", "--out", "elsewhere").status, 1);
});

test("--check passes on a checkout with CRLF line ends and a BOM", (t) => {
  const project = generated(t);
  for (const file of files.map((file) => `generated/${file}`)) {
    project.write(file, `\ufeff${project.read(file).replaceAll("\n", "\r\n")}`);
  }
  assert.equal(project.cli("generate", "--check").status, 0);
});

test("mistakes get a message that names the cause", (t) => {
  const project = createProject(t);
  project.write("empty.mjs", "export const other = 1;");
  project.write("jsx.tsx", "export default <p />;");
  for (const [args, code, message] of [
    [[], 2, /Name a command/],
    [["build"], 2, /Unknown command "build"/],
    [["generate", "--chek"], 2, /--chek/],
    [["generate"], 2, /There is no chat-overlay\.catalog\.mjs/],
    [["generate", "empty.mjs"], 1, /empty\.mjs exports no catalog/],
    [["generate", "jsx.tsx"], 1, /jsx\.tsx did not load.*\n.*install tsx/],
  ]) {
    const { status, stderr } = project.cli(...args);
    assert.match(stderr, message);
    assert.equal(status, code);
  }
});
