import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createProject } from "./project.mjs";

test("definitions infer their types from JSON Schema, Zod and protobuf-es", (t) => {
  const project = createProject(t);
  project.write("inference.ts", readFileSync(new URL("inference.ts", import.meta.url)));
  project.typeCheck("inference.ts");
});
