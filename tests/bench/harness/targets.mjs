// A target has a label, and gives the most that a line's figure may be. Less is better in every one.

export const atMost = (value) => ({ limit: () => value });

/** One `parts`th of a peer's figure. */
export const shareOf = (peer, parts) => ({
  label: parts === 1 ? `under ${peer}` : `1/${parts} of ${peer}`,
  limit: (peers) => peers[peer] / parts,
});

export const shareOfBest = (parts) => ({
  label: parts === 1 ? "level with the best" : `1/${parts} of the best`,
  limit: (peers) => Math.min(...Object.values(peers)) / parts,
});

export const meets = ({ ours, peers }, target) => ours <= target.limit(peers);
