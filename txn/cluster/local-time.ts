/** The two things that a member makes of its machine's clocks. */
import type { Environment } from '../../engine/environment.ts';
import type { Timestamp } from '../api.ts';
import { maxSlew } from './mesh-settings.ts';

/** The wall clock counts whole milliseconds. */
const wallGrainMs = 1;

/** Starts at the wall clock, then follows the monotonic one with capped slew. It never steps. */
export class PhysicalClock {
  readonly #environment: Environment;
  readonly #origin: Timestamp;
  #slewedMs = 0;
  #readAtMs: number;

  constructor(environment: Environment) {
    this.#environment = environment;
    this.#readAtMs = environment.monotonicMs();
    this.#origin = Math.floor((environment.wallMs() - this.#readAtMs) * 1000);
  }

  now(): Timestamp {
    const monotonicMs = this.#environment.monotonicMs();
    const allowedMs = (monotonicMs - this.#readAtMs) * maxSlew;
    this.#readAtMs = monotonicMs;
    const errorMs = this.#environment.wallMs() - this.#origin / 1000 - monotonicMs - this.#slewedMs;
    if (Math.abs(errorMs) > wallGrainMs) {
      this.#slewedMs += Math.max(-allowedMs, Math.min(allowedMs, errorMs));
    }
    return this.#origin + Math.floor((monotonicMs + this.#slewedMs) * 1000);
  }
}

/** By then the offsets from the peers have been measured again. */
const lossMemoryMs = 1000;

/**
 * Elapsed time that is never undercounted: the monotonic clock, which stops in suspend, plus all
 * that the wall clock has gained on it. It times what we hold. A wait for what another holds must
 * never be overcounted, and uses the monotonic clock alone.
 */
export class Stopwatch {
  readonly #environment: Environment;
  #wallLeadMs: number;
  #lostMs = 0;
  #recentlyLostMs = 0;
  #lostAtMs = -Infinity;

  constructor(environment: Environment) {
    this.#environment = environment;
    this.#wallLeadMs = environment.wallMs() - environment.monotonicMs();
  }

  nowMs(): number {
    const monotonicMs = this.#environment.monotonicMs();
    const leadMs = this.#environment.wallMs() - monotonicMs;
    const gainMs = leadMs - this.#wallLeadMs;
    if (monotonicMs - this.#lostAtMs > lossMemoryMs) this.#recentlyLostMs = 0;
    if (gainMs > wallGrainMs) {
      this.#lostMs += gainMs + wallGrainMs;
      this.#recentlyLostMs += gainMs + wallGrainMs;
      this.#lostAtMs = monotonicMs;
    }
    if (Math.abs(gainMs) > wallGrainMs) this.#wallLeadMs = leadMs;
    return monotonicMs + this.#lostMs;
  }

  /** How far a suspend may have set physical time back unchecked, as of the last `nowMs`. */
  get recentlyLostMs(): number {
    return this.#recentlyLostMs;
  }
}
