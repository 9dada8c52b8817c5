// An AI SDK `ChatTransport` with no network: `reply(onDelta)` answers each message.

export const replyingTransport = (reply) => ({
  sendMessages: async () =>
    new ReadableStream({
      start(stream) {
        stream.enqueue({ type: "start" });
        stream.enqueue({ type: "text-start", id: "t" });
        reply((delta) => stream.enqueue({ type: "text-delta", id: "t", delta })).then(() => {
          stream.enqueue({ type: "text-end", id: "t" });
          stream.enqueue({ type: "finish" });
          stream.close();
        });
      },
    }),
});
