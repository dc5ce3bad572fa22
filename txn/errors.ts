import type { LockInfo } from './api.ts';

/** One step of a cycle: `sessionId` waits for a lock, and `blockedBy` stands in its way. */
export interface DeadlockEdge extends Omit<LockInfo, 'position'> {
  readonly blockedBy: number;
}

export class DeadlockError extends Error {
  /** Starts at the victim. */
  readonly cycle: readonly DeadlockEdge[];

  constructor(cycle: readonly DeadlockEdge[]) {
    super('deadlock detected');
    this.cycle = cycle;
  }
}

export class LockTimeoutError extends Error {}

/** What a SERIALIZABLE transaction read has changed, so it has no place in a serial order. */
export class SerializationError extends Error {}

/** The node that held some of the transaction's locks has ended, or has given up their range. */
export class LocksLostError extends SerializationError {}

/** A read has met a commit that may precede its statement. Run the statement again. */
export class ReadRestartError extends Error {}

/** A range, or etcd, could not be reached in time. Nothing has been committed. */
export class UnavailableError extends Error {}

/** The commit may or may not have happened, and this node cannot find out. */
export class CommitUnknownError extends Error {}

/** Ends a lock wait whose range is changing hands. The coordinator asks again. */
export class RangeMovedError extends Error {}
