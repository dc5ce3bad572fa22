import type { LockMode } from '../lock-modes.ts';
import type { Lock } from './lock.ts';
import type { Waiter } from './wait-queue.ts';

/** A mode that a transaction took, and the mark that was current then. */
export interface Grant {
  readonly lock: Lock;
  readonly mode: LockMode;
  readonly mark: number;
}

/** A reason to hold a mode that does not follow the order of the transaction's grants. */
export interface Pin {
  readonly lock: Lock;
  readonly mode: LockMode;
  /** For a session's lock, the grants still to give back. For an intent's, its mark. */
  value: number;
  /** Whether a `Grant` holds the mode too. The mode goes when both have gone. */
  granted: boolean;
}

/** Pins by lock and mode. */
export class Pins {
  readonly #byLock = new Map<Lock, Pin[]>();

  get size(): number {
    return this.#byLock.size;
  }

  find(lock: Lock, mode: LockMode): Pin | undefined {
    if (this.#byLock.size === 0) return undefined;
    return this.#byLock.get(lock)?.find((pin) => pin.mode === mode);
  }

  add(pin: Pin): void {
    this.#byLock.set(pin.lock, [...(this.#byLock.get(pin.lock) ?? []), pin]);
  }

  delete(pin: Pin): void {
    const others = this.#byLock.get(pin.lock)?.filter((other) => other !== pin) ?? [];
    if (others.length > 0) this.#byLock.set(pin.lock, others);
    else this.#byLock.delete(pin.lock);
  }

  all(): Pin[] {
    return [...this.#byLock.values()].flat();
  }
}

/**
 * A session, as the lock table sees it. It needs no closing once it holds nothing. Only the table
 * changes its fields.
 */
export class LockOwner {
  readonly id: number;
  /** The newest mark, which new grants carry. It never falls. */
  currentMark = 0;
  /** The transaction's grants, oldest first. */
  grants: Grant[] = [];
  readonly sessionPins = new Pins();
  readonly intentPins = new Pins();
  /** No intent pin has a higher mark, so giving back a recent grant need not look at them. */
  intentMarkMax = -1;
  waiter: Waiter | undefined;
  /** How many waited for the busiest of the locks that it gave back last. */
  queueLeft = 0;

  /** `id` is unique among owners that hold or await a lock. */
  constructor(id: number) {
    this.id = id;
  }

  /** How many transaction-scoped grants are in memory. */
  get grantCount(): number {
    return this.grants.length + this.intentPins.size;
  }

  /** Starts a new mark, above all earlier ones, for `releaseTo`. Allocates nothing. */
  mark(): number {
    return ++this.currentMark;
  }

  /** For an owner that stands for a session of another node, whose marks are made there. */
  advanceTo(mark: number): void {
    if (mark > this.currentMark) this.currentMark = mark;
  }

  findPin(lock: Lock, mode: LockMode): Pin | undefined {
    return (lock.space === 'row' ? this.intentPins : this.sessionPins).find(lock, mode);
  }
}
