// `npm start`: from a fresh clone to the running demo. Arguments go to the demo.

import { spawn } from "node:child_process";
import { ensureNodeModules } from "./prerequisites.mjs";
import { main, root } from "./shell.mjs";

const parent = process.ppid;

await main(async () => {
  ensureNodeModules();
  const { buildPackage, dist } = await import("./package.mjs");
  const { cargoBuild } = await import("./wasm.mjs");
  // On the large worker modules `wasm-opt` takes minutes, for bytes that do not matter on localhost.
  await buildPackage({ optimize: ["sdk"], types: false, sizes: false });
  const { buildNotes } = await import("../../demo/notes/build.mjs");
  await buildNotes({ dist });
  const { executable } = cargoBuild(["-p", "chat-demo"]);
  const args = process.argv.slice(2);
  if (!args.some((arg) => /^--dist(=|$)/.test(arg))) args.push("--dist", dist);
  const demo = spawn(executable, args, { cwd: root, stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => demo.kill(signal));
  // A signal to npm may end only the shell between us, which would leave the demo holding its port.
  setInterval(() => process.ppid !== parent && !demo.killed && demo.kill(), 200);
  demo.on("exit", (code) => process.exit(code ?? 1));
});
