import type { Environment } from '../engine/environment.ts';

/** Node runs a longer timer at once. */
const delayMsMax = 2 ** 31 - 1;

export const systemEnvironment: Environment = {
  monotonicMs: () => performance.now(),
  wallMs: () => Date.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(delayMs, delayMsMax));
    return () => clearTimeout(timer);
  },
  defer: (callback) => void setImmediate(callback),
  random: () => Math.random(),
};
