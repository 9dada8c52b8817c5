/** Keeps the chat's keys apart from the page's shortcuts and from input methods. */

const KEY_EVENTS = ["keydown", "keypress", "keyup"] as const;

/** Safari ends the composition first, and then reports the key that confirmed it with this code. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/**
 * Outside a shadow root a key seems to come from its host, so a page's "not while typing" check misses our fields.
 * Chords with Ctrl or Meta still reach the page.
 */
export function containKeys(element: HTMLElement): void {
  for (const type of KEY_EVENTS) {
    element.addEventListener(type, (event) => {
      if (!isChord(event)) event.stopPropagation();
    });
  }
}

/** The same for pages that listen while capturing. Only characters, which need no listener of ours. */
export function keepTypingFromPage(input: HTMLElement, signal: AbortSignal): void {
  const intercept = (event: KeyboardEvent): void => {
    const typed = event.composedPath()[0] === input && event.key?.length === 1 && !isChord(event);
    if (typed) event.stopImmediatePropagation();
  };
  for (const type of KEY_EVENTS) window.addEventListener(type, intercept, { capture: true, signal });
}

function isChord(event: KeyboardEvent): boolean {
  // AltGr, which types characters, also reports Ctrl.
  return (event.ctrlKey && !event.altKey) || event.metaKey;
}
