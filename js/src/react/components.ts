/** The components. Each is a `div` of the host's, with a part of the view in it, so a stream costs React nothing. */

import {
  createElement,
  Fragment,
  type HTMLAttributes,
  type MouseEvent,
  type ReactElement,
  type ReactNode,
  useCallback,
  useContext,
  useEffect,
  useState,
} from "react";
import { createPortal } from "react-dom";
import { styleBox } from "../element/box.ts";
import { lookOf } from "../element/config-change.ts";
import type { Shell } from "../overlay/halves.ts";
import type { ChatOverlay, ChatOverlayConfig } from "../types/overlay.ts";
import { ConfigContext, ShellContext, useShell } from "./context.ts";
import { useChatOverlay, useOverlayState } from "./hooks.ts";
import { placeBubble, placePanel, placePiece } from "./placing.ts";
import { PortalList, usePortals } from "./portals.ts";
import { ChatOverlayProvider, type ChatOverlayProviderProps } from "./provider.ts";

/** `className`, `style` and the rest go to the component's `div`. */
export type BoxProps = Omit<HTMLAttributes<HTMLDivElement>, "children" | "dangerouslySetInnerHTML">;

type Place = (shell: Shell, box: HTMLElement) => () => void;

const COLUMN = "display:flex;flex-direction:column;min-height:0";
const STYLES = {
  floating: ":host{display:contents}",
  panel: ':host{display:contents}:host([data-layout="inline"]){display:block}',
  body: `:host{${COLUMN};flex:1;overflow:auto;outline:0}`,
  messages: `:host{${COLUMN};flex:auto;height:400px}`,
  block: ":host{display:block;flex:none}",
};

function useBox(props: BoxProps, styles: string, place: Place): ReactElement {
  const shell = useShell();
  const look = lookOf(useContext(ConfigContext));
  const [box, setBox] = useState<HTMLElement | null>(null);
  const portals = usePortals(box);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the view reads its look once, when it is placed
  useEffect(() => {
    if (!box) return;
    styleBox(box, styles);
    return place(shell, box);
  }, [shell, box, styles, place, look]);
  return createElement(
    Fragment,
    null,
    createElement("div", { ...props, ref: setBox }),
    createElement(PortalList, { portals }),
  );
}

function Launcher(props: BoxProps): ReactElement {
  return useBox(props, STYLES.floating, placeBubble);
}

function OwnButton(props: HTMLAttributes<HTMLElement>): ReactElement {
  const overlay = useChatOverlay();
  return createElement("button", {
    "aria-expanded": useOverlayState((state) => state.open),
    ...props,
    type: "button",
    onClick(event: MouseEvent<HTMLElement>) {
      props.onClick?.(event);
      if (!event.defaultPrevented) overlay.toggle();
    },
  });
}

/** The launcher. With children it is a plain `button` around them, in the page's flow and styles. */
export function ChatBubble(props: HTMLAttributes<HTMLElement>): ReactElement {
  return createElement(props.children === undefined ? Launcher : OwnButton, props);
}

/** The window. Children take the place of all that is under its header, from when it is first opened. */
export function ChatPanel({ children, ...props }: BoxProps & { children?: ReactNode }): ReactElement {
  const { theme } = useContext(ConfigContext);
  const isOpen = useOverlayState((state) => state.open);
  const [wasOpen, setWasOpen] = useState(false);
  if (isOpen && !wasOpen) setWasOpen(true);
  const [body, setBody] = useState<HTMLElement>();
  const hasBody = children !== undefined;
  const place = useCallback<Place>(
    (shell, box) => {
      const body = hasBody ? createBody() : undefined;
      setBody(body);
      return placePanel(shell, box, body);
    },
    [hasBody],
  );
  const box = useBox({ ...props, ...{ "data-layout": theme?.layout } }, STYLES.panel, place);
  return createElement(Fragment, null, box, body && wasOpen && createPortal(children, body));
}

function createBody(): HTMLElement {
  const body = document.createElement("div");
  body.slot = "body";
  body.tabIndex = -1;
  styleBox(body, STYLES.body);
  return body;
}

const placeMessages: Place = (shell, box) => placePiece(shell, box, { kind: "messages" });
const placeComposer: Place = (shell, box) => placePiece(shell, box, { kind: "composer" });

/** The scrolling conversation, with its widgets, tool calls and approvals. */
export function ChatMessages(props: BoxProps): ReactElement {
  return useBox(props, STYLES.messages, placeMessages);
}

/** The suggestions and the message box. */
export function ChatComposer(props: BoxProps): ReactElement {
  return useBox(props, STYLES.block, placeComposer);
}

/** One widget of the conversation, anywhere in the page. `id` is the widget's. */
export function WidgetOutlet({ id, ...props }: BoxProps & { id: string }): ReactElement {
  const place = useCallback<Place>((shell, box) => placePiece(shell, box, { kind: "widget", id }), [id]);
  return useBox(props, STYLES.block, place);
}

/** Launcher and window together. Without `config` or `overlay` it uses the provider above it. */
export function AssistantOverlay({
  config,
  overlay,
  children,
  ...props
}: BoxProps & { config?: ChatOverlayConfig; overlay?: ChatOverlay; children?: ReactNode }): ReactElement {
  const hasProvider = !!useContext(ShellContext) && !config && !overlay;
  const parts = createElement(Fragment, null, createElement(Assembly, props), children);
  if (hasProvider) return parts;
  return createElement(ChatOverlayProvider, { config, overlay } as ChatOverlayProviderProps, parts);
}

const placeWhole: Place = ({ overlay }, box) => {
  overlay.mount(box);
  return overlay.unmount;
};

function Assembly(props: BoxProps): ReactElement {
  const { theme } = useContext(ConfigContext);
  return useBox({ ...props, ...{ "data-layout": theme?.layout } }, STYLES.panel, placeWhole);
}
