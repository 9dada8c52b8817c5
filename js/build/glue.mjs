// wasm-bindgen's glue keeps one instance in module variables. Wrapped in a function, it gives each
// overlay a memory of its own, and a fresh one after a trap.

import { transformSync } from "esbuild";

const declaration = /^export ((?:async )?(?:function|class|const) (\w+))/gm;

/** The text of NAME.factory.js. */
export function factorySource(glue) {
  const exported = [...glue.matchAll(declaration)].map((match) => match[2]);
  const body = glue.replace(declaration, "$1").replace(/^export \{.*$/m, "");
  const finish = `
    __wbg_finalize_init(await WebAssembly.instantiate(compiled, __wbg_get_imports()), compiled);
    finish({ ${exported}, exports: wasm });`;
  // Shaken while it is still a module, which drops the glue's own loaders.
  const { code } = transformSync(body + finish, { format: "esm", treeShaking: true });
  return `export async function instantiate(compiled) {\n${code.replace(/^finish\(/m, "return (")}}\n`;
}

/** The text of NAME.factory.d.ts. */
export function factoryTypes(name) {
  return `export function instantiate(
  compiled: WebAssembly.Module,
): Promise<Omit<typeof import("./${name}.js"), "default" | "initSync"> & { exports: WebAssembly.ModuleImports }>;\n`;
}
