// Uses a relay so that its database holds one of everything.

import { calling, HOST_AUTH, OPERATOR, READ_ONLY, staff, stage, startHooks } from "../relay/stage.mjs";
import { until } from "../support/until.mjs";

export const NOTE = "Size 42, café 🧵\n";
export const SESSIONS = ["finished", "approval", "handoff"];

const tools = {
  search: { keys: READ_ONLY, run: () => ({ price: 19.99, suggestions: ["Compare"] }) },
  refund: {},
};

/** The relay with the config of the samples. `answer` is the handler of its handoff webhook. */
export async function stageOn(t, database, answer) {
  const desk = await startHooks(t, { handoff: { run: answer } });
  const handoff = `[handoff]\nurl = "${desk.origin}/handoff"\nsecret_env = "HOOK_SECRET"\n`;
  const config = `database = "${database}"\n${HOST_AUTH}${OPERATOR}${handoff}`;
  const scene = await stage(t, { config, tools, wire: "openai-chat" });
  return { ...scene, desk, owner: (sessionId) => scene.user("u1", {}, { sessionId }) };
}

/** Resolves to what a later release must find, while an answer is still being written. */
export async function fillDatabase(t, database) {
  const {
    relay,
    mock,
    desk,
    owner,
    client: guest,
  } = await stageOn(t, database, (_, response) => {
    response.writeHead(503).end();
  });
  const client = owner("finished");
  const stream = await client.follow();
  const ask = async (name, payload, id, ...replies) => {
    for (const reply of replies) mock.reply(reply);
    await stream.settled(await client.command(name, payload, id));
  };
  const card = { name: "card", version: "1", schema: { type: "object" }, actions: [{ name: "pick" }] };
  await client.command("session.capabilities", { widgets: [card] });
  await client.command("context.patch", { patch: { cart: { lines: 2 } } });
  await client.request("POST", "/sessions/finished/attachments/note?name=note.txt", NOTE);
  const searching = { reasoning: "Search first.", text: "Looking.", ...calling("search", { q: "boots" }) };
  const showing = calling("show_card", { title: "Trail boot" });
  const first = { text: "Find boots", attachments: [{ id: "note" }] };
  await ask("chat.submit", first, "m1", searching, showing, { text: "Here they are." });
  await client.command("widget.action", { widgetId: stream.events("widget.upsert")[0].id, action: "pick" });
  await ask("chat.submit", { text: "In red?" }, "m2", { text: "No red." });
  await ask("chat.submit", { text: "In blue?", replaces: "m2" }, "m3", { text: "Blue, yes." });
  await client.command("message.rate", { messageId: stream.messages.at(-1).id, rating: 1, comment: "Quick" });
  await client.command("session.rename", { title: "Boots" });

  const approval = await owner("approval").follow();
  mock.reply(calling("refund", { order: 7 }));
  await owner("approval").submit("Refund it");
  await until(() => approval.events("tool.request").length);

  await owner("handoff").command("handoff.request", { reason: "A person, please" });
  await staff(t, relay).request("POST", "/operator/sessions/default/user:u1/handoff/messages", {
    text: "Hello.",
  });
  const notice = (await desk.request()).body;

  const cut = await owner("cut").follow();
  mock.reply({ text: ["Half ", "an ", "answer"], paceMs: 120, holdAfter: 3 });
  await owner("cut").submit("Go on");
  await until(() => cut.messages[1]?.content === "Half an answer");

  const snapshots = {};
  for (const id of SESSIONS) snapshots[id] = (await client.request("GET", `/sessions/${id}`)).body;
  const titles = (await client.sessions()).map(({ id, title }) => [id, title]);
  return {
    relay,
    expected: {
      madeAt: Date.now(),
      snapshots,
      titles: Object.fromEntries(titles),
      notice,
      guestToken: guest.token,
    },
  };
}
