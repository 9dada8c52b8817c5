/** Which OPFS folder a call works in. It is asked at each call, so it follows a change of user. */

import { ChatOverlayError } from "../error.ts";

export interface Place {
  /** The OPFS folder that paths start from and cannot leave. "assistant" by default. */
  readonly root?: string;
  /** Gives the signed-in user's id, or nothing for a guest. Each then has a folder of their own in `root`. */
  readonly user?: () => string | number | null | undefined;
}

export function rootOf({ root = "assistant", user }: Place): string {
  const names = root.split("/").filter(Boolean);
  if (user === undefined) return names.join("/");
  const id = typeof user === "function" ? (user() ?? "") : null;
  // A promise or an object would read the same for everyone.
  if (typeof id !== "string" && !Number.isFinite(id)) {
    throw new ChatOverlayError(
      "INVALID_CONFIG",
      "`user` must be a function that returns the id at once, as a string or a number.",
    );
  }
  return [...names, id === "" ? "guest" : `user-${encodeURIComponent(`${id}`)}`].join("/");
}
