// Rust → js/generated/: NAME.wasm, its glue as NAME.js and as NAME.factory.js, and their types.
// A part is code that js/bindgen splits off into a file of its own, which needs no glue.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { factorySource, factoryTypes } from "./glue.mjs";
import { wasmTarget } from "./prerequisites.mjs";
import { root, run, runPackage } from "./shell.mjs";
import { modules } from "./tables.mjs";

export const generated = join(root, "js/generated");

/** What decides a module's output, beside its own bytes and options. */
const recipe = Buffer.concat(
  [
    "js/build/wasm.mjs",
    "js/build/glue.mjs",
    ...["main", "calls", "panics", "split"].map((name) => `js/bindgen/src/${name}.rs`),
  ].map((path) => readFileSync(join(root, path))),
);

/** The Cargo arguments that select a module's target and its code generation flags. */
export function targetArguments(profile) {
  // Panic locations would otherwise publish the builder's home folder.
  const flags = [`--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=`];
  // The runtime does without SIMD, so that chat works in browsers that lack it.
  if (profile === "worker") flags.push("-Ctarget-feature=+simd128");
  return ["--target", wasmTarget, "--config", `target.${wasmTarget}.rustflags=${JSON.stringify(flags)}`];
}

/** Builds one package and returns the files of its last artifact, wherever Cargo keeps them. */
export function cargoBuild(args, command = "build") {
  const output = run("cargo", [command, "--message-format=json-render-diagnostics", ...args], {
    output: "return",
  });
  const messages = output.split("\n").filter((line) => line.startsWith("{"));
  return messages.map((line) => JSON.parse(line)).findLast(({ reason }) => reason === "compiler-artifact");
}

export function buildModule(name, { optimize }) {
  const { crate, profile, wasmOpt, parts = [] } = modules[name];
  // Cargo skips LTO for a crate that is also an rlib, as ours are for their tests.
  const library = ["-p", crate, "--lib", "--crate-type", "cdylib", "--profile", profile];
  // Constants lie above the stack. With a little less than the usual 1 MiB, each address is a byte shorter.
  const linking = profile === "page" ? ["--", `-Clink-arg=-zstack-size=${992 * 1024}`] : [];
  const { filenames } = cargoBuild([...library, ...targetArguments(profile), ...linking], "rustc");
  const compiled = readFileSync(filenames.find((file) => file.endsWith(".wasm")));
  const stampOf = (optimized) =>
    createHash("sha256")
      .update(compiled)
      .update(recipe)
      .update(`${optimized && wasmOpt}`)
      .digest("hex");
  const stampFile = join(generated, `${name}.stamp`);
  const stamp = existsSync(stampFile) && readFileSync(stampFile, "utf8");
  if (stamp === stampOf(true) || stamp === stampOf(optimize)) return;

  const bindgen = cargoBuild(["-p", "chat-bindgen", "--profile", "tool"]).executable;
  mkdirSync(generated, { recursive: true });
  // Finished files are moved into place, so a build that runs beside this one reads none half written.
  const scratch = mkdtempSync(join(generated, ".build-"));
  try {
    const wasm = join(scratch, `${name}.wasm`);
    writeFileSync(wasm, compiled);
    run(bindgen, [wasm, scratch, name, profile]);
    for (const piece of [name, ...parts]) {
      const file = join(scratch, `${piece}.wasm`);
      renameSync(join(scratch, `${piece}_bg.wasm`), file);
      if (!optimize) continue;
      console.error(`  Optimizing ${piece}.wasm`);
      runPackage("binaryen", "wasm-opt", [
        file,
        "-o",
        file,
        ...wasmOpt,
        "--strip-debug",
        "--strip-target-features",
      ]);
    }
    const glue = readFileSync(join(scratch, `${name}.js`), "utf8");
    writeFileSync(join(scratch, `${name}.factory.js`), factorySource(glue));
    writeFileSync(join(scratch, `${name}.factory.d.ts`), factoryTypes(name));
    writeFileSync(join(scratch, `${name}.stamp`), stampOf(optimize));
    const own = ["wasm", "js", "d.ts", "factory.js", "factory.d.ts", "stamp"].map(
      (extension) => `${name}.${extension}`,
    );
    for (const file of [...parts.map((part) => `${part}.wasm`), ...own]) {
      renameSync(join(scratch, file), join(generated, file));
    }
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
