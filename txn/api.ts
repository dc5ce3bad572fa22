/** What the SQL layer may ask of the transaction layer. */
import type { Bytes, Key, Span } from '../engine/bytes.ts';
import type { Page } from '../engine/page.ts';
import type { Cluster } from './cluster/cluster-api.ts';
import type { LockMode, RowLockMode } from './lock-modes.ts';
import type { Task, Wait } from './task.ts';

/** A hybrid logical clock reading, in microseconds since 1970. */
export type Timestamp = number;

export type Isolation = 'read committed' | 'repeatable read' | 'serializable';

/** A lock on something other than a row. Callers name it; a name means nothing here. */
export interface LockTarget {
  readonly space: 'table' | 'advisory' | 'object';
  readonly name: string;
}

export interface Coordinator {
  /** Undefined on a node that is not in a cluster. */
  readonly cluster?: Cluster;
  /** `id` is positive and unique among open sessions. It names the session in locks and cycles. */
  openSession(id: number): TxnSession;
  /** A session for the node's own short transactions, with a negative id. */
  openInternalSession(): TxnSession;
  /** Short bytes never returned before, also across restarts. Ascending on one node. */
  uniqueKey(): Key;
  /** Every lock in memory, held or awaited, each queue in order. */
  locks(): LockInfo[];
  /** The sessions that hold, or wait ahead for, a lock that conflicts with this session's wait. */
  blockers(sessionId: number): number[];
  /** Waits until this node has resolved the intents of the transactions that have ended so far. */
  finishResolution(): Task<void>;
  /** Running totals and gauges by snake_case name. */
  counters(component: 'detector' | 'resolver' | 'log'): Record<string, number>;
}

export interface LockInfo {
  readonly space: LockTarget['space'] | 'row';
  /** For a row, its key. */
  readonly name: string;
  readonly sessionId: number;
  readonly mode: LockMode;
  /** Zero when the lock is held, otherwise the place in the queue, from one. */
  readonly position: number;
}

/** Owns locks, runs one transaction at a time and waits for one thing at a time. */
export interface TxnSession {
  /** A longer lock wait throws `LockTimeoutError`. Zero means no limit. */
  lockTimeoutMs: number;
  /** How many locks it holds in this node's memory. */
  readonly lockCount: number;
  begin(isolation: Isolation): Transaction;
  /** A lock that outlives transactions. Grants are counted. False only when `wait` is false. */
  lock(target: LockTarget, mode: LockMode, wait: boolean): Task<boolean>;
  /** Gives back one grant of `lock`; false if there is none. */
  unlock(target: LockTarget, mode: LockMode): boolean;
  unlockAll(space: LockTarget['space']): void;
  /**
   * Locks pass on before a commit is durable. Whatever reveals a read or a commit of this session
   * to the outside must first pass this wait. Undefined when there is nothing to wait for.
   */
  durability(): Wait | undefined;
  /** Makes `durability` cover every commit up to `timestamp`, for data read through a cache. */
  dependOn(timestamp: Timestamp): void;
  /** Rolls back an open transaction and frees every lock. The session must not be waiting. */
  close(): void;
}

export type { Page };

export interface Reader {
  get(key: Key): Task<Bytes | undefined>;
  /** At most `limit` entries in key order. Bounded in bytes and in time as well. */
  scan(span: Span, limit: number, reverse: boolean): Task<Page>;
}

/** What was committed at `timestamp`, plus the writes that its transaction had made by then. */
export interface Snapshot extends Reader {
  readonly timestamp: Timestamp;
  /** Lets old versions go. The transaction's end does so too. */
  release(): void;
}

/** A moment that other transactions of the node may read at, until it is released. */
export interface SharedSnapshot {
  release(): void;
}

export type LockOutcome =
  /** Locked, and the snapshot's version is the newest. With `own`, this transaction wrote that. */
  | { readonly kind: 'unchanged'; readonly own?: true }
  /** Locked, but another transaction has since committed this, under a new key if it moved. */
  | { readonly kind: 'changed'; readonly key: Key; readonly value: Bytes }
  /**
   * Another transaction has since updated it, and this one cannot leave its snapshot. No lock is
   * kept or waited for. A key share lock, which an update need not conflict with, gets `changed`.
   */
  | { readonly kind: 'superseded' }
  /** Another transaction has since deleted it. No lock is kept. */
  | { readonly kind: 'deleted' }
  /** This transaction wrote it after taking the snapshot. */
  | { readonly kind: 'rewritten' }
  /** Held by another, and the caller would not wait. */
  | ({ readonly kind: 'busy' } & BusyVersion);

/** Tells a key share lock whether the version that is held is a later one than its snapshot's. */
export interface BusyVersion {
  /** The newest committed value, if the snapshot's is older. */
  readonly newer?: Bytes;
  /** The holder updated the row before it took the lock that is in the way. */
  readonly updatedFirst?: boolean;
}

export interface HiddenValue {
  readonly value: Bytes;
  /** In place of its key, for `lockRow`, which tells what became of it. */
  readonly standIn: Key;
}

export interface Savepoint {
  readonly sequence: number;
}

/**
 * Waits throw `DeadlockError` or `LockTimeoutError`, and can be interrupted. After any error the
 * caller rolls back, wholly or to a savepoint.
 */
