import type { Key } from '../../engine/bytes.ts';
import type { LockInfo } from '../api.ts';
import type { LockMode } from '../lock-modes.ts';
import type { Wait } from '../task.ts';

export type LockSpace = LockInfo['space'];

/** A transaction's grants end with it. A session's are counted, and given back one by one. */
export type LockScope = 'transaction' | 'session';

/** A session, as the lock table sees it. It needs no closing once it holds nothing. */
export declare class LockOwner {
  /** `id` is unique among owners that hold or await a lock. */
  constructor(id: number);
  readonly id: number;
  /** The newest mark, which new grants carry. It never falls. */
  readonly currentMark: number;
  /** How many transaction-scoped grants are in memory. */
  readonly grantCount: number;
  /** Starts a new mark, above all earlier ones, for `releaseTo`. Allocates nothing. */
  mark(): number;
}

export declare class LockTable {
  /** Detects deadlocks in this process. */
  constructor();
  /** Grants the lock if that takes no wait. Asking again for a mode that is held is free. */
  tryAcquire(
    owner: LockOwner,
    space: LockSpace,
    name: string,
    mode: LockMode,
    scope?: LockScope,
  ): boolean;
  /**
   * Queues for the lock and wakes holding it, or with a `DeadlockError`. Abandoning the wait, which
   * is also how the caller times it out, leaves the queue.
   */
  acquire(
    owner: LockOwner,
    space: LockSpace,
    name: string,
    mode: LockMode,
    scope?: LockScope,
  ): Wait;
  /** Gives back the transaction's grants since `mark`. Modes held from before it remain. */
  releaseTo(owner: LockOwner, mark: number): void;
  /** Gives back all of the transaction's grants. */
  releaseTransaction(owner: LockOwner): void;
  /** Gives back one session-scoped grant; false if there is none. */
  releaseSessionGrant(owner: LockOwner, space: LockSpace, name: string, mode: LockMode): boolean;
  /** Gives back all session-scoped grants, or those in `space`. */
  releaseSessionGrants(owner: LockOwner, space?: LockSpace): void;
  /**
   * Reports each of the transaction's row grants, oldest first, so that the caller can record it as
   * an intent in the same synchronous step. Drops those that nobody waits for.
   */
  evictRowLocks(owner: LockOwner, record: (key: Key, mode: LockMode, mark: number) => void): void;
  /**
   * Brings back a row lock that an intent stands for, ahead of any queue. Does nothing if `owner`
   * has that mode in memory from `mark` or earlier. It is released like any grant of that mark.
   * For an intent that has outlived its session's transaction, use a new owner with a fresh id.
   */
  install(owner: LockOwner, key: Key, mode: LockMode, mark: number): void;
  /** The modes in which `owner` holds the lock: bit n stands for mode n. */
  heldModes(owner: LockOwner, space: LockSpace, name: string): number;
  /** Every lock in memory, held or awaited, each queue in order. */
  list(): LockInfo[];
  /** The owners that hold, or wait ahead for, a lock that conflicts with this owner's wait. */
  blockers(owner: LockOwner): number[];
  /** The detector's running totals and gauges by snake_case name. */
  counters(): Record<string, number>;
}
