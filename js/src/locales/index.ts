/** Chooses the visitor's language and fetches it. English is built in, and fills any gap. */

import type { LanguageOptions, Phrases, Wording } from "../types/wording.ts";

/** Phrases by section. */
export type Translation = Readonly<Record<string, Phrases>>;

const SHIPPED: Readonly<Record<string, () => Promise<Translation>>> = {
  ar: () => import("./ar.ts"),
  de: () => import("./de.ts"),
  es: () => import("./es.ts"),
  fr: () => import("./fr.ts"),
  ja: () => import("./ja.ts"),
};
const RIGHT_TO_LEFT = /^(ar|ckb|dv|fa|he|ps|ur|yi)$/;

function localeOf({ locale }: LanguageOptions): Intl.Locale | undefined {
  try {
    // Templates often print a POSIX name, such as de_DE.
    return new Intl.Locale((locale || document.documentElement.lang).replaceAll("_", "-"));
  } catch {
    return undefined;
  }
}

/** Gives nothing if there is nothing to fetch, so that English need not wait. */
export function loadTranslation(options: LanguageOptions): Promise<Translation> | undefined {
  return SHIPPED[localeOf(options)?.language ?? "en"]?.();
}

export function createWording(options: LanguageOptions, translation?: Translation): Wording {
  const { baseName: locale = navigator.language, language: spoken = "en" } = localeOf(options) ?? {};
  const language = translation || (options.locale && options.strings) ? locale : "en";
  return {
    locale,
    language,
    direction: RIGHT_TO_LEFT.test(spoken) ? "rtl" : options.locale ? "ltr" : "",
    strings: (section, english, translations) => ({
      ...english,
      ...(translations?.[spoken] ?? translation?.[section]),
      ...((section === "chat" ? options.strings : options.strings?.[section]) as Phrases),
    }),
    fill(phrase, values) {
      const form =
        typeof phrase === "string"
          ? phrase
          : (phrase[new Intl.PluralRules(language).select(Number(values.count))] ?? phrase.other);
      return form.replace(/\{(\w+)\}/g, (all, name: string) => values[name]?.toLocaleString(locale) ?? all);
    },
  };
}
