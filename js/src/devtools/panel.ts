/** Paints the log: a filter bar over one row for each entry. Only new entries are added on a frame. */

import type { OverlayState } from "../types/state.ts";
import { describe, groups } from "./describe.ts";
import type { Log, LogEntry } from "./log.ts";
import css from "./panel.css";

export interface Panel {
  readonly element: HTMLElement;
  /** Paints on the next frame what has changed since the last. */
  refresh(): void;
}

interface PanelOptions {
  readonly log: Log;
  readonly floating: boolean;
  state(): OverlayState;
  onExport(): void;
  onClose(): void;
}

function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const clock = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

function createRow(entry: LogEntry): HTMLElement {
  const { group, problem, title, note, milliseconds } = describe(entry);
  const summary = create(
    "summary",
    {},
    create("time", {}, clock.format(entry.time)),
    create("span", { className: "kind" }, entry.kind),
    create("span", {}, ...(title ? [create("b", {}, title)] : []), note),
    create("span", {}, milliseconds === undefined ? "" : `${Math.round(milliseconds)} ms`),
  );
  const row = create("details", { className: problem ? "problem" : "" }, summary);
  Object.assign(row.dataset, { group, number: entry.number });
  const showDetail = (): void =>
    row.append(create("pre", { tabIndex: 0 }, JSON.stringify(entry.detail, null, 2)));
  row.addEventListener("toggle", showDetail, { once: true });
  return row;
}

export function createPanel({ log, floating, state, onExport, onClose }: PanelOptions): Panel {
  let chosen = "All";
  let painted = 0;
  let frame = 0;

  const connection = create("span", { className: "connection" });
  const search = create("input", {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter",
    oninput: repaint,
  });
  const chips = ["All", ...groups, "Problems"].map((name) => {
    const onclick = (): void => {
      chosen = name;
      repaint();
    };
    return create("button", { onclick }, name);
  });
  const rows = create("div", { className: "rows" });
  const counts = create("span", {});
  const session = create("span", {});

  function matches(entry: LogEntry): boolean {
    const { group, problem } = describe(entry);
    if (!(chosen === "All" || chosen === group || (chosen === "Problems" && problem))) return false;
    const query = search.value.trim().toLowerCase();
    return !query || `${entry.kind} ${JSON.stringify(entry.detail)}`.toLowerCase().includes(query);
  }

  function paint(): void {
    frame = 0;
    const following = rows.scrollHeight - rows.scrollTop - rows.clientHeight < 30;
    while (Number((rows.firstChild as HTMLElement | null)?.dataset.number) <= log.floor)
      rows.firstChild?.remove();
    for (const entry of log.entries(painted)) {
      if (matches(entry)) rows.append(createRow(entry));
      painted = entry.number;
    }
    if (following) rows.scrollTop = rows.scrollHeight;

    const now = state();
    connection.textContent = connection.dataset.state = now.connection;
    session.textContent = now.sessionId && `Session ${now.sessionId} · ${now.status}`;
    const dropped = log.dropped ? `, ${log.dropped} older dropped` : "";
    counts.textContent = `${rows.childElementCount} of ${log.size} entries${dropped}`;
    for (const chip of chips) chip.ariaPressed = `${chip.textContent === chosen}`;
  }

  function repaint(): void {
    rows.replaceChildren();
    painted = 0;
    paint();
  }

  function clear(): void {
    log.clear();
    repaint();
  }

  const panel = create(
    "section",
    {
      className: floating ? "panel floating" : "panel",
      ariaLabel: "Chat diagnostics",
      // Typing a filter must not trigger the page's shortcuts.
      onkeydown: (event) => event.stopPropagation(),
    },
    create(
      "header",
      {},
      create("h2", {}, "Chat diagnostics"),
      connection,
      create("button", { onclick: clear }, "Clear"),
      create("button", { onclick: onExport }, "Export JSON"),
      create("button", { onclick: onClose, ariaLabel: "Close diagnostics" }, "Close"),
    ),
    create("div", { className: "filters" }, search, ...chips),
    rows,
    create("footer", {}, counts, session),
  );
  const element = document.createElement("chat-overlay-diagnostics");
  const root = element.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  root.append(panel);
  return {
    element,
    refresh() {
      if (!frame) frame = requestAnimationFrame(paint);
    },
  };
}
