/** Calls each listener. One that throws is logged, and does not keep the others from their turn. */
export function notify<One = void, Other = void>(
  listeners: Set<(one: One, other: Other) => void> | undefined,
  one?: One,
  other?: Other,
): void {
  if (!listeners) return;
  // A copy, so that a listener which subscribes anew is not called without end.
  const copy = [...listeners];
  for (let index = 0; index < copy.length; index++) {
    const listener = copy[index] as (one?: One, other?: Other) => void;
    try {
      if (listeners.has(listener)) listener(one, other);
    } catch (error) {
      console.error(error);
    }
  }
}
