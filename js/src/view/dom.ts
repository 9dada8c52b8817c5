/** Builds the view's elements. A named one has the class `chat-<name>` and is the shadow part `<name>`. */

type Child = Node | string;

/** `name` may be followed by modifiers, as in "button primary". */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  name = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (name) {
    element.className = `chat-${name}`;
    element.setAttribute("part", name);
  }
  element.append(...children);
  return element;
}

export function button(name: string, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = el("button", name, ...children);
  element.type = "button";
  element.onclick = onClick;
  return element;
}

export function iconButton(name: string, label: string, shape: Icon, onClick: () => void): HTMLButtonElement {
  const element = button(`icon-button ${name}`, onClick, icon(shape));
  element.ariaLabel = element.title = label;
  return element;
}

/** Gives text from a person or a model its own direction. */
export function autoDirection<Target extends HTMLElement>(element: Target): Target {
  element.dir = "auto";
  return element;
}

/** Lets the keyboard reach a box that scrolls. */
export function scrollable<Target extends HTMLElement>(element: Target, label: string): Target {
  element.tabIndex = 0;
  element.role = "group";
  element.ariaLabel = label;
  return element;
}

/** Returns a function that runs `paint` only when its arguments differ from the last ones. */
export function whenChanged<Args extends unknown[]>(paint: (...args: Args) => void): (...args: Args) => void {
  let last: Args | undefined;
  return (...args) => {
    if (last?.every((value, index) => value === args[index])) return;
    last = args;
    paint(...args);
  };
}

const ICONS = {
  alert: "M12 3a9 9 0 1 0 .01 0M12 8v5m0 3.2v.1",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m9 6 6 6-6 6",
  clip: "m19 12-7 7a4.6 4.6 0 0 1-7-7l7.5-7.5a3.2 3.2 0 0 1 4.5 4.5l-7 7a1.4 1.4 0 0 1-2-2l6-6",
  close: "m6 6 12 12M18 6 6 18",
  copy: "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2M5 15a2 2 0 0 1-1-2V6a2 2 0 0 1 2-2h7a2 2 0 0 1 2 1",
  down: "M12 5v14m-6-6 6 6 6-6",
  history: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 2",
  pencil: "m4 20 1-5L16 4l4 4L9 19zm9-13 4 4",
  person: "M12 4a4 4 0 1 0 .01 0M4.5 20c1-6 14-6 15 0",
  plus: "M12 5v14M5 12h14",
  retry: "M4 4v5h5M4.5 9A8 8 0 1 1 4.3 14",
  skip: "M12 3a9 9 0 1 0 .01 0M6 6l12 12",
  spark: "M12 3c.7 5.5 3.5 8.3 9 9-5.5.7-8.3 3.5-9 9-.7-5.5-3.5-8.3-9-9 5.5-.7 8.3-3.5 9-9z",
  stop: "M7 7h10v10H7z",
  thumb: "M8 10v10H4V10h4l4-7q3 1 2 6h4q3 0 2 3l-1 6q-1 2-3 2H8",
  up: "M12 19V5m-6 6 6-6 6 6",
};

export type Icon = keyof typeof ICONS;

/** A lazy part passes its own `outline`, on a grid of 24. */
export function icon(shape: Icon): SVGElement;
export function icon(name: string, outline: string): SVGElement;
export function icon(shape: string, outline = ICONS[shape as Icon]): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", `chat-icon ${shape}`);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", outline);
  return svg;
}
