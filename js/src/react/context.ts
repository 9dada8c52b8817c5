/** What the provider hands down. */

import { type Context, createContext, useContext } from "react";
import { ChatOverlayError } from "../error.ts";
import type { Shell } from "../overlay/halves.ts";
import type { ChatOverlayConfig } from "../types/overlay.ts";

export const ShellContext: Context<Shell | undefined> = createContext<Shell | undefined>(undefined);

/** As of this render. Apart from the shell, so that an inline config re-renders none of the host's components. */
export const ConfigContext: Context<ChatOverlayConfig> = createContext({});

export function useShell(): Shell {
  const shell = useContext(ShellContext);
  if (shell) return shell;
  throw new ChatOverlayError("NO_PROVIDER", "This component must be inside a <ChatOverlayProvider>.");
}
