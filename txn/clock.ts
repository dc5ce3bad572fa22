import type { Environment } from '../engine/environment.ts';
import type { Timestamp } from './api.ts';

/** Above every version, for reads of the newest data. */
export const latestTimestamp: Timestamp = Number.MAX_SAFE_INTEGER;

/**
 * A hybrid logical clock. Its physical part is anchored to the wall clock once and then follows the
 * monotonic clock, so it never steps. The logical part borrows microseconds from the future.
 */
export class HybridClock {
  readonly #environment: Environment;
  readonly #origin: number;
  #last: Timestamp;

  /** `issued` is at or above every timestamp that an earlier run has stored. */
  constructor(environment: Environment, issued: Timestamp) {
    this.#environment = environment;
    this.#last = Math.max(Math.floor(environment.wallMs() * 1000), issued + 1);
    this.#origin = this.#last - Math.floor(environment.monotonicMs() * 1000);
  }

  /** At or above every earlier reading. */
  now(): Timestamp {
    this.observe(this.#origin + Math.floor(this.#environment.monotonicMs() * 1000));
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
