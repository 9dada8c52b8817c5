/** Builds elements. A string only ever becomes a text node or an attribute's value. */

export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | boolean | undefined>;

/** `h("p.chat-muted", "text")`: a tag with its classes, then children and attribute records in any order. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  ...contents: (Child | Child[] | Attributes)[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag as Tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const content of contents.flat()) {
    if (!content) continue;
    if (typeof content === "string" || content instanceof Node) element.append(content);
    else {
      for (const [name, value] of Object.entries(content)) {
        if (value) element.setAttribute(name, value === true ? "" : value);
      }
    }
  }
  return element;
}

const outlines = {
  alert: "M12 8v5m0 3.5v.01M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18",
  bag: "M5 8h14l1 12H4zM9 11V7a3 3 0 0 1 6 0v4",
  box: "m12 3 8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  chat: "M4 5h16v11h-8l-5 4v-4H4zM8.5 10.5h7",
  check: "m5 12.5 4.5 4.5L19 7.5",
  cross: "m7 7 10 10M17 7 7 17",
  image: "M4 5h16v14H4zM4 16l5-5 7 8m-2.5-3 2.5-2.5 4 4",
  left: "m14.5 6-6 6 6 6",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  right: "m9.5 6 6 6-6 6",
  ruler: "M3 8h18v8H3zM7.5 8v3M12 8v4m4.5-4v3",
  shield: "m12 3 7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6zM9 12l2 2 4-4",
  tag: "M4 4h8l9 9-8 8-9-9zM8.5 8.5v.01",
};

export type IconName = keyof typeof outlines;

export function icon(name: IconName): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", name === "left" || name === "right" ? "shop-icon shop-pointing" : "shop-icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", outlines[name]);
  return svg;
}
