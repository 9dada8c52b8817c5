// Main-thread CPU time to check and show the shop's compare table, from the event that holds its props.

import assert from "node:assert/strict";
import { medianOf } from "../harness/measure.mjs";
import { callTimed, startShop } from "../harness/page.mjs";
import { writer } from "../harness/texts.mjs";

/** Runs in the page. */
async function setUp() {
  const { compareTable } = await ChatOverlay.load("ecommerce");
  let [stream, ordinal] = [undefined, 0];
  const connect = (handlers) => {
    stream = handlers;
    stream.onSnapshot({ sessionId: stream.sessionId });
  };
  const overlay = ChatOverlay.mount({ transport: { connect, send() {} }, widgets: [compareTable] });
  overlay.open();
  await overlay.hydrate();
  window.show = (props) => {
    const { name: widget, version } = compareTable;
    const payload = { id: `table-${++ordinal}`, widget, version, status: "ready", props };
    stream.onEvent({ eventOrdinal: `${ordinal}`, name: "widget.upsert", payload });
    return whenShown(
      "tbody:last-of-type tr:last-child th",
      (label) => label.textContent === props.rows.at(-1).label,
    );
  };
}

export default async function table({ scope, browser }) {
  const { visit } = await startShop(scope, browser);
  const [words, price] = [writer(), { amount: "120.00", currency: "USD" }];
  const products = ["a", "b", "c", "d"].map((id) => ({ id, title: words(2), price, available: true }));
  const propsOf = (length) => ({
    products,
    rows: Array.from({ length }, (_, row) => ({
      label: `Row ${row}`,
      values: [words(2), true, false, null],
    })),
  });
  const measure = (rows, rounds) =>
    medianOf(rounds, async (scope) => {
      const page = await visit(scope);
      await page.evaluate(setUp);
      await callTimed(page, "show", propsOf(1));
      const { ms } = await callTimed(page, "show", propsOf(rows));
      assert.equal(await page.locator("table").last().locator("th", { hasText: /^Row/ }).count(), rows);
      return ms;
    });
  const [ours, tenfold] = [await measure(500, 3), { size: "5,000 rows", ours: await measure(5000, 1) }];
  return [{ what: "Main thread for a compare table of 500 rows", unit: "ms", ours, tenfold }];
}
