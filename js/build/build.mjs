// `npm run build` and `prepare`. The options are described in docs/contributing.md.

import { parseArgs } from "node:util";
import { ensureNodeModules } from "./prerequisites.mjs";
import { main, run } from "./shell.mjs";

await main(async () => {
  const { values } = parseArgs({
    options: {
      wasm: { type: "string" },
      quick: { type: "boolean" },
      "keep-going": { type: "boolean" },
      relay: { type: "boolean" },
    },
  });
  ensureNodeModules();
  const { buildPackage } = await import("./package.mjs");
  await buildPackage({
    wasm: values.wasm === "none" ? [] : values.wasm?.split(","),
    optimize: values.quick ? [] : undefined,
    types: !values.quick,
    sizes: !values.quick,
    keepGoing: values["keep-going"],
  });
  if (values.relay) run("cargo", ["build", "--release", "-p", "chat-relay"]);
});
