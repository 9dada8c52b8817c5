/** Reads the `context` option in any of its forms. */

import { withPatience } from "./patience.ts";

type Context = Record<string, unknown>;

/** A part that fails is reported and left out, so that the message still goes. */
export async function readContext(
  source: object | undefined,
  onError: (error: unknown) => void,
): Promise<Context> {
  const read = async (part: unknown): Promise<unknown> => {
    try {
      return typeof part === "function" ? await withPatience(part.call(source)) : part;
    } catch (error) {
      onError(error);
    }
  };
  const parts = Object.entries((await read(source)) ?? {}).map(async ([name, part]) => [
    name,
    await read(part),
  ]);
  const { get, ...named } = Object.fromEntries(await Promise.all(parts));
  return { ...named, ...get };
}
