/** Exact money. Amounts are decimal strings and never pass through a float. */

export interface Money {
  /** In whole units of the currency, such as `"129.00"` or `"1500"`. */
  readonly amount: string;
  /** An ISO 4217 code. */
  readonly currency: string;
}

const decimalsOf = ({ amount }: Money): number => amount.split(".")[1]?.length ?? 0;

function toUnits(money: Money, decimals: number): bigint {
  const [whole, fraction = ""] = money.amount.split(".");
  return BigInt(whole + fraction.padEnd(decimals, "0"));
}

/** `moneyFromUnits(1999, 2, "EUR")` is 19.99 euros. */
export function moneyFromUnits(units: number | bigint, decimals: number, currency: string): Money {
  const value = BigInt(units);
  const digits = `${value < 0n ? -value : value}`.padStart(decimals + 1, "0");
  const amount = decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
  return { amount: (value < 0n ? "-" : "") + amount, currency };
}

/** The sum of each price times its count, or `undefined` if there is no one currency to add in. */
export function sumMoney(terms: readonly (readonly [price: Money, count: number])[]): Money | undefined {
  const currency = terms[0]?.[0].currency;
  if (!currency || terms.some(([price]) => price.currency !== currency)) return undefined;
  const decimals = Math.max(...terms.map(([price]) => decimalsOf(price)));
  const units = terms.reduce((sum, [price, count]) => sum + toUnits(price, decimals) * BigInt(count), 0n);
  return moneyFromUnits(units, decimals, currency);
}

/** Negative, zero or positive as `a` is less than, equal to or more than `b`. `NaN` across currencies. */
export function compareMoney(a: Money, b: Money): number {
  const decimals = Math.max(decimalsOf(a), decimalsOf(b));
  return a.currency === b.currency ? Number(toUnits(a, decimals) - toUnits(b, decimals)) : Number.NaN;
}

/** Shows the currency's usual decimals, and more where fewer would round the amount. */
export function formatMoney(money: Money, locale?: string, options?: Intl.NumberFormatOptions): string {
  const style = { style: "currency", currency: money.currency, ...options } as const;
  const usual = new Intl.NumberFormat(locale, style).resolvedOptions().maximumFractionDigits ?? 2;
  const beyondUsual = money.amount.split(".")[1]?.slice(usual) ?? "";
  const decimals = /[1-9]/.test(beyondUsual) ? decimalsOf(money) : usual;
  return new Intl.NumberFormat(locale, {
    ...style,
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  }).format(money.amount as Intl.StringNumericLiteral);
}
