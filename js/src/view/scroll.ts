/** Keeps a scrolling box at its end as content grows, until the reader scrolls away. It never scrolls the page. */

/** Scrolling down to within this distance of the end counts as reaching it. */
const NEAR_END = 40;
/** Growth this soon after a click on a summary is its details unfolding. */
const UNFOLD_MS = 400;

/** Returns a function that goes to the end and follows again. */
export function followEnd(
  box: HTMLElement,
  content: HTMLElement,
  signal: AbortSignal,
  onFollowing: (following: boolean) => void,
): () => void {
  let following = true;
  let lastTop = 0;
  let heldUntil = 0;
  const distanceToEnd = (): number => box.scrollHeight - box.clientHeight - box.scrollTop;
  const follow = (next: boolean): void => {
    if (next !== following) onFollowing(next);
    following = next;
  };
  const toEnd = (): void => {
    box.scrollTop = box.scrollHeight;
    lastTop = box.scrollTop;
  };
  const noticeScrolling = (): void => {
    const top = box.scrollTop;
    const distance = distanceToEnd();
    if (distance < 2 || (top > lastTop && distance < NEAR_END)) follow(true);
    else if (top < lastTop) follow(false);
    lastTop = top;
  };

  // Observers run after layout, so reading sizes here forces none.
  const observer = new ResizeObserver(() => {
    if (performance.now() < heldUntil) follow(distanceToEnd() < NEAR_END);
    if (following) toEnd();
  });
  observer.observe(box);
  observer.observe(content);
  signal.addEventListener("abort", () => observer.disconnect());
  box.addEventListener("scroll", noticeScrolling, { passive: true });
  // A page that moves the overlay resets its scroll position, and only the restart of an animation tells of that.
  box.addEventListener("animationstart", ({ target }) => target === box && following && toEnd());
  // Someone who opens details wants to read them, not to be carried past.
  box.addEventListener("click", (event) => {
    if ((event.target as Element).closest("summary")) heldUntil = performance.now() + UNFOLD_MS;
  });

  return () => {
    heldUntil = 0;
    follow(true);
    toEnd();
  };
}
