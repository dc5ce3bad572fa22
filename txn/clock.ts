import type { Environment } from '../engine/environment.ts';
import type { Timestamp } from './api.ts';

/** Above every version, for reads of the newest data. */
export const latestTimestamp: Timestamp = Number.MAX_SAFE_INTEGER;

/** Anchored to the wall clock once, it follows the monotonic clock and so never steps. */
function steadyTime(environment: Environment, issued: Timestamp): () => Timestamp {
  const start = Math.max(Math.floor(environment.wallMs() * 1000), issued + 1);
  const origin = start - Math.floor(environment.monotonicMs() * 1000);
  return () => origin + Math.floor(environment.monotonicMs() * 1000);
}

/** A hybrid logical clock. The logical part borrows microseconds from the future. */
export class HybridClock {
  readonly #physicalTime: () => Timestamp;
  #last: Timestamp;

  /** `issued` is at or above every timestamp that an earlier run has stored. */
  constructor(
    environment: Environment,
    issued: Timestamp,
    physicalTime = steadyTime(environment, issued),
  ) {
    this.#physicalTime = physicalTime;
    this.#last = issued;
  }

  /** At or above every earlier reading. */
  now(): Timestamp {
    this.observe(this.#physicalTime());
    return this.#last;
  }

  /** Above every earlier reading. */
  tick(): Timestamp {
    this.#last++;
    return this.now();
  }

  /** Makes every later tick come after `timestamp`. */
  observe(timestamp: Timestamp): void {
    if (timestamp > this.#last) this.#last = timestamp;
  }
}
