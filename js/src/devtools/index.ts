/** `chat-overlay/devtools`: a panel that shows what an overlay sends, receives and runs. */

import { ChatOverlayError } from "../error.ts";
import type { ChatOverlay } from "../types/overlay.ts";
import { Log, type LogEntry } from "./log.ts";
import { createPanel } from "./panel.ts";
import { record } from "./record.ts";

export type { LogEntry };

export interface DiagnosticsOptions {
  /** An element or a selector to fill. By default the panel floats at the bottom left. */
  readonly target?: Element | string;
  /** How many entries are kept: 1,000 by default. */
  readonly limit?: number;
}

export interface DiagnosticsReport {
  readonly version: 1;
  readonly exportedAt: string;
  readonly userAgent: string;
  readonly sessionId: string;
  readonly connection: string;
  /** How many older entries made way for these. */
  readonly dropped: number;
  readonly entries: readonly LogEntry[];
}

export interface Diagnostics {
  /** What "Export JSON" saves. */
  export(): DiagnosticsReport;
  /** Removes the panel and stops recording. */
  close(): void;
}

function download(report: DiagnosticsReport): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(report, null, 2)], { type: "application/json" }));
  link.download = "chat-diagnostics.json";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Shows the panel and records from now on. */
export function openDiagnostics(
  overlay: ChatOverlay,
  { target, limit = 1000 }: DiagnosticsOptions = {},
): Diagnostics {
  const parent = typeof target === "string" ? document.querySelector(target) : (target ?? document.body);
  if (!parent) {
    throw new ChatOverlayError(
      "INVALID_CONFIG",
      `The diagnostics target "${target ?? "body"}" is not in the page.`,
    );
  }
  if (!Number.isInteger(limit) || limit < 1) {
    throw new ChatOverlayError(
      "INVALID_CONFIG",
      `The diagnostics limit must be a whole number from 1, not ${limit}.`,
    );
  }
  const log = new Log(limit);
  const diagnostics: Diagnostics = {
    export() {
      const { sessionId, connection } = overlay.getState();
      return {
        version: 1,
        exportedAt: new Date().toISOString(),
        userAgent: navigator.userAgent,
        sessionId,
        connection,
        dropped: log.dropped,
        entries: log.entries(),
      };
    },
    close() {
      stop();
      panel.element.remove();
    },
  };
  const panel = createPanel({
    log,
    floating: !target,
    state: () => overlay.getState(),
    onExport: () => download(diagnostics.export()),
    onClose: diagnostics.close,
  });
  const stop = record(overlay, (kind, detail, time) => {
    log.add(kind, detail, time);
    panel.refresh();
  });
  parent.append(panel.element);
  return diagnostics;
}
