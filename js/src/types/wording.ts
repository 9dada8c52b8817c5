/** The visitor's language, and the strings in it. */

import type { english } from "../view/strings.ts";

/** `{name}` marks a value. A phrase that depends on `{count}` has a form for each plural category. */
export type Phrase = string | (Partial<Record<Intl.LDMLPluralRule, string>> & { readonly other: string });
export type Phrases = Readonly<Record<string, Phrase>>;

/** The window's own strings by key, and those of other parts under their section, such as `shop`. */
export type StringOverrides = Partial<typeof english> & { readonly [section: string]: string | Phrases };

export interface LanguageOptions {
  /** A language tag, such as `de` or `ar-EG`. By default the page's `lang`. */
  readonly locale?: string;
  readonly strings?: StringOverrides;
}

export interface Wording {
  /** For numbers and dates. */
  readonly locale: string;
  /** What the strings are written in: English, if there are none for the locale. */
  readonly language: string;
  /** Empty where the page's direction holds. */
  readonly direction: "rtl" | "ltr" | "";
  /** `english`, then its translation (from `translations` by language, or a shipped one), then the site's own. */
  strings<Table extends Phrases>(
    section: string,
    english: Table,
    translations?: Readonly<Record<string, { readonly [Key in keyof Table]?: Phrase }>>,
  ): Table;
  fill(phrase: Phrase, values: Readonly<Record<string, string | number>>): string;
}
