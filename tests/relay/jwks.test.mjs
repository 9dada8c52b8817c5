import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { createClient, hostToken } from "../support/client.mjs";
import { startRelay } from "../support/relay.mjs";
import { assertRefused, reconfigure } from "./stage.mjs";

const kinds = {
  RS256: ["sha256", "rsa", { modulusLength: 2048 }],
  ES256: ["sha256", "ec", { namedCurve: "P-256" }],
  EdDSA: [null, "ed25519"],
};

function createKey(kid, alg = "ES256") {
  const [hash, ...parameters] = kinds[alg];
  const { publicKey, privateKey } = generateKeyPairSync(...parameters);
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const token = (claims) => {
    const exp = Math.floor(Date.now() / 1000) + 3600;
    const signed = `${encode({ alg, kid })}.${encode({ sub: "u1", aud: "chat", exp, ...claims })}`;
    const signature = sign(hash, Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" });
    return `${signed}.${signature.toString("base64url")}`;
  };
  return { jwk: { ...publicKey.export({ format: "jwk" }), kid, alg, use: "sig" }, token };
}

/** The test changes `host.keys` and `host.status`. */
async function withHost(t, keys) {
  const host = { keys, status: 200, fetches: 0 };
  const server = createServer((_, response) => {
    host.fetches++;
    response.writeHead(host.status).end(JSON.stringify({ keys: host.keys.map(({ jwk }) => jwk) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const config = `[auth]\njwks_url = "http://127.0.0.1:${server.address().port}/jwks"\naudience = "chat"`;
  const relay = await startRelay(t, { config });
  return { host, relay, use: (token) => createClient(t, relay, { token }).request("GET", "/me") };
}

test("RSA, elliptic and Edwards keys sign users in after one fetch, for this audience only", async (t) => {
  const keys = Object.keys(kinds).map((alg) => createKey(alg, alg));
  const { host, use } = await withHost(t, [{ jwk: { kty: "future" } }, ...keys]);
  for (const key of keys) assert.equal((await use(key.token())).body.principal, "user:u1");
  assertRefused(await use(keys[0].token({ aud: "billing" })), 401, "UNAUTHORIZED", /`aud`/);
  assertRefused(await use(keys[0].token({ exp: 1 })), 401, "TOKEN_EXPIRED");
  assertRefused(await use(createKey("ES256").token()), 401, "UNAUTHORIZED", /signature/);
  const symmetric = hostToken(keys[0].jwk.n, { sub: "u1", aud: "chat" }, { alg: "HS256", kid: "RS256" });
  assertRefused(await use(symmetric), 401, "UNAUTHORIZED");
  assert.equal(host.fetches, 1);
});

test("a rotated key works at its first use, and the withdrawn one then stops", async (t) => {
  const [old, next] = [createKey("old"), createKey("next")];
  const { host, use } = await withHost(t, [old]);
  assert.equal((await use(old.token())).status, 200);
  host.keys = [next];
  assert.equal((await use(next.token())).status, 200);
  assertRefused(await use(old.token()), 401, "UNAUTHORIZED", /`kid`/);
});

test("tokens with unknown keys share their fetches", async (t) => {
  const { host, use } = await withHost(t, [createKey("known")]);
  const tokens = Array.from({ length: 40 }, (_, index) => createKey(`unknown-${index}`).token());
  for (const response of await Promise.all(tokens.map(use))) assertRefused(response, 401, "UNAUTHORIZED");
  assert.ok(host.fetches < 20, `${host.fetches} fetches`);
});

test("while the JWKS is down known keys serve, also after a reload, and others are put off", async (t) => {
  const key = createKey("known");
  const { host, use, relay } = await withHost(t, [key]);
  host.status = 500;
  assertRefused(await use(key.token()), 503, "UNAVAILABLE");
  host.status = 200;
  assert.equal((await use(key.token())).status, 200);
  host.status = 500;
  await reconfigure(relay, (text) => `${text}\nanonymous = true`);
  assert.equal((await use(key.token())).status, 200);
});

test("a JWKS needs an audience", async (t) => {
  await assert.rejects(
    startRelay(t, { config: '[auth]\njwks_url = "https://id.example/jwks"' }),
    /`audience`/,
  );
});
