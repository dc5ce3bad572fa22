/** Time and chance. They are injected so that a simulator can replay a run from one seed. */
export interface Environment {
  /** Never steps. Fractional, and counted from an arbitrary origin. */
  monotonicMs(): number;
  /** Since 1970. May step either way. */
  wallMs(): number;
  /** Calls `callback` once after `delayMs`. Returns a function that cancels it. */
  setTimer(delayMs: number, callback: () => void): () => void;
  /** Calls `callback` once the event loop has served the I/O that is ready. Keeps call order. */
  defer(callback: () => void): void;
  /** Like `defer`, but lets the loop go on for up to `waitMsMax` while it finds more to do. */
  whenIdle(waitMsMax: number, callback: () => void): void;
  /** Uniform in [0, 1). */
  random(): number;
}
