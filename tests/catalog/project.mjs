// A scratch folder to generate into, and the real compilers for what is generated.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { dist } from "../support/browser.mjs";

const modules = fileURLToPath(new URL("../../node_modules", import.meta.url));

export const entryUrl = (name) => pathToFileURL(join(dist, `${name}.js`)).href;
export const { createWidgetCatalog, defineWidget } = await import(entryUrl("index"));

export const widget = (name, schema, more) => defineWidget(name, { schema, render() {}, ...more });
export const object = (properties, required) => ({ type: "object", properties, required });

export function createProject(t) {
  const folder = mkdtempSync(join(tmpdir(), "chat-overlay-catalog-"));
  t.after(() => rmSync(folder, { recursive: true }));
  symlinkSync(modules, join(folder, "node_modules"), "junction");
  const path = (name) => join(folder, name);
  const node = (...args) =>
    spawnSync(process.execPath, args, { cwd: folder, env: { HOME: folder }, encoding: "utf8" });
  const succeed = (...args) => {
    const { status, stdout, stderr } = node(...args);
    assert.equal(status, 0, stdout + stderr);
  };
  const out = {
    manifest: path("w.json"),
    ts: path("w.ts"),
    proto: path("w.proto"),
    tools: path("tools.json"),
  };
  const project = {
    path,
    read: (name) => readFileSync(path(name), "utf8"),
    json: (name) => JSON.parse(project.read(name)),
    write: (name, text) => writeFileSync(path(name), text),
    generate: (widgets, options) => createWidgetCatalog(widgets).generate({ out, ...options }),
    cli: (...args) => node(join(dist, "cli.js"), ...args),
    buf: (...args) => succeed(join(modules, "@bufbuild/buf/bin/buf"), ...args),
    /** Compiles a `.proto` into a protobuf-es registry. */
    compileProto(name = "w.proto") {
      project.buf("build", name, "--as-file-descriptor-set", "-o", "descriptors.binpb");
      return createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(path("descriptors.binpb"))));
    },
    typeCheck(name) {
      const paths = { "chat-overlay": [join(dist, "types/index.d.ts")] };
      const compilerOptions = {
        strict: true,
        noEmit: true,
        skipLibCheck: true,
        allowImportingTsExtensions: true,
        paths,
      };
      project.write("tsconfig.json", JSON.stringify({ compilerOptions, files: [name] }));
      succeed(join(modules, "typescript/bin/tsc"));
    },
  };
  return project;
}
