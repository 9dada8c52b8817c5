// What each file costs a visitor, given a CDN that serves brotli.

import { brotliCompressSync, constants } from "node:zlib";

export function brotliSize(contents) {
  // The best level takes seconds per megabyte, and no budget covers files of that size.
  const quality = contents.length > 600_000 ? 5 : constants.BROTLI_MAX_QUALITY;
  return brotliCompressSync(contents, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } }).length;
}

export function printSizes(files) {
  const kilobytes = (bytes) => `${(bytes / 1000).toFixed(1)} KB`.padStart(11);
  console.error(`${"raw".padStart(11)}${"brotli".padStart(11)}`);
  for (const [path, contents] of files.filter(([path]) => path.startsWith("cdn/"))) {
    console.error(`${kilobytes(Buffer.byteLength(contents))}${kilobytes(brotliSize(contents))}  ${path}`);
  }
}
