/** React 18 and 19: components and hooks over the same runtime and view. The build marks this entry "use client". */

export { defineAction, defineSuggestionProvider, defineTool } from "../define.ts";
export {
  AssistantOverlay,
  type BoxProps,
  ChatBubble,
  ChatComposer,
  ChatMessages,
  ChatPanel,
  WidgetOutlet,
} from "./components.ts";
export { useChatOverlay, useOverlayState, useTool } from "./hooks.ts";
export { ChatOverlayProvider, type ChatOverlayProviderProps } from "./provider.ts";
export { defineWidget, type WidgetRenderers } from "./widget.ts";
