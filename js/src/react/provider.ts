/** The provider, and the life of the overlay that it makes from a config. */

import {
  createElement,
  type ReactElement,
  type ReactNode,
  useEffect,
  useInsertionEffect,
  useState,
} from "react";
import { identityOf, replaceConfig } from "../element/config-change.ts";
import { ChatOverlayError } from "../error.ts";
import type { Shell } from "../overlay/halves.ts";
import { createShell } from "../overlay/shell.ts";
import { shells } from "../overlay/shells.ts";
import type { ChatOverlay, ChatOverlayConfig } from "../types/overlay.ts";
import { ConfigContext, ShellContext } from "./context.ts";
import { PortalList, usePortals } from "./portals.ts";
import { SteadyConfig } from "./steady.ts";

export type ChatOverlayProviderProps = { readonly children?: ReactNode } & (
  | { readonly config: ChatOverlayConfig; readonly overlay?: undefined }
  | { readonly overlay: ChatOverlay; readonly config?: undefined }
);

/** Making one does nothing yet, so React may throw it away, or do it on a server. */
class OwnOverlay {
  readonly identity: string;
  readonly shell: Shell;
  readonly #steady: SteadyConfig;
  #isStarted = false;
  #holders = 0;

  constructor(config: ChatOverlayConfig) {
    this.identity = identityOf(config);
    this.#steady = new SteadyConfig(config);
    this.shell = createShell(this.#steady.config);
  }

  follow(config: ChatOverlayConfig): void {
    const hasChanged = this.#steady.follow(config);
    replaceConfig(this.shell, this.#steady.config);
    if (hasChanged) this.shell.engine?.redefine();
  }

  /** StrictMode lets go and takes hold again at once, which must not cost the connection. */
  hold(): () => void {
    this.#holders++;
    if (!this.#isStarted) this.shell.start();
    this.#isStarted = true;
    return () => {
      this.#holders--;
      queueMicrotask(() => this.#holders || this.shell.overlay.destroy());
    };
  }
}

function useOwnShell(config: ChatOverlayConfig | undefined): Shell | undefined {
  let [own, setOwn] = useState(() => config && new OwnOverlay(config));
  if (own?.identity !== (config && identityOf(config))) {
    own = config && new OwnOverlay(config);
    setOwn(own);
  }
  // The earliest effect, so that those of the children find the new config.
  useInsertionEffect(() => config && own?.follow(config), [own, config]);
  useEffect(() => {
    if (!own?.shell.destroyed) return own?.hold();
    // The tree was hidden and is back. The next render makes another.
    setOwn(undefined);
  }, [own]);
  return own?.shell;
}

/** With `config` it makes an overlay, and destroys it on unmount. An `overlay` stays the caller's. */
export function ChatOverlayProvider({ config, overlay, children }: ChatOverlayProviderProps): ReactElement {
  const shell = useOwnShell(overlay ? undefined : (config ?? {})) ?? shells.get(overlay as ChatOverlay);
  if (!shell) throw new ChatOverlayError("INVALID_ARGS", "`overlay` must come from createChatOverlay.");
  // For widgets in a view that the host has mounted itself.
  const portals = usePortals(shell.overlay);
  return createElement(
    ShellContext.Provider,
    { value: shell },
    createElement(
      ConfigContext.Provider,
      { value: config ?? shell.config },
      children,
      createElement(PortalList, { portals }),
    ),
  );
}
