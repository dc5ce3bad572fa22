import { partitionPoint } from './search.ts';

/** Keeps the versions that a read at `timestamp` needs. */
export class Pin {
  readonly timestamp: number;
  older: Pin = this;
  newer: Pin = this;

  constructor(timestamp: number) {
    this.timestamp = timestamp;
  }

  /** May be called more than once. */
  release(): void {
    this.older.newer = this.newer;
    this.newer.older = this.older;
    this.older = this.newer = this;
  }
}

/** The timestamps at which somebody may still read: a ring in timestamp order. */
export class Snapshots {
  /** Other nodes may read at any timestamp from this one on. */
  retainFrom = Infinity;
  readonly #ends = new Pin(Infinity);

  /** `timestamp` is at or above that of every pin and every version so far. */
  pin(timestamp: number): Pin {
    const pin = new Pin(timestamp);
    pin.older = this.#ends.older;
    pin.newer = this.#ends;
    pin.older.newer = pin;
    this.#ends.older = pin;
    return pin;
  }

  /** Infinity when there is none. */
  get oldestPinned(): number {
    return this.#ends.newer.timestamp;
  }

  get oldest(): number {
    return Math.min(this.oldestPinned, this.retainFrom);
  }

  /** Minus infinity when there is none. */
  get newest(): number {
    if (this.retainFrom !== Infinity) return Infinity;
    const pin = this.#ends.older;
    return pin === this.#ends ? -Infinity : pin.timestamp;
  }

  capture(): Readers {
    const { oldest, retainFrom } = this;
    const pinned: number[] = [];
    for (let pin = this.#ends.newer; pin !== this.#ends; pin = pin.newer)
      pinned.push(pin.timestamp);
    return {
      oldest,
      anyWithin(from, until) {
        const first = partitionPoint(pinned, (timestamp) => timestamp >= from);
        return retainFrom < until || (first < pinned.length && pinned[first] < until);
      },
    };
  }
}

/** The snapshots as they were at one moment. */
export interface Readers {
  readonly oldest: number;
  /** Whether one of them is at or above `from` and below `until`. */
  anyWithin(from: number, until: number): boolean;
}
