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
  get oldest(): number {
    return this.#ends.newer.timestamp;
  }

  /** Minus infinity when there is none. */
  get newest(): number {
    const pin = this.#ends.older;
    return pin === this.#ends ? -Infinity : pin.timestamp;
  }

  /** Ascending. */
  list(): number[] {
    const timestamps: number[] = [];
    for (let pin = this.#ends.newer; pin !== this.#ends; pin = pin.newer) {
      timestamps.push(pin.timestamp);
    }
    return timestamps;
  }
}
