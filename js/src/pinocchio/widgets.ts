/** Pinocchio's widgets in our words. They have no version, so the definition registered last draws them. */

import type { SnapshotEntity } from "../types/transport.ts";
import type { Mapped } from "./messages.ts";

interface Payload {
  readonly instanceId?: string;
  readonly widgetName?: string;
  readonly parentMessageId?: string;
  readonly status?: string;
  readonly props?: object;
  readonly patch?: object;
  readonly patchPaths?: readonly string[];
}

const statusOf = ({ status = "" }: Payload): string | undefined =>
  /^WIDGET_STATUS_(DRAFT|STREAMING|READY|ERROR)$/.exec(status)?.[1]?.toLowerCase();

const widgetOf = (payload: Payload) => ({
  id: payload.instanceId,
  widget: payload.widgetName,
  parentMessageId: payload.parentMessageId,
  status: statusOf(payload) ?? "streaming",
  props: payload.props ?? {},
});

const pointerTo = (key: string): string => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

export function mapWidgetEvent(name: string, payload: Payload): Mapped | undefined {
  const { instanceId: id, patchPaths } = payload;
  const status = statusOf(payload);
  const setStatus = (status: string) => ({ name: "widget.complete", payload: { id, status } });
  switch (name) {
    case "ChatWidgetInstanceStarted":
      return [{ name: "widget.upsert", payload: widgetOf(payload) }];
    case "ChatWidgetInstancePatched": {
      const patch = Object.entries(payload.patch ?? {})
        .filter(([key]) => !patchPaths?.length || patchPaths.includes(key))
        .map(([key, value]) => ({ op: "set", path: pointerTo(key), value }));
      return [{ name: "widget.patch", payload: { id, patch } }, ...(status ? [setStatus(status)] : [])];
    }
    case "ChatWidgetInstanceCompleted":
      return [setStatus(status ?? "ready")];
    case "ChatWidgetInstanceRemoved":
      return [setStatus("removed")];
  }
}

export function mapWidgetEntity({ payload }: SnapshotEntity): Partial<SnapshotEntity> {
  return { kind: "Widget", payload: widgetOf(Object(payload)) };
}
