// A direct widget for the gallery: its props are the model's own words, so it fills in as they arrive.

const element = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};

export const packingList = {
  name: "trip.packing-list",
  version: "1",
  description:
    "The twelve below are resolved from the shop's data, so they wait behind a placeholder. This one is direct: it fills in as the model writes.",
  schema: {
    type: "object",
    properties: { title: { type: "string" }, items: { type: "array", items: { type: "string" } } },
    required: ["title", "items"],
  },
  render(el, { props: { title = "", items = [] } }) {
    const list = element("ul", ...items.map((item) => element("li", item)));
    list.style.margin = "8px 0 0";
    list.style.paddingInlineStart = "20px";
    el.className = "chat-card";
    el.style.padding = "14px 16px";
    el.append(element("strong", title), list);
  },
};

export const packingSample = {
  title: "Two nights on the coast path",
  items: ["Tent and pegs", "Rain shell", "Stove, gas and matches", "Three pairs of wool socks", "Lantern"],
};

/** The operations that a relay sends while a model writes these props, a word at a time. */
export function* patchesOf({ title, items }) {
  function* write(path, text) {
    yield { op: "set", path, value: "" };
    for (const value of text.split(/(?= )/)) yield { op: "append", path, value };
  }
  yield* write("/title", title);
  yield { op: "set", path: "/items", value: [] };
  for (const [index, item] of items.entries()) yield* write(`/items/${index}`, item);
}
