// The stored samples: one folder for each release that changed a format.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

const samplesFolder = new URL("samples/", import.meta.url);
export const releases = readdirSync(samplesFolder);

export const readSample = (release, name) =>
  gunzipSync(readFileSync(new URL(`${release}/${name}.gz`, samplesFolder)));
export const readJsonSample = (release, name) => JSON.parse(readSample(release, name));

/** A later release may add fields, but must keep every one that was there. */
export function assertKept(now, before, path = "") {
  if (typeof before !== "object" || before === null)
    return assert.equal(now, before, `${path}: ${now} was ${before}`);
  if (Array.isArray(before)) assert.equal(now?.length, before.length, `${path} has another length`);
  for (const [key, value] of Object.entries(before)) assertKept(now?.[key], value, `${path}/${key}`);
}
