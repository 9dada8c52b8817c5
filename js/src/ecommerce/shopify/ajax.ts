/** Requests to Shopify's Ajax API, which a theme's pages reach on their own origin. */

import { ChatOverlayError } from "../../error.ts";
import { type Money, moneyFromUnits } from "../money.ts";

const TIMEOUT_MS = 10_000;

export interface ShopifyOptions {
  /** The locale's root, such as `/fr-ca/`. By default `Shopify.routes.root`, else `/`. */
  readonly root?: string;
}

export function shopUrl({ root }: ShopifyOptions, path: string): string {
  const { Shopify } = globalThis as { Shopify?: { routes?: { root?: string } } };
  return (root ?? Shopify?.routes?.root ?? "/").replace(/\/?$/, "/") + path;
}

/** Shopify counts hundredths in every currency: 1,000 yen is 100000. */
export const shopifyMoney = (hundredths: number, currency: string): Money =>
  moneyFromUnits(hundredths, 2, currency);

/** With a body, a POST. A 422 throws `REFUSED` with Shopify's own words, which are in the shopper's language. */
export async function ajax<Result>(options: ShopifyOptions, path: string, body?: object): Promise<Result> {
  const url = shopUrl(options, path);
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { accept: "application/json", ...(body && { "content-type": "application/json" }) },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause: unknown) => {
    // A change that got no answer may still land, so it must not invite a second try.
    throw new ChatOverlayError(body ? "OUTCOME_UNKNOWN" : "SHOP_UNAVAILABLE", `No answer from ${url}.`, {
      cause,
    });
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  const reason = [answer?.description, answer?.message].find((words) => typeof words === "string");
  if (response.status === 422 && reason) throw new ChatOverlayError("REFUSED", reason);
  throw new ChatOverlayError(
    response.status === 404 ? "NOT_FOUND" : "SHOP_UNAVAILABLE",
    `Shopify answered ${url} with ${response.status}: ${reason ?? "no JSON"}.`,
  );
}
