import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { dist } from "../support/browser.mjs";

const { formatMoney, moneyFromUnits } = await import(pathToFileURL(join(dist, "ecommerce.js")));
const format = (amount, currency, locale) => formatMoney({ amount, currency }, locale).replace(/\s/g, " ");

test("money follows the locale and the currency's own decimals", () => {
  assert.equal(format("1234.5", "USD", "en-US"), "$1,234.50");
  assert.equal(format("1234.50", "EUR", "de-DE"), "1.234,50 €");
  assert.equal(format("123456.00", "INR", "en-IN"), "₹1,23,456.00");
  assert.equal(format("1500.00", "JPY", "en-US"), "¥1,500");
  assert.equal(format("1.25", "KWD", "en-US"), "KWD 1.250");
  assert.equal(format("-0.05", "GBP", "en-GB"), "-£0.05");
});

test("no amount is rounded, however large or fine", () => {
  assert.equal(format("90071992547409.93", "USD", "en-US"), "$90,071,992,547,409.93");
  assert.equal(format("1.005", "USD", "en-US"), "$1.005");
  assert.equal(format("99.50", "JPY", "en-US"), "¥99.50");
});

test("minor units become decimal strings, and a fraction of one is refused", () => {
  const amount = (units, decimals) => moneyFromUnits(units, decimals, "XXX").amount;
  assert.deepEqual(
    [amount(1999, 2), amount(5, 2), amount(-5, 3), amount(1500, 0), amount(9007199254740993n, 2)],
    ["19.99", "0.05", "-0.005", "1500", "90071992547409.93"],
  );
  assert.throws(() => amount(19.99, 2), RangeError);
});
