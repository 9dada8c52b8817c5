import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { startScriptedRelay } from "../packaging/consumer.mjs";
import { hostToken, startBackend } from "../sdk/stage.mjs";
import { dist, launchChromium, openPage, say, startSite } from "../support/browser.mjs";

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

const startSignedRelay = async (t, origin) => (await startBackend(t, { origins: [origin] })).relay;

/** `RELAY` in the markup stands for the relay's URL. The element is defined after the page's own scripts. */
async function open(t, markup, startRelay = startScriptedRelay) {
  const site = await startSite(t, { folder: dist });
  const relay = await startRelay(t, site.origin);
  site.pages["/"] = `<!doctype html><html lang="en"><body>${markup.replaceAll("RELAY", relay.url)}
    <script type="module" src="/element.js"></script>`;
  const page = await openPage(t, browser);
  page.sockets = [];
  page.on("websocket", (socket) => page.sockets.push(socket));
  t.after(() => assert.deepEqual(page.problems, []));
  await page.goto(site.origin);
  return page;
}

test("importing it in Node gives the class, and defines nothing", async () => {
  const { ChatOverlayElement } = await import(pathToFileURL(join(dist, "element.js")));
  assert.ok(ChatOverlayElement.observedAttributes.includes("relay"));
  assert.equal(globalThis.customElements, undefined);
});

test("attributes, and properties set before it is defined, make a chat whose events bubble", async (t) => {
  const page = await open(
    t,
    `<chat-overlay id="chat" relay="RELAY" brand="Trail guide"></chat-overlay><script>
      chat.tools = [{ name: "letters.count", readOnly: true, run: ({ text }) => ({ total: text.length, place: "page" }) }];
      chat.widgets = [{ name: "letters.total", version: "1", schema: { type: "object" },
        render(el, { props }) { el.textContent = props.total + " letters"; } }];
      window.events = [];
      for (const name of ["open", "send", "tool", "close", "error"])
        document.addEventListener("chat-" + name, ({ detail }) => events.push([name, detail?.text ?? detail?.tool]));
    </script>`,
  );
  await say(page, "count mountains");
  await page.getByRole("heading", { name: "Trail guide" }).waitFor();
  await page.getByText("9 letters").waitFor();
  assert.ok(await page.evaluate(() => chat.open));
  await page.evaluate(() => chat.removeAttribute("open"));
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  assert.deepEqual(
    (await page.evaluate(() => events)).map((event) => event.join(" ").trim()),
    ["open", "send count mountains", "tool letters.count", "close"],
  );
});

test("a move or a new look keeps the connection and the draft, and removal ends it", async (t) => {
  const page = await open(t, '<chat-overlay id="chat" relay="RELAY" open></chat-overlay><aside></aside>');
  const input = page.getByRole("textbox", { name: "Message" });
  await page.getByText("Online").waitFor();
  await input.fill("Half a thought");
  await page.evaluate(() => {
    document.querySelector("aside").append(chat);
    chat.setAttribute("brand", "Renamed");
  });
  await page.getByRole("heading", { name: "Renamed" }).waitFor();
  assert.equal(await input.inputValue(), "Half a thought");
  assert.equal(page.sockets.length, 1);

  await Promise.all([
    page.sockets[0].waitForEvent("close"),
    page.evaluate(() => chat.setAttribute("session-id", "another")),
  ]);
  await page.waitForFunction(
    () => chat.overlay.getState().hydrated && chat.overlay.getState().sessionId === "another",
  );
  await Promise.all([page.sockets[1].waitForEvent("close"), page.evaluate(() => chat.remove())]);
});

test("two inline chats fill their boxes and share nothing", async (t) => {
  const page = await open(
    t,
    ["one", "two"]
      .map(
        (id) =>
          `<chat-overlay id="${id}" relay="RELAY" session-id="${id}" layout="inline" style="width:420px;height:340px"></chat-overlay>`,
      )
      .join(""),
  );
  const [one, two] = [page.locator("#one"), page.locator("#two")];
  await page.evaluate(() => {
    one.tools = [{ name: "only.one", run: () => 1 }];
  });
  await two.getByRole("textbox").fill("A draft");
  await say(one, "Any boots?");
  await one.getByRole("log").getByText("That is all.").waitFor();
  assert.deepEqual(await one.getByRole("region").boundingBox(), await one.boundingBox());
  assert.equal(await page.getByRole("button", { name: "Open chat" }).count(), 0);
  assert.deepEqual(await page.evaluate(() => two.overlay.getState().timeline), []);
  const call = (id) =>
    page.evaluate((id) => window[id].overlay.tools.call("only.one").catch(({ code }) => code), id);
  assert.deepEqual([await call("one"), await call("two")], [1, "UNKNOWN_TOOL"]);
  await page.evaluate(() => one.remove());
  assert.equal(await two.getByRole("textbox").inputValue(), "A draft");
  await say(two, "And here?");
  await two.getByRole("log").getByText("That is all.").waitFor();
});

test("an inline chat that is given no height still has room for the conversation", async (t) => {
  const page = await open(t, '<chat-overlay relay="RELAY" layout="inline"></chat-overlay>');
  const { height } = await page.getByRole("log").boundingBox();
  assert.equal(height, 420);
});

test("another user's token never shows the conversation before", async (t) => {
  const page = await open(t, '<chat-overlay id="chat" relay="RELAY"></chat-overlay>', startSignedRelay);
  const signIn = (user) => page.evaluate((token) => Object.assign(chat, { token }).open, hostToken(user));
  await signIn("first");
  await say(page, "My secret");
  await page.waitForFunction(() => chat.overlay.getState().timeline.length > 0);
  await page.getByRole("log").getByText("My secret").first().waitFor();
  await signIn("second");
  await page.getByRole("log").getByText("My secret").first().waitFor({ state: "detached" });
  await page.waitForFunction(() => chat.overlay.getState().hydrated);
  assert.deepEqual(await page.evaluate(() => chat.overlay.getState().timeline), []);
});

test("it clears a cookie banner, stays under a sticky bar, and takes no clicks while closed", async (t) => {
  const page = await open(
    t,
    `<style>chat-overlay { --chat-offset-y: 100px; --chat-z-index: 5 } #bar { position: fixed; inset: 0 0 auto; height: 200px; z-index: 6 }
    #behind { position: fixed; right: 100px; bottom: 300px }</style>
    <div id="bar"></div><button id="behind" onclick="this.textContent = 'Clicked'">Behind</button>
    <chat-overlay relay="RELAY"></chat-overlay>`,
  );
  const launcher = page.getByRole("button", { name: "Open chat" });
  const { y, height } = await launcher.boundingBox();
  assert.equal(y + height, page.viewportSize().height - 100);
  await launcher.click();
  const { x } = await page.getByRole("dialog").boundingBox();
  assert.equal(await page.evaluate((x) => document.elementFromPoint(x + 50, 150).id, x), "bar");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Behind" }).click();
  await page.getByRole("button", { name: "Clicked" }).waitFor();
});

test("it works inside a modal dialog, which Escape leaves open", async (t) => {
  const page = await open(
    t,
    '<dialog id="modal"><chat-overlay id="chat" relay="RELAY"></chat-overlay></dialog><script>modal.showModal()</script>',
  );
  await say(page, "Any boots?");
  await page.getByRole("log").getByText("That is all.").waitFor();
  await page.keyboard.press("Escape");
  assert.deepEqual(await page.evaluate(() => [chat.open, modal.open]), [false, true]);
});
