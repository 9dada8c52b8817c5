/** The lexical rules of inline markdown: pure functions of a bounded piece of text. */

const PUNCTUATION = /[\p{P}\p{S}]/u;
const CJK = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}]/u;

/** Whether a run of `*`, `_` or `~` between two characters can open and close emphasis. */
export function flanking(run: string, before: string, after: string): { opens: boolean; closes: boolean } {
  const mark = run[0];
  // Unlike CommonMark, keep the stars of `30*40 or 50*60`.
  const literal = run.length > 6 || (mark === "~" && run.length !== 2) || /^\d\d$/.test(before + after);
  // Unlike CommonMark, let `**「重要」**です` close: these scripts put no spaces around words.
  const flanks = (inner: string, outer: string): boolean =>
    !literal && /\S/.test(inner) && (!PUNCTUATION.test(inner) || isBoundary(outer) || CJK.test(outer));
  const left = flanks(after, before);
  const right = flanks(before, after);
  return mark === "_"
    ? { opens: left && (!right || isBoundary(before)), closes: right && (!left || isBoundary(after)) }
    : { opens: left, closes: right };
}

function isBoundary(character: string): boolean {
  return !/\S/.test(character) || PUNCTUATION.test(character);
}

/** The entities that models write. The whole table would be as large as the view. */
const ENTITIES = new Map(
  "amp& lt< gt> quot\" apos' nbsp\xa0 copy© reg® trade™ mdash— ndash– hellip… euro€ pound£ yen¥ times× deg° rarr→"
    .split(" ")
    .map((entry) => [entry.slice(0, -1), entry.slice(-1)]),
);

const ESCAPE_SOURCE = /\\([!-/:-@[-`{-~\n])|&(?:#(\d{1,7})|#[xX]([\da-fA-F]{1,6})|([a-z]{2,8}));/.source;
export const ESCAPE = new RegExp(`^(?:${ESCAPE_SOURCE})`);
export const ESCAPE_PREFIX = /^(?:\\|&#?\w{0,8})$/;
const ESCAPES = new RegExp(ESCAPE_SOURCE, "g");

/** Resolves backslash escapes and entities. */
export function decode(text: string): string {
  return text.replace(ESCAPES, (all, escaped?: string, decimal?: string, hex?: string, name?: string) => {
    if (escaped) return escaped;
    if (name) return ENTITIES.get(name) ?? all;
    const code = Number(decimal ?? `0x${hex}`);
    const valid = code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return String.fromCodePoint(valid ? code : 0xfffd);
  });
}

/** `](destination "title")`. Groups: the destination in angle brackets, the bare one, the quoted title. */
export const LINK_TAIL =
  /^\]\(\s{0,8}(?!\s)(?:<((?:[^<>\n\\]|\\.)*)>|(?!<)((?:[^\s()\\]|\\\S|\((?:[^\s()]|\([^\s()]*\))*\))*))(?:\s{1,8}("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\([^()]*\)))?\s{0,8}\)/;
/** Matches at least every text that more input could turn into a `LINK_TAIL`. */
export const LINK_TAIL_PREFIX = /^\](?:\(\s{0,8}(?:<.*|\S*(?:\s{1,8}(?:["'(].*)?)?))?$/s;

const URL_END = /[\s<>"`*\u2018-\u201f\u2026\u3000-\u303f\uff00-\uffef،؛؟]/;

/** Where a bare URL that runs on in `text` stops; `text.length` if it may go on. */
export function bareUrlEnd(text: string): number {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if ("([".includes(character)) depth++;
    if (")]".includes(character) && depth-- === 0) return at;
    if (URL_END.test(character)) return at;
    // `/aです` is a URL and then prose, while `/wiki/東京` is all URL.
    if (CJK.test(character) && /[a-z\d]/i.test(text.charAt(at - 1))) return at;
  }
  return text.length;
}

/** Drops the punctuation of the sentence around a bare URL. */
export function trimUrl(url: string): string {
  let end = url.length;
  while (end > 0 && "?!.,:;_~'".includes(url.charAt(end - 1))) end--;
  return url.slice(0, end);
}
