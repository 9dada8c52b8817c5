// Plays the model inside the page, so that every contender gets the same deltas at the same pace.

/**
 * Defines `answer({ deltas, everyMs })`, which calls `submit` and resolves once the reply has been painted.
 * Gives `reply(onDelta)`, for the contender's transport to call.
 */
export function feed(submit) {
  let script;
  window.answer = (given) =>
    new Promise((resolve) => {
      script = { ...given, resolve };
      submit("Any boots?");
    });
  return (onDelta) =>
    new Promise((resolve) => {
      let next = 0;
      const timer = setInterval(() => {
        if (next < script.deltas.length) return onDelta(script.deltas[next++]);
        clearInterval(timer);
        resolve();
        setTimeout(script.resolve, 500);
      }, script.everyMs);
    });
}
