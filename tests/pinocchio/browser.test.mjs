import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { dist, launchChromium, openPage, say, startSite } from "../support/browser.mjs";
import { until } from "../support/until.mjs";
import { startPinocchio } from "./server.mjs";

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

async function openChat(t, server, session = "undefined") {
  const index = `<!doctype html><body><script src="/chat-overlay.js"></script><script type="module">
    const { pinocchioPreset, createPinocchioSession } = await ChatOverlay.load("pinocchio");
    const options = { url: "${server.url}", body: { profile: "analyst" } };
    ChatOverlay.defineWidget("Total", {
      schema: { type: "object" },
      render(el, { props }) { el.textContent = "Total " + props.total; },
    });
    window.overlay = ChatOverlay.mount({ ...pinocchioPreset(options), session: { id: ${session} } });</script>`;
  const site = await startSite(t, { folder: join(dist, "cdn"), pages: { "/": index } });
  const page = await openPage(t, browser);
  await page.goto(site.origin);
  await page.getByRole("button", { name: "Open chat" }).click();
  await page.waitForFunction(() => overlay.getState().hydrated);
  return page;
}

test("a visitor sends, watches an answer and a widget, stops, retries, and comes back", async (t) => {
  const server = await startPinocchio(t);
  const page = await openChat(t, server);
  const log = page.getByRole("log");
  await say(page, "Add it up");
  await until(() => server.isRunning);
  server.emit("ChatWidgetInstanceStarted", { instanceId: "w", widgetName: "Total", props: { total: 1 } });
  server.emit("ChatWidgetInstancePatched", { instanceId: "w", patch: { total: 42 } });
  server.emit("ChatWidgetInstanceCompleted", { instanceId: "w" });
  server.emit("ChatTextPatch", { messageId: "a", text: "It comes " });
  server.emit("ChatTextPatch", { messageId: "a", text: "to", offset: "9" });
  await log.getByText("Total 42").waitFor();
  await log.getByText("It comes to").waitFor();
  assert.equal(await log.getByText("Add it up").count(), 1);

  await page.getByRole("button", { name: "Stop" }).click();
  await log.getByText("Stopped").waitFor();
  await log.getByRole("button", { name: "Retry" }).click();
  await until(() => server.posts.length === 3);
  const sessionId = await page.evaluate(() => overlay.getState().sessionId);
  assert.deepEqual(
    server.posts.map(({ id, action, body }) => [id, action, body.prompt, body.profile]),
    [
      [sessionId, "messages", "Add it up", "analyst"],
      [sessionId, "stop", undefined, undefined],
      [sessionId, "messages", "Add it up", "analyst"],
    ],
  );
  assert.deepEqual(await page.evaluate(() => overlay.getState().errors), []);
  assert.deepEqual([server.refused, page.problems], [[], []]);

  server.entities = [
    { kind: "ChatMessage", id: "a", createdOrdinal: "1", payload: { content: "From before" } },
  ];
  await page.reload();
  await log.getByText("From before").waitFor();
  assert.equal(await page.evaluate(() => overlay.getState().sessionId), sessionId);
  assert.match(
    await page.evaluate(() => overlay.command("cart.add").catch(String)),
    /no route for cart\.add/,
  );
});

test("a server that keeps a list is told of the session, and a message waits for the run before it", async (t) => {
  const server = await startPinocchio(t, { keepsList: true });
  const page = await openChat(t, server);
  await say(page, "First");
  await until(() => server.isRunning);
  await say(page, "Second");
  await until(() => server.refused.includes("409 messages"));
  server.isRunning = false;
  await until(() => server.posts.length === 2);
  assert.deepEqual(
    server.posts.map(({ body }) => body.prompt),
    ["First", "Second"],
  );
});

test("the server may choose the session's id", async (t) => {
  const server = await startPinocchio(t, { keepsList: true });
  await say(await openChat(t, server, "await createPinocchioSession(options)"), "Hello");
  await until(() => server.isRunning);
  assert.deepEqual([server.posts[0].id, server.refused], ["made-by-the-server", []]);
});
