/** Gets a view ready for its parts: the visitor's language and the styles. */

import { createWording, loadTranslation, type Translation } from "../locales/index.ts";
import type { ViewHost } from "../types/view.ts";
import { createViewContext, type ViewContext } from "./context.ts";
import cardStyles from "./styles/cards.css";
import controlStyles from "./styles/controls.css";
import essentialStyles from "./styles/essential.css";
import markdownStyles from "./styles/markdown.css";
import panelStyles from "./styles/panel.css";
import transcriptStyles from "./styles/transcript.css";

/**
 * Calls `build` once the visitor's language is there, and again if the page changes its `lang`.
 * Returns a function that takes the view down.
 */
export function openView(host: ViewHost, build: (view: ViewContext) => void): () => void {
  const { config } = host;
  const page = document.documentElement;
  let lifetime: AbortController | undefined;
  let lang: string | undefined;
  const start = (): void => {
    if (lang === page.lang) return;
    lang = page.lang;
    lifetime?.abort();
    lifetime = new AbortController();
    const { signal } = lifetime;
    const show = (translation?: Translation): void => {
      if (signal.aborted) return;
      const view = createViewContext(host, signal, createWording(config, translation));
      view.addStyles(essentialStyles);
      if (!config.theme?.unstyled) {
        view.addStyles(controlStyles + panelStyles + transcriptStyles + markdownStyles + cardStyles);
      }
      build(view);
    };
    const loading = loadTranslation(config)?.then(show, (cause) => {
      host.report("LOAD_FAILED", `The chat's language could not load, so it is in English: ${cause}`, cause);
      show();
    });
    if (!loading) show();
  };
  const observer = new MutationObserver(start);
  if (!config.locale) observer.observe(page, { attributeFilter: ["lang"] });
  start();
  return () => {
    observer.disconnect();
    lifetime?.abort();
  };
}
