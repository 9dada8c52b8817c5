/** Reads the `context` option in any of its forms. */

import { withPatience } from "./patience.ts";

type Context = Record<string, unknown>;

/** A part that fails, or is not JSON, is reported and left out, so that the message still goes. */
export async function readContext(
  source: object | undefined,
  onError: (error: unknown) => void,
): Promise<Context> {
  const read = async (part: unknown, check?: (value: unknown) => unknown): Promise<unknown> => {
    try {
      const value = typeof part === "function" ? await withPatience(part.call(source)) : part;
      check?.(value);
      return value;
    } catch (error) {
      onError(error);
    }
  };
  const parts = Object.entries((await read(source)) ?? {}).map(async ([name, part]) => [
    name,
    await read(part, JSON.stringify),
  ]);
  const { get, ...named } = Object.fromEntries(await Promise.all(parts));
  return { ...named, ...get };
}
