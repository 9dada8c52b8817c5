// Values of an exact size, for tests at a limit.

export const [KiB, MiB, MB] = [2 ** 10, 2 ** 20, 1e6];

export const x = (length) => "x".repeat(length);
export const list = (length, make) => Array.from({ length }, (_, index) => make(index));
export const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
/** `make(padding)` at exactly `bytes` of JSON. */
export const sized = (bytes, make) => make(x(bytes - JSON.stringify(make("")).length));
export const pdf = (length) => Buffer.alloc(length).fill("%PDF-", 0, 5);
export const upload = (client, bytes, id = "f", name = "f") =>
  client.request("POST", `/sessions/${client.sessionId}/attachments/${id}?name=${name}`, bytes);
