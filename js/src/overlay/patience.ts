/** Rejects if the integrator's code takes longer than the chat can wait for it. */
export function withPatience<Value>(work: Value | Promise<Value>, millis = 3000): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`No answer came within ${millis} ms.`)), millis);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
