// Each rate, budget and count of docs/limits.md at its default: up to it, and then far past it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { HOST_AUTH, stage } from "../relay/stage.mjs";
import { createClient, createVisitor } from "../support/client.mjs";
import { until } from "../support/until.mjs";
import { capMemory, withoutMemoryCap } from "./memory-cap.mjs";
import { KiB, list, MB, MiB, pdf, upload, x } from "./sizes.mjs";

const options = { skip: withoutMemoryCap, timeout: 240_000 };
const roomy = "[limits]\nmessages_per_minute = 10000\n";
const mebibyte = '{"id":"a","name":"chat.stop","sessionId":"s"}'.padEnd(MiB);
const send = (client, text = "hi") => client.post("chat.submit", { text });
const held = { fallback: () => ({ text: "OK", holdAfter: 0 }) };

/** `attempt(scene, index, t)` is made `tries` times. A rate refills meanwhile, so `perMinute` allows for that. */
const limits = {
  "a principal's messages": { limit: 20, perMinute: true, tries: 200, attempt: ({ client }) => send(client) },
  "a principal's requests": {
    limit: 600,
    perMinute: true,
    tries: 1500,
    attempt: ({ user }) => user("u1").request("GET", "/sessions"),
  },
  "a principal's mebibytes": {
    limit: 8,
    perMinute: true,
    tries: 40,
    attempt: ({ client }) => client.request("POST", "/commands", mebibyte),
  },
  "an address's mebibytes": {
    limit: 32,
    perMinute: true,
    tries: 100,
    attempt: ({ user }, index) => user(`u${index}`).request("POST", "/commands", mebibyte),
  },
  "an address's visitors, after the first": {
    limit: 29,
    perMinute: true,
    tries: 300,
    attempt: ({ relay }, _, t) => createClient(t, relay).request("POST", "/visitors"),
  },
  "an address's streams, after the first": {
    limit: 199,
    tries: 500,
    attempt: ({ user }, index) =>
      user(`u${index}`)
        .socket()
        .catch((refusal) => refusal),
  },
  "a principal's runs": {
    limit: 10,
    tries: 100,
    attempt: ({ client }, index) => send(client.with({ sessionId: `s${index}` })),
  },
  "waiting messages, behind the first": {
    limit: 51,
    tries: 300,
    config: roomy,
    attempt: ({ client }) => send(client),
  },
  "waiting kibibytes, behind the first": {
    limit: 5,
    tries: 100,
    config: roomy,
    attempt: ({ client }) => send(client, x(16 * KiB)),
  },
  "a socket's sessions, after the first": {
    limit: 31,
    tries: 300,
    attempt: async ({ stream }, index) => {
      const isOwn = ({ sessionId }) => sessionId === `more${index}`;
      stream.send({ subscribe: { sessionId: `more${index}` } });
      return until(
        () => stream.all("subscribed").find(isOwn) ?? (stream.all("error").some(isOwn) && { status: 429 }),
      );
    },
  },
};

for (const [name, { limit, perMinute, tries, attempt, config = "" }] of Object.entries(limits)) {
  test(`${name}: ${limit}`, options, async (t) => {
    const started = Date.now();
    const scene = await stage(t, { config: HOST_AUTH + config, model: held });
    capMemory(scene.relay, 256);
    let taken = 0;
    for (let start = 0; start < tries; start += 20) {
      for (const { status = 200 } of await Promise.all(
        list(20, (index) => attempt(scene, start + index, t)),
      )) {
        assert.ok(status < 300 || status === 429, `${status}`);
        if (status < 300) taken++;
      }
    }
    const refill = perMinute ? Math.ceil(((limit + 1) * (Date.now() - started)) / 60_000) : 0;
    assert.ok(taken >= limit && taken <= limit + refill, `${taken} were taken, with a refill of ${refill}`);
  });
}

test(
  "a day's tokens last to the last one: 500,000 for a principal, ten times that for an address, and 20,000,000 in all",
  options,
  async (t) => {
    const DAY_MS = 24 * 3600 * 1000;
    await until(() => DAY_MS - (Date.now() % DAY_MS) > 60_000, 70_000);
    const { relay, mock, user } = await stage(t, { config: HOST_AUTH });
    const spend = async (client, input) => {
      mock.reply({ text: "OK", usage: { input, output: 0 } });
      const stream = await client.follow();
      await stream.settled(await client.submit("hi"));
      assert.equal(stream.run.status, "idle");
    };
    let [users, total] = [0, 0];
    for (const [next, budget] of [
      [() => user("u0"), () => 500_000],
      [() => createVisitor(t, relay), () => 5_000_000],
      [() => user(`u${++users}`), () => 20_000_000 - total],
    ]) {
      await spend(await next(), budget() - 1);
      await spend(await next(), 1);
      assert.equal((await send(await next())).status, 429);
      total += budget();
    }
  },
);

test("the guests of an address may upload five allowances in a day", options, async (t) => {
  const { relay } = await stage(t, {
    config: "[limits]\nattachment_megabytes_per_visitor = 1",
    profile: 'attachments = ["text", "pdf"]',
  });
  capMemory(relay, 128);
  const guests = await Promise.all(list(20, () => createVisitor(t, relay)));
  const answers = await Promise.all(guests.slice(1).map((guest) => upload(guest, pdf(MB))));
  assert.equal(answers.filter(({ status }) => status === 201).length, 5);
  assert.match((await upload(guests[0], "x")).body.message, /share for today/);
});
