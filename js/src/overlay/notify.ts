/** Calls each listener. One that throws is logged, and does not keep the others from their turn. */
export function notify<Args extends unknown[]>(
  listeners: Set<(...args: Args) => void> | undefined,
  ...args: Args
): void {
  // A copy, so that a listener which subscribes anew is not called without end.
  for (const listener of [...(listeners ?? [])]) {
    try {
      if (listeners?.has(listener)) listener(...args);
    } catch (error) {
      console.error(error);
    }
  }
}
