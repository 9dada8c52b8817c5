/** The explorer's elements. File names and contents only ever become text nodes. */

type Attributes = Record<string, string | number | boolean | undefined>;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  setAttributes(node, attributes);
  node.append(...children);
  return node;
}

/** `undefined` removes an attribute. */
export function setAttributes(node: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) node.removeAttribute(name);
    else node.setAttribute(name, `${value}`);
  }
}

const folder = "M2.5 5.5q0-1.5 1.5-1.5h3.5l2 2H16q1.5 0 1.5 1.5v7q0 1.5-1.5 1.5H4q-1.5 0-1.5-1.5z";
const outlines = {
  back: "M12 4.5 6.5 10 12 15.5",
  chevron: "m8 6 4 4-4 4",
  download: "M10 3v9.5M6 9l4 4 4-4M4 16.5h12",
  file: "M11.5 2.5H6q-1.5 0-1.5 1.5v12q0 1.5 1.5 1.5h8q1.5 0 1.5-1.5V6.5zv4h4",
  folder,
  importFiles: "M10 13V3.5M6 7l4-4 4 4M4 16.5h12",
  importFolder: `${folder}M10 8.75v4.5M7.75 11h4.5`,
  remove: "M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5 6 17h8l1-11.5M8.5 9v4.5M11.5 9v4.5",
  search: "M14 9A5 5 0 1 1 4 9a5 5 0 0 1 10 0m-1.4 3.6L17 17",
};

export function icon(name: keyof typeof outlines): SVGElement {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  ) as [SVGElement, SVGElement];
  setAttributes(svg, { viewBox: "0 0 20 20", "aria-hidden": true, class: name });
  path.setAttribute("d", outlines[name]);
  svg.append(path);
  return svg;
}

export function button(label: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const node = element("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", onClick);
  return node;
}

export function iconButton(
  name: keyof typeof outlines,
  label: string,
  onClick: () => void,
): HTMLButtonElement {
  const node = button("", onClick, { class: "icon", "aria-label": label, title: label });
  node.append(icon(name));
  return node;
}
