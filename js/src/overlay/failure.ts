/** Reads what the integrator's code threw, which may be anything. */

export const messageOf = (error: unknown): string => String(Object(error).message ?? error);

export function codeOf(error: unknown, fallback: string): string {
  const { code } = Object(error);
  return typeof code === "string" && code ? code : fallback;
}