export interface Transaction {
  /** May change until the first snapshot. */
  isolation: Isolation;
  /**
   * Fresh each time under READ COMMITTED; otherwise all share the first one's timestamp. In a cluster
   * its first read waits out the clocks' uncertainty. With `restartable` a READ COMMITTED one does
   * not, and any read but the first may throw `ReadRestartError` instead.
   */
  snapshot(restartable?: boolean): Snapshot;
  /** What `snapshot` would read now, without the transaction's own writes. */
  shareSnapshot(): SharedSnapshot;
  /** Makes that the transaction's one snapshot. It has none yet, and is not READ COMMITTED. */
  adoptSnapshot(shared: SharedSnapshot): void;
  /** Fresh at every isolation level, and outside SERIALIZABLE's validation. */
  latestSnapshot(): Snapshot;
  /** The newest committed data plus all own writes, for the catalog and for constraint checks. */
  readonly latest: Snapshot;

  /** Held until the transaction ends. False only when `wait` is false. */
  lock(target: LockTarget, mode: LockMode, wait: boolean): Task<boolean>;
  /** `lock` without waiting and without a task, for the path that every statement takes. */
  tryLock(target: LockTarget, mode: LockMode): boolean;
  /**
   * Locks a key that `seen` has a value for, first come first served, and follows its moves. With
   * `latest`, it locks any key, and that is all.
   */
  lockRow(key: Key, mode: RowLockMode, wait: boolean, seen: Snapshot): Task<LockOutcome>;
  /**
   * Locks a key and returns its newest value, or keeps no lock if it has none. With `only`, a row that
   * is deleted during the wait counts as none, even if another has taken its key.
   */
  lockLatest(key: Key, mode: RowLockMode, only?: 'same row'): Task<Bytes | undefined>;

  /**
   * Locks and writes a key that has no value, and returns undefined. If it has one, returns that
   * and keeps no lock. Waits for a transaction that has written the key, but not for one that has
   * only locked it. With `hasty`, a committed value is returned even while somebody is replacing it.
   */
  insert(key: Key, value: Bytes, hasty?: boolean): Task<Bytes | undefined>;
  /** Whether `insertLeading` is worth trying. */
  readonly insertsInBatches: boolean;
  /**
   * Inserts the keys in one step, up to the first that may need a wait or a closer look. Returns how
   * many it did, and leaves the others to `insert`.
   */
  insertLeading(keys: readonly Key[], values: readonly Bytes[]): Task<number>;
  /** Whether `hiddenValues` has any, or fails. Without a span, anywhere. */
  hidesValues(span?: Span): boolean;
  /**
   * What the transaction's one snapshot holds under keys that others have deleted since and `insert`
   * has taken. No reader shows these. Throws `SerializationError` if they were too many to keep.
   */
  hiddenValues(span: Span): readonly HiddenValue[];
  /**
   * Says that the next `get` through `seen`, if it finds a row, will be followed by a waiting
   * `lockRow` in this mode, which is not key share. Another node is then asked for both at once.
   */
  lockOnRead(seen: Snapshot, mode: RowLockMode): void;
  /** A `get` of each key, with one request to each node. `reader` is `latest` or a snapshot. */
  getAll(reader: Reader, keys: readonly Key[]): Task<(Bytes | undefined)[]>;
  /**
   * Locks all of the rows for key share, with one request to each node, and returns their values.
   * If `reader` lacks one's newest version, or one would need a wait, it keeps no lock and returns
   * undefined.
   */
  shareAll(reader: Reader, keys: readonly Key[]): Task<Bytes[] | undefined>;
  /** Prepares for a `lockRow` of each key in this order, so that other nodes are asked less often. */
  lockAhead(keys: readonly Key[], mode: RowLockMode, seen: Snapshot): Task<void>;
  /** Prepares for an `insert` of each key, which then asks no other node if the key is free. */
  claimAll(keys: readonly Key[]): Task<void>;
  /** The caller holds a lock that keeps other writers from this key, or the key is unique to it. */
  put(key: Key, value: Bytes): void;
  /**
   * Like `put`. An `insert` waits for the deletion if the caller holds the key's own lock. `movedTo`
   * is where `lockRow` finds the row from now on.
   */
  delete(key: Key, movedTo?: Key): void;
  /** When true, run `relieve` before writing or locking much more. */
  readonly overBudget: boolean;
  /** Turns buffered writes and row locks into intents, and waits if the store is behind. */
  relieve(): Task<void>;

  /** Declares a span never used before, which nobody else reads before the commit. */
  createSpan(span: Span): void;
  /** Clears the span in the background once the transaction has committed. */
  dropSpan(span: Span): void;
  /** Whether the span was created since the last live savepoint, and only `load` has written it. */
  canLoad(span: Span): boolean;
  /**
   * Fills such a span with no locks or intents; the entries are visible to every snapshot at once.
   * With `unique`, returns the index of the first key that was already there; otherwise -1.
   */
  load(span: Span, keys: Key[], values: Bytes[], unique: boolean): Task<number>;

  /** Cheap enough to take for each row. */
  savepoint(): Savepoint;
  /** Undoes the writes, locks and span changes since `savepoint`, which stays valid. */
  rollbackTo(savepoint: Savepoint): Task<void>;
  /** Ends `savepoint` and all later ones, keeping their work. */
  release(savepoint: Savepoint): void;

  /**
   * Returns once the commit has its place in the log; see `TxnSession.durability`. `onCommit` runs
   * before the locks pass on. On `SerializationError` the transaction has been rolled back.
   */
  commit(onCommit?: (timestamp: Timestamp) => void): Task<void>;
  rollback(): void;
}
