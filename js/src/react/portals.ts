/**
 * React content inside the view. It is rendered through a portal, so it has the host's context, into a child
 * of the shadow host that a slot shows in place, so the page's style sheets reach it.
 */

import {
  Component,
  createElement,
  memo,
  type ReactNode,
  Suspense,
  useContext,
  useEffect,
  useState,
  useSyncExternalStore,
} from "react";
import { createPortal } from "react-dom";
import { ChatOverlayError } from "../error.ts";
import type { ChatOverlay, ChatOverlayConfig, Rendered } from "../types/overlay.ts";
import { ConfigContext } from "./context.ts";

type Renderer = (context: never) => ReactNode;
/** The renderer as the latest config has it. */
export type FindRenderer = (config: ChatOverlayConfig) => Renderer;

interface Portal {
  readonly container: HTMLElement;
  readonly find: FindRenderer;
  readonly context: object;
  fail(cause: unknown): void;
}

export class Portals {
  readonly #open = new Map<HTMLElement, Portal>();
  readonly #listeners = new Set<() => void>();
  #list: readonly Portal[] | undefined;

  readonly list = (): readonly Portal[] => {
    this.#list ??= [...this.#open.values()];
    return this.#list;
  };

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  put(container: HTMLElement, portal: Portal | undefined): void {
    if (portal) this.#open.set(container, portal);
    else this.#open.delete(container);
    // A long history opens many at once, and React hears of them together.
    if (this.#list) queueMicrotask(() => this.#tell());
    this.#list = undefined;
  }

  #tell(): void {
    for (const listener of this.#listeners) listener();
  }
}

/** By the element that a view is mounted in, or by overlay. */
const owners = new WeakMap<object, Portals>();
let lastSlot = 0;

export function usePortals(owner: object | null): Portals {
  const [portals] = useState(() => new Portals());
  useEffect(() => {
    if (owner) owners.set(owner, portals);
  }, [owner, portals]);
  return portals;
}

/** Like the promise of an async renderer, each result rejects if its content throws. The view then falls back. */
export function openPortal(
  el: HTMLElement,
  context: { readonly overlay: ChatOverlay },
  find: FindRenderer,
): Rendered<unknown> {
  const { host } = el.getRootNode() as ShadowRoot;
  const portals = owners.get(host.parentNode ?? host) ?? owners.get(context.overlay);
  if (!portals) throw new ChatOverlayError("NO_PROVIDER", "A React widget needs a <ChatOverlayProvider>.");
  const container = host.appendChild(document.createElement("div"));
  container.slot = `widget-${++lastSlot}`;
  el.appendChild(document.createElement("slot")).name = container.slot;
  const update = (context: object): Promise<never> =>
    new Promise((_, fail) => portals.put(container, { container, find, context, fail }));
  const destroy = (): void => {
    portals.put(container, undefined);
    container.remove();
  };
  return Object.assign(update(context), { update, destroy });
}

class Boundary extends Component<{ portal: Portal; children?: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override componentDidCatch(cause: unknown): void {
    this.props.portal.fail(cause);
  }

  override render(): ReactNode {
    return this.state.hasFailed ? null : createElement(Suspense, null, this.props.children);
  }
}

interface ContentProps {
  readonly portal: Portal;
  readonly render: Renderer;
}

/** Calls the renderer, as making it a component would reset the state of one that is written inline. */
const Content = ({ portal, render }: ContentProps): ReactNode => render(portal.context as never);

const PortalContent = memo((props: ContentProps) =>
  createPortal(createElement(Boundary, props, createElement(Content, props)), props.portal.container),
);

export function PortalList({ portals }: { portals: Portals }): ReactNode {
  const config = useContext(ConfigContext);
  return useSyncExternalStore(portals.subscribe, portals.list, portals.list).map((portal) =>
    createElement(PortalContent, { key: portal.container.slot, portal, render: portal.find(config) }),
  );
}
