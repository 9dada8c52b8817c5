/** The overlay, its state and its tools, from any component under the provider. */

import { useEffect, useInsertionEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { defineTool, type ToolOptions } from "../define.ts";
import { emptyState } from "../overlay/empty-state.ts";
import type { ChatOverlay, ToolDefinition } from "../types/overlay.ts";
import type { Schema } from "../types/schema.ts";
import type { OverlayState } from "../types/state.ts";
import { useShell } from "./context.ts";
import { Steady } from "./steady.ts";

export function useChatOverlay(): ChatOverlay {
  return useShell().overlay;
}

/** The component renders again only when what `select` gives has changed. A server sees the empty state. */
export function useOverlayState(): OverlayState;
export function useOverlayState<Selected>(
  select: (state: OverlayState) => Selected,
  isEqual?: (before: Selected, after: Selected) => boolean,
): Selected;
export function useOverlayState(
  select = (state: OverlayState): unknown => state,
  isEqual: (before: unknown, after: unknown) => boolean = Object.is,
): unknown {
  const overlay = useChatOverlay();
  const [read, readOnServer] = useMemo(() => {
    let last: { state: OverlayState; selected: unknown } | undefined;
    // React asks many times for one state, and must get one answer even if `select` builds an object.
    const from = (state: OverlayState): unknown => {
      if (last?.state === state) return last.selected;
      const selected = select(state);
      last = { state, selected: last && isEqual(last.selected, selected) ? last.selected : selected };
      return last.selected;
    };
    let empty: OverlayState | undefined;
    const onServer = (): unknown => {
      empty ??= emptyState();
      return from(empty);
    };
    return [() => from(overlay.getState()), onServer];
  }, [overlay, select, isEqual]);
  return useSyncExternalStore(overlay.subscribe, read, readOnServer);
}

/** Offers a tool while the component is mounted. Each call sees the props and state of the latest render. */
export function useTool(tool: ToolDefinition): void;
export function useTool<const Input extends Schema = { type: "object" }>(
  name: string,
  options: ToolOptions<Input>,
): void;
export function useTool(nameOrTool: string | ToolDefinition, options: ToolOptions<Schema> = {}): void {
  const overlay = useChatOverlay();
  const tool: ToolDefinition = typeof nameOrTool === "string" ? defineTool(nameOrTool, options) : nameOrTool;
  const [steady] = useState(() => new Steady(tool));
  const unregister = useRef<(() => void) | undefined>(undefined);
  useInsertionEffect(() => {
    if (!steady.follow(tool) || !unregister.current) return;
    unregister.current();
    unregister.current = overlay.registerTool(steady.copy);
  });
  useEffect(() => {
    unregister.current = overlay.registerTool(steady.copy);
    return () => {
      unregister.current?.();
      unregister.current = undefined;
    };
  }, [overlay, steady]);
}
