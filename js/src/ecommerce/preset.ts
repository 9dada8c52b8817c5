/** The twelve widgets, their commands and the cart's context, as config to spread. */

import type { ActionDefinition, CallContext, ChatOverlayConfig, WidgetDefinition } from "../types/overlay.ts";
import { type CartFollower, followCart, summarizeCart } from "./cart-context.ts";
import { type Catalog, catalogResolvers } from "./catalog.ts";
import { type Cart, cartCommands, handoffInput, openCheckout } from "./commands.ts";
import { type Design, toDefinition } from "./widget.ts";
import { designs } from "./widgets/index.ts";

type Designs = typeof designs;
type PropsOf<Of> = Of extends Design<infer Props> ? Props : never;

/** A function of the page, the name of a server tool, or `false` to leave the widget out. */
export type Resolver<Props> =
  | string
  | false
  // biome-ignore lint/suspicious/noExplicitAny: each widget has its own request, checked against its schema
  | ((request: any, context: CallContext) => Props | Promise<Props>);

export interface EcommerceOptions {
  /** Runs the commands in the page, and resolves the cart and checkout widgets. */
  readonly cart?: Cart;
  /** Resolves the product widgets and cart proposals in the page. */
  readonly catalog?: Catalog;
  /** By widget. It wins over `cart` and `catalog`. */
  readonly resolve?: { readonly [Name in keyof Designs]?: Resolver<PropsOf<Designs[Name]>> };
  /** Handles `handoff.request`. A `message` in its result is shown to the shopper. */
  handoff?(request: { reason?: string }, context: CallContext): unknown;
}

export type EcommerceConfig = Required<Pick<ChatOverlayConfig, "widgets" | "actions">> &
  Pick<ChatOverlayConfig, "context" | "setup">;

export function ecommercePreset(options: EcommerceOptions = {}): EcommerceConfig {
  const { cart, catalog, handoff } = options;
  const resolvers: Record<string, Resolver<unknown> | undefined> = {
    ...(catalog && catalogResolvers(catalog)),
    ...(cart && { "cart-preview": () => cart.get(), "checkout-handoff": () => cart.get() }),
    ...options.resolve,
  };
  const widgets = Object.entries(designs).flatMap(([name, design]): WidgetDefinition[] => {
    const resolve = resolvers[name] ?? design.resolve;
    return resolve ? [{ ...toDefinition(design as Design<unknown>), resolve }] : [];
  });
  const actions: Record<string, ActionDefinition> = handoff
    ? { "handoff.request": { input: handoffInput, run: handoff } }
    : {};
  if (!cart) return { widgets, actions };

  const followers = new Set<CartFollower>();
  let checkout: { callId: string; url: string } | undefined;
  const commands = cartCommands(cart, {
    changed() {
      for (const follower of followers) follower.changed();
    },
    checkoutStarted(callId, url) {
      checkout = { callId, url };
    },
  });
  return {
    widgets,
    actions: { ...actions, ...commands },
    context: { cart: () => summarizeCart(cart) },
    setup(overlay) {
      const follower = followCart(overlay, cart);
      followers.add(follower);
      // A widget opens the checkout itself. For a bare command we do, once its outcome is on record.
      const stopListening = overlay.on("tool", ({ id, widgetId, result }) => {
        if (id === checkout?.callId && !widgetId && result?.ok) openCheckout(overlay, checkout.url);
      });
      return () => {
        followers.delete(follower);
        follower.stop();
        stopListening();
      };
    },
  };
}
