import assert from "node:assert/strict";
import { test } from "node:test";
import { answered, send, shareBrowser, shows, stateOf, stateWhen, textsOf } from "../sdk/stage.mjs";
import { say } from "../support/browser.mjs";

const stage = shareBrowser();
const impatient = (relay) => ({
  transport: { type: "sessionstream", url: `${relay}/ws`, heartbeatMs: 2000, reconnect: { maxDelayMs: 500 } },
});

test("the heartbeat notices a socket that has gone silent, and nothing is lost or doubled", async (t) => {
  const { page, model, proxy } = await stage(t, { configure: impatient });
  const reply = model.reply({ text: ["one ", "two ", "three"], holdAfter: 1 });
  await send(page, "count");
  await shows(page, "one ");
  proxy.freeze();
  reply.release();
  assert.deepEqual(textsOf(await answered(page, "one two three")), ["count", "one two three"]);
});

test("server-sent events take over from a refused upgrade, and an HTML error page is named", async (t) => {
  const { page, model, proxy } = await stage(t, { configure: impatient });
  Object.assign(proxy, { refusesUpgrades: true, fault: "502" });
  const reply = model.reply({ text: ["café ", "東京 🧵"], holdAfter: 1 });
  await send(page, "hello");
  const { errors } = await stateWhen(page, (state) => state.errors.length);
  assert.equal(errors[0].code, "HTTP_ERROR");
  assert.ok(errors[0].message.startsWith(`${proxy.url} answered HTTP 502`), errors[0].message);
  proxy.fault = undefined;
  await shows(page, "café ");
  reply.release();
  assert.equal((await answered(page, "café 東京 🧵")).connection, "connected");
  assert.equal(proxy.upgrades, 0);
});

test("messages sent offline survive a reload, show in every tab, and arrive once and in order", async (t) => {
  const { page, newTab, proxy } = await stage(t, { configure: impatient });
  await say(page, "online");
  await answered(page, "OK");
  proxy.fault = "down";
  proxy.dropSockets();
  for (const text of ["one", "regret", "two"]) await say(page, text);
  const waiting = (count) => (state) =>
    state.outbox.filter(({ status }) => status === "waiting").length === count;
  await stateWhen(page, waiting(3));
  await page.reload();
  const offline = await stateWhen(page, waiting(3));
  assert.deepEqual([offline.hydrated, textsOf(offline)], [false, ["online", "OK"]]);
  await page.getByText("regret").waitFor();

  const second = await newTab();
  const { outbox } = await stateWhen(second, waiting(3));
  await second.evaluate((id) => overlay.cancel(id), outbox[1].id);
  await stateWhen(page, waiting(2));
  let losses = 0;
  proxy.losesAnswer = (command) => command.name === "chat.submit" && losses++ < 2;
  proxy.fault = undefined;
  for (const tab of [page, second]) {
    const state = await stateWhen(
      tab,
      (state) => textsOf(state).includes("two") && state.status === "idle" && !state.outbox.length,
    );
    assert.deepEqual(
      textsOf(state).filter((text) => text !== "OK"),
      ["online", "one", "two"],
    );
  }
  assert.ok(losses > 0);
});

test("a message over the size limit fails visibly and does not hold up the next", async (t) => {
  const { page, proxy } = await stage(t);
  const outcomes = await page.evaluate(() =>
    Promise.all(
      ["x".repeat(2_000_000), "y".repeat(40_000), "short"].map((text) =>
        overlay.send(text).then(
          () => "sent",
          ({ code }) => code,
        ),
      ),
    ),
  );
  assert.deepEqual(outcomes, ["TOO_LARGE", "TOO_LARGE", "sent"]);
  const state = await answered(page, "OK");
  assert.deepEqual(
    state.outbox.map(({ status, error }) => [status, error.code]),
    Array(2).fill(["failed", "TOO_LARGE"]),
  );
  assert.deepEqual([textsOf(state), proxy.upgrades], [["short", "OK"], 1]);
});

test("a message that meets the rate limit waits, says until when, and does not delay Stop", async (t) => {
  const { page, model } = await stage(t, { limits: "messages_per_minute = 1" });
  model.reply({ text: ["Long ", "answer"], holdAfter: 1 });
  await send(page, "one");
  await shows(page, "Long ");
  await send(page, "two");
  const { outbox } = await stateWhen(page, (state) => state.outbox[0]?.error);
  assert.equal(outbox[0].error.code, "RATE_LIMITED");
  assert.ok(outbox[0].error.retryAt > Date.now());
  await page.evaluate(() => overlay.stop());
  await answered(page, "Long ");
  assert.equal((await stateOf(page)).outbox[0].status, "waiting");
});
