// A `ChatTransport` with no network: `reply(onDelta)` answers each message.

export function replyingTransport(reply) {
  let ordinal = 0;
  let handlers;
  const emit = (name, payload) => handlers.onEvent({ eventOrdinal: `${++ordinal}`, name, payload });
  async function answer({ id: question, payload }) {
    const message = { id: `answer-${question}`, role: "assistant", content: "", status: "streaming" };
    emit("message.upsert", { id: question, role: "user", content: payload.text, status: "complete" });
    emit("status.set", { status: "streaming" });
    emit("message.upsert", message);
    let content = "";
    await reply((textPatch) => {
      content += textPatch;
      emit("message.patch", { id: message.id, textPatch, mode: "append" });
    });
    emit("message.upsert", { ...message, content, status: "complete" });
    emit("status.set", { status: "idle" });
  }
  return {
    connect(given) {
      handlers = given;
      handlers.onSnapshot({ sessionId: given.sessionId, snapshotOrdinal: `${ordinal}` });
    },
    send: (command) => void (command.name === "chat.submit" && answer(command)),
  };
}

export const storedMessages = (texts) =>
  texts.map((content, index) => ({
    kind: "Message",
    id: `old-${index}`,
    createdOrdinal: `${index + 1}`,
    lastEventOrdinal: `${index + 1}`,
    payload: { id: `old-${index}`, role: index % 2 ? "assistant" : "user", content, status: "complete" },
  }));
