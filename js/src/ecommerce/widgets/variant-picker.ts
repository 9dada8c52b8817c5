/** `commerce.variant-picker`. The choice goes into the context, where the model and the next page load find it. */

import { addAction, till } from "../buying.ts";
import type { Change } from "../commands.ts";
import { h } from "../dom.ts";
import { availability, picture, price, title } from "../parts.ts";
import {
  described,
  type ProductOption,
  type ProductWithVariants,
  productWithVariantsSchema,
  record,
  type Variant,
} from "../shapes.ts";
import type { Canvas, Design } from "../widget.ts";

type Picks = (string | undefined)[];

const fits = (variant: Variant, picks: Picks): boolean =>
  picks.every((value, index) => value === undefined || variant.options[index] === value);

/** The latest choice or Add. Failing that, only colours and foregone choices: nobody's size is guessed. */
function firstPicks({ context }: Canvas, { options, variants }: ProductWithVariants): Picks {
  const selection = context.overlay.getState().context.selection as { variantId?: string } | undefined;
  const added = context.calls.at(-1)?.args as Change | undefined;
  const known =
    variants.find(({ id }) => id === selection?.variantId) ??
    variants.find(({ id }) => id === added?.variantId);
  if (known) return [...known.options];
  const first = variants.find(({ available }) => available) ?? variants[0];
  return options.map(({ values }, index) =>
    values.length === 1 || values[0]?.swatch ? first?.options[index] : undefined,
  );
}

function optionGroup(
  canvas: Canvas,
  option: ProductOption,
  picked: () => string | undefined,
  inStock: (value: string) => boolean,
  pick: (value: string) => void,
): HTMLElement {
  const shown = h("span");
  canvas.watch(() => shown.replaceChildren(picked() ?? ""));
  const choices = option.values.map(({ value, swatch }) => {
    const input = h("input", { type: "radio", name: `${canvas.context.instance.id} ${option.name}` });
    const face = swatch ? h("span.shop-swatch") : h("span.shop-chip", value);
    if (swatch) face.style.backgroundColor = swatch;
    const label = h("label", { title: swatch && value }, input, face);
    input.addEventListener("change", () => pick(value));
    canvas.watch(() => {
      input.checked = picked() === value;
      input.ariaLabel = inStock(value) ? value : `${value}, ${canvas.strings.soldOut}`;
      label.classList.toggle("shop-gone", !inStock(value));
    });
    return label;
  });
  return h("fieldset.shop-option", h("legend", option.name, " ", shown), h("div", choices));
}

export const variantPicker: Design<{ readonly product: ProductWithVariants }> = {
  name: "commerce.variant-picker",
  description: "Let the shopper pick a product's size or colour and add it.",
  request: record({ id: described("Product id") }),
  schema: record({ product: productWithVariantsSchema }),
  resolve: "catalog.product",
  actions: addAction,
  skeleton: "product",
  draw({ product }, canvas) {
    const { options, variants } = product;
    const picks = firstPicks(canvas, product);
    const missing = (): ProductOption | undefined => options[picks.indexOf(undefined)];
    const closest = (): Variant | undefined => variants.find((variant) => fits(variant, picks));
    const chosen = (): Variant | undefined => (missing() ? undefined : closest());

    const groups = options.map((option, index) =>
      optionGroup(
        canvas,
        option,
        () => picks[index],
        (value) => variants.some((variant) => variant.available && fits(variant, picks.with(index, value))),
        (value) => {
          picks[index] = value;
          const variant = chosen();
          const selection = variant && {
            productId: product.id,
            variantId: variant.id,
            options: variant.options,
          };
          canvas.context.overlay.setContext({ selection: selection ?? null });
          canvas.repaint();
        },
      ),
    );

    const summary = h("div.shop-product.shop-small");
    let summarized: string | undefined;
    canvas.watch(() => {
      if (summarized === JSON.stringify(picks)) return;
      summarized = JSON.stringify(picks);
      const offer = missing() ? product : (chosen() ?? { ...product, available: false });
      summary.replaceChildren(
        picture(canvas, closest()?.image ?? product.image),
        h("div", title(canvas, product), price(canvas, offer), availability(canvas, offer)),
      );
    });

    const { addButton, note } = till(
      canvas,
      [product],
      (call) => (call.args as Change).variantId === chosen()?.id,
    );
    const choice = (): Variant | string => {
      const open = missing();
      return open
        ? canvas.say("choose", { Option: open.name, option: open.name.toLowerCase() })
        : (chosen() ?? canvas.strings.soldOut);
    };
    return h(
      "section.chat-card",
      { "aria-label": product.title },
      summary,
      groups,
      addButton(product, choice),
      note,
    );
  },
};
