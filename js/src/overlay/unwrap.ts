/** Takes a snapshot or an event out of its ServerFrame, for callers who pass on just what their socket gave them. */
export const unwrap = <Body>(frame: Body, key: "snapshot" | "uiEvent"): Body => Object(frame)[key] ?? frame;
