/** The overlay as a client of the Go chat servers built on sessionstream and pinocchio. */

import type {
  SessionstreamTransport,
  SnapshotEntity,
  Translation,
  UiEventFrame,
} from "../types/transport.ts";
import { Messages } from "./messages.ts";
import { createSender, type PinocchioOptions, post, routesOf } from "./routes.ts";
import { mapToolEntity, mapToolEvent } from "./tools.ts";
import { mapWidgetEntity, mapWidgetEvent } from "./widgets.ts";

export type { PinocchioOptions };

export interface PinocchioPreset {
  readonly transport: SessionstreamTransport;
  readonly mapEvent: Translation<UiEventFrame>;
  readonly mapEntity: Translation<SnapshotEntity>;
}

/** Config to spread. It remembers the messages under way, so make one for each overlay. */
export function pinocchioPreset(options: PinocchioOptions = {}): PinocchioPreset {
  const messages = new Messages();
  return {
    transport: {
      type: "sessionstream",
      url: `${routesOf(options)}/ws`,
      send: createSender(options, () => messages.lastPrompt),
    },
    mapEvent: ({ name, payload = {} }) =>
      messages.mapEvent(name, Object(payload)) ??
      mapWidgetEvent(name, Object(payload)) ??
      mapToolEvent(name, Object(payload)),
    mapEntity(entity) {
      if (entity.tombstone) return null;
      if (entity.kind === "ChatMessage") return messages.mapEntity(entity);
      if (entity.kind === "ChatWidgetInstance") return mapWidgetEntity(entity);
      return entity.kind === "ChatFrontendToolCall" ? mapToolEntity(entity) : undefined;
    },
  };
}

/** Resolves to a `session.id` of the server's choosing, for a server that takes no other. */
export async function createPinocchioSession(options: PinocchioOptions = {}): Promise<string> {
  const created: { sessionId: string } = await (await post(options, "sessions", {})).json();
  return created.sessionId;
}
