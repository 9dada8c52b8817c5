/** Puts the view's parts into the elements that React renders, and lets the parts of one overlay find each other. */

import type { Shell } from "../overlay/halves.ts";
import { createLauncher } from "../view/launcher.ts";
import type { Neighbours, Piece } from "./pieces.ts";

const neighbourhoods = new WeakMap<Shell, Neighbours>();

function neighboursOf(shell: Shell): Neighbours {
  const neighbours = neighbourhoods.get(shell) ?? {};
  neighbourhoods.set(shell, neighbours);
  return neighbours;
}

/** The bubble shows the panel's own launcher, which the view marks as open or unread, with the view's styles. */
function lendLauncher({ bubble, panel }: Neighbours): void {
  if (!bubble) return;
  const { launcher, root } = panel ?? bubble;
  if (launcher.parentNode !== bubble.root) bubble.root.replaceChildren(launcher);
  bubble.root.adoptedStyleSheets = [...root.adoptedStyleSheets];
}

export function placeBubble(shell: Shell, box: HTMLElement): () => void {
  const neighbours = neighboursOf(shell);
  const bubble = createLauncher(shell.config, shell.overlay.toggle);
  neighbours.bubble = bubble;
  box.append(bubble.element);
  lendLauncher(neighbours);
  return () => {
    bubble.element.remove();
    if (neighbours.bubble === bubble) neighbours.bubble = undefined;
  };
}

export function placePanel(shell: Shell, box: HTMLElement, body: HTMLElement | undefined): () => void {
  const neighbours = neighboursOf(shell);
  shell.overlay.mount(box);
  const panel = shell.parts;
  if (!panel) return () => {};
  Object.assign(neighbours, { panel, body });
  panel.launcher.remove();
  if (body) {
    body.onfocus = () => neighbours.composer?.input.focus({ preventScroll: true });
    panel.element.append(body);
  }
  // The view adds its styles when it adds the panel.
  const observer = new MutationObserver(() => lendLauncher(neighbours));
  observer.observe(panel.root, { childList: true });
  lendLauncher(neighbours);
  return () => {
    observer.disconnect();
    shell.overlay.unmount();
    neighbours.panel = neighbours.body = undefined;
    lendLauncher(neighbours);
  };
}

export function placePiece(shell: Shell, box: HTMLElement, piece: Piece): () => void {
  const parts = createLauncher(shell.config, shell.overlay.toggle);
  let hide: (() => void) | undefined;
  let isPlaced = true;
  const show = (): void => {
    shell.load(import("./pieces.ts")).then(
      ([{ mountPiece }, engine]) => {
        if (!isPlaced || shell.destroyed) return;
        engine.connect();
        hide = engine.showView((host) => mountPiece(host, piece, neighboursOf(shell)), parts);
      },
      () => isPlaced && addEventListener("online", show, { once: true }),
    );
  };
  parts.launcher.remove();
  box.append(parts.element);
  show();
  return () => {
    isPlaced = false;
    removeEventListener("online", show);
    hide?.();
    parts.element.remove();
  };
}
