/** What the cluster asks of etcd. Keys are relative to the cluster's own prefix. */
import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Task } from '../task.ts';

/** Counts the transactions that changed something. All changes of one share its revision. */
export type Revision = number;

export interface Entry {
  readonly key: Key;
  readonly value: Bytes;
  /** When it was last put. */
  readonly revision: Revision;
}

export type Condition =
  /** The key was last put at `revision`. Zero means that it is absent. */
  | { readonly kind: 'revision'; readonly key: Key; readonly revision: Revision }
  /** The key is there and holds `value`. */
  | { readonly kind: 'value'; readonly key: Key; readonly value: Bytes };

export type Operation =
  | { readonly kind: 'put'; readonly key: Key; readonly value: Bytes }
  | { readonly kind: 'delete'; readonly span: Span }
  /** Ascending. It sees the operations before it. `keysOnly` leaves the values empty. */
  | {
      readonly kind: 'read';
      readonly span: Span;
      readonly limit?: number;
      readonly keysOnly?: boolean;
    };

/** Atomic and linearizable. No key may be put twice, or put and deleted, in one branch. */
export interface ConsensusTransaction {
  readonly conditions?: readonly Condition[];
  /** Run if all conditions hold. */
  readonly operations: readonly Operation[];
  readonly otherwise?: readonly Operation[];
}

export interface TransactionResult {
  readonly succeeded: boolean;
  /** That of the changes, or the newest if there were none. */
  readonly revision: Revision;
  /** One list for each read of the branch that ran. */
  readonly reads: readonly (readonly Entry[])[];
}

/** A put, or without a value a deletion. */
export interface Change {
  readonly key: Key;
  readonly value: Bytes | undefined;
  readonly revision: Revision;
}

export interface ConsensusStatus {
  /** On the member that answers. What was overwritten or deleted counts until it is compacted. */
  readonly usedBytes: number;
  readonly revision: Revision;
}

/**
 * After `unavailable` the outcome is unknown: a write may have landed, and may yet land at any
 * later time. So may one that gets `full`, which etcd also says of the write that filled it.
 * `refused` means that nothing happened: the request broke a limit, or access was denied.
 */
export interface ConsensusFailure {
  readonly failure: 'unavailable' | 'full' | 'refused';
  readonly message: string;
}

/** Called once, never before the call returns, and within the deadline. */
export type Answered<T> = (answer: T | ConsensusFailure) => void;

/** No call is ever retried behind the caller's back. */
export interface Consensus {
  transact(transaction: ConsensusTransaction, done: Answered<TransactionResult>): void;
  /**
   * Reports changes within `span` from about now on, in order, until the returned function is
   * called. Only a hint: changes may come late or never, so poll as well and fetch any gap.
   */
  watch(span: Span, listener: (changes: readonly Change[]) => void): () => void;
  /** Frees what was overwritten or deleted up to `revision`. Repeating it does no harm. */
  compact(revision: Revision, done: Answered<object>): void;
  status(done: Answered<ConsensusStatus>): void;
  /** After `full`, and once room has been freed: shrinks the files and lets puts in again. */
  reclaim(done: Answered<object>): void;
}

/** etcd's defaults. The bytes of a request are its keys and values and some 50 an operation. */
export const consensusLimits = {
  operations: 128,
  requestBytes: 1.5 * 2 ** 20,
  quotaBytes: 2 * 2 ** 30,
} as const;

export class ConsensusError extends Error {
  readonly failure: ConsensusFailure['failure'];

  constructor({ failure, message }: ConsensusFailure) {
    super(message);
    this.failure = failure;
  }
}

/** Waits for a call, which cannot be interrupted, and throws its failure as a `ConsensusError`. */
export function* ask<T extends object>(call: (done: Answered<T>) => void): Task<T> {
  let result: T | undefined;
  yield (wake) =>
    call((answer) => {
      if ('failure' in answer) return wake(new ConsensusError(answer));
      result = answer;
      wake();
    });
  return result as T;
}

/** For work that is repeated anyway, or that others make up for. */
export function* despiteOutage(task: Task<void>): Task<void> {
  try {
    yield* task;
  } catch (error) {
    if (!(error instanceof ConsensusError)) throw error;
  }
}

export function transact(
  consensus: Consensus,
  transaction: ConsensusTransaction,
): Task<TransactionResult> {
  return ask((done) => consensus.transact(transaction, done));
}

export function* readSpan(
  consensus: Consensus,
  span: Span,
  limit?: number,
): Task<{ readonly entries: readonly Entry[]; readonly revision: Revision }> {
  const operations = [{ kind: 'read', span, limit } as const];
  const { reads, revision } = yield* transact(consensus, { operations });
  return { entries: reads[0], revision };
}

export function* readKey(consensus: Consensus, key: Key): Task<Entry | undefined> {
  return (yield* readSpan(consensus, keySpan(key))).entries.at(0);
}

export function keySpan(key: Key): Span {
  return { start: key, end: key + '\x00' };
}
