import type { Environment } from '../engine/environment.ts';

/** Node runs a longer timer at once. */
const delayMsMax = 2 ** 31 - 1;
/** A turn of the event loop that serves even one request takes longer. */
const emptyTurnMs = 0.008;

export const systemEnvironment: Environment = {
  monotonicMs: () => performance.now(),
  wallMs: () => Date.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(delayMs, delayMsMax));
    return () => clearTimeout(timer);
  },
  defer: (callback) => void setImmediate(callback),
  whenIdle(waitMsMax, callback) {
    const deadlineMs = performance.now() + waitMsMax;
    let lastTurnMs = -Infinity;
    setImmediate(function check() {
      const nowMs = performance.now();
      if (nowMs >= deadlineMs || nowMs - lastTurnMs < emptyTurnMs) return callback();
      lastTurnMs = nowMs;
      setImmediate(check);
    });
  },
  random: () => Math.random(),
};
