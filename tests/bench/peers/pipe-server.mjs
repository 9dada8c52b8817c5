// The least that a Node server can do: it hands the provider's bytes on, unread and unstored.

import { createServer, request as forward } from "node:http";

const server = createServer((request, response) => {
  const upstream = forward(`${process.argv[2]}/chat/completions`, { method: "POST" }, (answer) =>
    answer.pipe(response.writeHead(200, { "content-type": "text/event-stream" })),
  );
  request.pipe(upstream);
});
server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => console.log(`${server.address().port}`));
