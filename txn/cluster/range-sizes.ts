import type { Key } from '../../engine/bytes.ts';
import type { Task } from '../task.ts';
import type { ClusterRange, Measurement, RangeAdmin } from './cluster-api.ts';

export interface RangeSize extends Measurement {
  readonly atMs: number;
}

interface Entry extends RangeSize {
  readonly end: Key;
  generation: number;
  /** The last reading of `bytesWritten`, which starts again with each generation. */
  counter: number;
  writtenSince: number;
}

/** The sizes of this node's ranges. Measuring scans a range, so it is done only with cause. */
export class RangeSizes {
  readonly #ranges: RangeAdmin;
  #byStart = new Map<Key, Entry>();

  constructor(ranges: RangeAdmin) {
    this.#ranges = ranges;
  }

  /**
   * Counts what has been written to the ranges that are `held`, and forgets all others, as well as
   * the provisional sizes from before `trustedSinceMs`.
   */
  update(held: readonly ClusterRange[], trustedSinceMs: number): void {
    const known = this.#byStart;
    this.#byStart = new Map();
    for (const range of held) {
      const entry = known.get(range.span.start);
      if (entry?.end !== range.span.end) continue;
      if (entry.provisional && entry.atMs < trustedSinceMs) continue;
      const counter = this.#ranges.bytesWritten(range);
      const continues = entry.generation === range.generation && counter >= entry.counter;
      entry.writtenSince += counter - (continues ? entry.counter : 0);
      entry.counter = counter;
      entry.generation = range.generation;
      this.#byStart.set(range.span.start, entry);
    }
  }

  /** Undefined if it is unknown, or enough has been written to take the range past `bytesMax`. */
  of(range: ClusterRange, bytesMax: number): RangeSize | undefined {
    const entry = this.#byStart.get(range.span.start);
    if (!entry) return undefined;
    // A range that is nearly full and only ever updated must not be measured all the time.
    return entry.writtenSince > Math.max(bytesMax - entry.bytes, bytesMax / 4) ? undefined : entry;
  }

  *measure(range: ClusterRange, atMs: number): Task<RangeSize> {
    const { span, generation } = range;
    const counter = this.#ranges.bytesWritten(range);
    const size = yield* this.#ranges.measure(span);
    const entry = { ...size, atMs, end: span.end, generation, counter, writtenSince: 0 };
    this.#byStart.set(span.start, entry);
    return entry;
  }
}
