/** Node's own modules, reached without an `import`, which browser bundlers would try to resolve. */

import { ChatOverlayError } from "../error.ts";

export interface CommandLine {
  values: Record<string, string | boolean | undefined>;
  positionals: string[];
}

interface Builtins {
  crypto: { createHash(algorithm: string): { update(text: string): { digest(encoding: "hex"): string } } };
  fs: {
    existsSync(path: string): boolean;
    readFileSync(path: string): Uint8Array;
    writeFileSync(path: string, text: string): void;
    mkdirSync(path: string, options: { recursive: true }): void;
    renameSync(from: string, to: string): void;
  };
  path: { dirname(path: string): string; join(...parts: string[]): string; resolve(path: string): string };
  process: { argv: string[]; exit(code: number): never };
  url: { pathToFileURL(path: string): URL };
  util: { parseArgs(config: object): CommandLine };
}

export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  const { process } = globalThis as { process?: { getBuiltinModule?(name: string): unknown } };
  if (!process?.getBuiltinModule) {
    throw new ChatOverlayError("NODE_REQUIRED", "Generating from a catalog needs Node 20.16, 22.3 or newer.");
  }
  return process.getBuiltinModule(name) as Builtins[Name];
}
