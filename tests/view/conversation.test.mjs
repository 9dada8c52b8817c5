// Sending, stopping, retrying, the outbox, tool activity and approvals.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { isFocused, message, openStage } from "./stage.mjs";

const browser = await launchChromium();
after(() => browser.close());

test("an empty chat welcomes and suggests, and a suggestion is sent once", async (t) => {
  const { page, log, button, say, command } = await openStage(t, browser, {
    configure: () => ({ theme: { brand: "Trail guide", welcome: "Where to?" } }),
    entities: [["Suggestions", { suggestions: ["Find boots"] }]],
  });
  await page.getByRole("dialog", { name: "Trail guide" }).getByText("Where to?").waitFor();
  await button("Find boots").dblclick();
  await say((await command("chat.submit")).id, "Find boots", "complete", "user");
  await log.getByText("Find boots").waitFor();
  assert.equal(await page.getByText("Where to?").isVisible(), false);
  const sent = await page.evaluate(() => relay.commands.filter(({ name }) => name === "chat.submit"));
  assert.deepEqual(
    sent.map(({ payload }) => payload.text),
    ["Find boots"],
  );
});

test("Enter sends, Shift+Enter breaks the line, and a blank message goes nowhere", async (t) => {
  const { page, input, button, command } = await openStage(t, browser);
  await page.keyboard.type("  \n");
  assert.ok(await button("Send").isDisabled());
  await page.keyboard.type("one");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("two\n");
  assert.equal((await command("chat.submit")).payload.text, "one\ntwo");
  assert.equal(await input.inputValue(), "");
});

test("a stopped answer keeps its text, is marked and can be retried", async (t) => {
  const { page, log, input, button, emit, say, command } = await openStage(t, browser);
  await emit("status.set", { status: "thinking", runId: "r" });
  await page.getByRole("status").getByText("Thinking…").waitFor();
  await say("a", "Half an", "streaming");
  await button("Stop").click();
  await command("chat.stop");
  await say("a", "Half an", "stopped");
  await emit("status.set", { status: "idle", runId: "r" });
  await log.getByText("Stopped").waitFor();
  await button("Stop").waitFor({ state: "detached" });
  assert.ok(await isFocused(input), "focus leaves the button that has gone");
  await button("Retry").click();
  await command("chat.retry");
});

test("a failed run is explained kindly, without the technical cause", async (t) => {
  const { page, log, emit } = await openStage(t, browser, {
    entities: [message("a", "Half", "assistant", "failed")],
  });
  await emit("status.set", { status: "error", error: { code: "PROVIDER_ERROR", message: "upstream 500" } });
  await page.getByRole("alert").getByText("Something went wrong").waitFor();
  assert.match(await log.textContent(), /^HalfThis answer was interrupted.*Retry$/);
  assert.doesNotMatch(await log.textContent(), /upstream/);
  await emit("status.set", { status: "error", error: { code: "RATE_LIMITED", message: "429" } });
  await page.getByRole("alert").getByText("try again in a minute").waitFor();
});

test("a refused message says why, and goes back into the composer or away", async (t) => {
  const { page, log, input, button } = await openStage(t, browser);
  await page.evaluate(() => {
    relay.accept = async ({ name }) => {
      const refusal = Object.assign(new Error("Too large"), { code: "TOO_LARGE", retryable: false });
      if (name === "chat.submit") throw refusal;
    };
  });
  await page.keyboard.type("An essay\n");
  await log.getByText("Not sent. This message is too long.").waitFor();
  await button("Edit").click();
  assert.equal(await input.inputValue(), "An essay");
  await log.getByText("An essay").waitFor({ state: "detached" });
  await input.press("Enter");
  await log.getByText("Not sent.").waitFor();
  await button("Cancel").click();
  await log.getByText("An essay").waitFor({ state: "detached" });
});

test("tool activity is one plain line, with details on demand", async (t) => {
  const { log, emit } = await openStage(t, browser);
  await emit("tool.request", { id: "t", tool: "catalog.search", args: { query: "boots" } });
  await emit("tool.request", { id: "r", tool: "product-card", purpose: "resolve", widgetId: "w", args: {} });
  await log.getByText("Search the catalogue").waitFor();
  assert.equal(await log.textContent(), "Search the cataloguebootsRunning");
  await emit("tool.result", { id: "t", ok: true, output: { sku: "<b>ridge</b>" } });
  await log.getByText("Search the catalogue").click();
  await log.getByText('"sku": "<b>ridge</b>"').waitFor();
});

test("a running tool shows its progress until it ends", async (t) => {
  const { page, log, emit, command } = await openStage(t, browser, {
    configure() {
      const run = (_, { progress }) =>
        new Promise(() => progress({ message: "Indexing", done: 3, total: 4 }));
      return { tools: [ChatOverlay.defineTool("notes.index", { readOnly: true, run })] };
    },
  });
  await page.keyboard.type("Index my notes\n");
  const { clientId } = await command("chat.submit");
  await emit("tool.request", { id: "t", tool: "notes.index", args: {}, execution: "client", clientId });
  await log.getByText("Indexing").waitFor();
  assert.equal(await log.getByRole("progressbar").evaluate((bar) => bar.position), 0.75);
  await emit("tool.result", { id: "t", ok: false, error: { code: "CANCELLED" } });
  await log.getByText("Cancelled").waitFor();
  assert.equal(await log.getByRole("progressbar").count(), 0);
});

test("an approval shows the arguments and the consent, and is answered once", async (t) => {
  const { page, log, button, emit, command } = await openStage(t, browser);
  const request = { id: "t", tool: "opfs.read_text", args: { path: "/a.md" }, consent: "files" };
  await emit("tool.request", { ...request, needsApproval: true });
  await log.getByText("File content will be sent to the assistant").waitFor();
  assert.match(await log.textContent(), /Read file.*Path\/a\.md/);
  await button("Deny").dblclick();
  assert.ok(!(await command("tool.approval")).payload.approved);
  await emit("tool.result", { id: "t", ok: false, error: { code: "DENIED" } });
  await log.getByText("Not allowed").waitFor();
  assert.equal(
    await page.evaluate(() => relay.commands.filter(({ name }) => name === "tool.approval").length),
    1,
  );
});

test("a tool's own preview and result are shown, and a broken preview falls back to the arguments", async (t) => {
  const { page, log, button, emit, command } = await openStage(t, browser, {
    configure: () => ({
      tools: [
        ChatOverlay.defineTool("notes.save", {
          run() {},
          preview: (el, args) => el.append(`Will save ${args.name}`),
          renderResult: (el, call) => el.append(`Saved ${call.result.output.bytes} bytes`),
        }),
        ChatOverlay.defineTool("notes.drop", {
          run() {},
          preview: () => Promise.reject(new Error("no preview")),
        }),
      ],
    }),
  });
  const request = { id: "t", tool: "notes.save", args: { name: "plan" } };
  await emit("tool.request", { ...request, needsApproval: true });
  await log.getByText("Will save plan").waitFor();
  await button("Allow").click();
  assert.equal((await command("tool.approval")).payload.approved, true);
  await emit("tool.request", { ...request, approved: true });
  await emit("tool.result", { id: "t", ok: true, output: { bytes: 12 } });
  await log.getByText("Saved 12 bytes").waitFor();

  await emit("tool.request", { id: "d", tool: "notes.drop", args: { target: "diary" }, needsApproval: true });
  await log.getByText("diary").waitFor();
  await until(() =>
    page.evaluate(() => overlay.getState().errors.some(({ code }) => code === "RENDER_FAILED")),
  );
});
