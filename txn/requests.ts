/** What coordinators and the resolver ask of ranges. Requests and replies are plain data. */
import type { Bytes, Key, Span } from '../engine/bytes.ts';
import type { ScanBounds } from '../engine/page.ts';
import type { StorePage } from '../engine/store.ts';
import type { Position } from '../engine/version.ts';
import type { BusyVersion, Timestamp } from './api.ts';
import type { RowLockMode } from './lock-modes.ts';
import type { Wait } from './task.ts';
import type { OwnWrites, Write } from './write.ts';

/** Names a transaction that has left its buffer or its node. In a range, names its record there. */
export type TxnId = Bytes;

export interface TxnHeader {
  readonly sessionId: number;
  id: TxnId | undefined;
}

/** One incarnation of a node. Both numbers are zero on a node that is not in a cluster. */
export interface Site {
  readonly holder: number;
  readonly incarnation: number;
}

export function sameSite(a: Site, b: Site): boolean {
  return a.holder === b.holder && a.incarnation === b.incarnation;
}

/** Its site has the lease. */
export interface RangeDescriptor extends Site {
  readonly id: number;
  /** Rises with every split and merge. A request that names another one is not served. */
  readonly generation: number;
  readonly span: Span;
}

export interface ReadPoint {
  readonly timestamp: Timestamp;
  /** The transaction's own writes below this are visible. */
  readonly sequence: number;
}

export interface KeyLockRequest {
  readonly txn: TxnHeader;
  readonly key: Key;
  readonly mode: RowLockMode;
  readonly timeoutMs: number;
}

export interface ValueReply {
  readonly value: Bytes | undefined;
  /** When it was committed, or zero. */
  readonly timestamp: Timestamp;
  readonly position: Position;
}

export type LockReply = { readonly position: Position } & (
  | { readonly kind: 'unchanged'; readonly own?: true }
  | { readonly kind: 'superseded' | 'deleted' | 'rewritten' }
  | ({ readonly kind: 'busy' } & BusyVersion)
  | { readonly kind: 'changed'; readonly value: Bytes }
  /** Not locked: the row went to `key`, at step `step` of the commit at `timestamp`. */
  | { readonly kind: 'moved'; readonly key: Key; readonly timestamp: number; readonly step: number }
);

export interface KeyWrite {
  readonly key: Key;
  readonly write: Write;
}

/** What SERIALIZABLE has read, and at which timestamp. */
export interface ReadSet {
  readonly spans: readonly Span[];
  readonly timestamp: Timestamp;
}

export interface Committed {
  readonly kind: 'committed';
  readonly timestamp: Timestamp;
  readonly position: Position;
}

/** The versions that a transaction's writes become, but for their timestamp. */
export interface FinalWrites {
  readonly keys: readonly Key[];
  readonly values: readonly (Bytes | undefined)[];
  readonly trails: readonly Bytes[];
}

export interface IntentsRequest {
  readonly txn: TxnHeader;
  readonly writes: readonly KeyWrite[];
  /** The sequence numbers of the live snapshots and savepoints, ascending. */
  readonly boundaries: readonly number[];
}

/** Each kind of request, with its reply. */
export interface Protocol {
  get(request: ReadPoint & { txn: TxnHeader; key: Key }): ValueReply;
  /** Reads no further than the range's end. */
  scan(request: ReadPoint & ScanBounds & { txn: TxnHeader }): StorePage;
  /**
   * Locks the row that was at `key` at `timestamp`. For a row that moved there in the commit just
   * after `timestamp`, `step` is when it did; otherwise -1. With `exact`, no later version will do.
   */
  lockRow(
    request: KeyLockRequest &
      ReadPoint & { wait: boolean; exact: boolean; step: number; buffered: OwnWrites | undefined },
  ): LockReply;
  /** Locks rows of `key`'s range while they are free and unchanged, and replies with how many were. */
  lockRows(request: KeyLockRequest & ReadPoint & { keys: readonly Key[] }): number;
  /** A `get`, and if that finds a row, a `lockRow` for the snapshot as the `get` has left it. */
  getAndLock(
    request: KeyLockRequest & ReadPoint & { snapshotTimestamp: Timestamp; exact: boolean },
  ): ValueReply & { readonly lock: LockReply | undefined };
  /**
   * Reads the first keys, at least one. With `lock`, a row counts as absent unless it is unchanged
   * and can be locked for key share without a wait.
   */
  getAll(
    request: ReadPoint & { txn: TxnHeader; keys: readonly Key[]; lock: boolean },
  ): Omit<ValueReply, 'value'> & { readonly values: (Bytes | undefined)[] };
  lockLatest(request: KeyLockRequest & { sameRow: boolean }): ValueReply;
  /** Locks a key for an insert, or gives the value that it has. */
  claim(request: KeyLockRequest & { hasty: boolean }): ValueReply;
  /** Claims those of the keys that take no wait and have been free `since`, and replies with them. */
  claimAll(request: { txn: TxnHeader; keys: readonly Key[]; since: Timestamp }): Key[];
  /** Validates `reads`, takes a timestamp and installs the writes, all in one step. */
  commitWrites(request: {
    txn: TxnHeader;
    writes: readonly KeyWrite[];
    reads: ReadSet | undefined;
  }): Committed | { readonly kind: 'conflict' | 'too many reads' };
  /**
   * Keeps the writes in memory for a joint commit, whose timestamp must be above `clock`. With no
   * reply it has declined, and the transaction has to `prepare`.
   */
  reserve(
    request: FinalWrites & { txn: TxnHeader },
  ): { clock: Timestamp; position: Position } | undefined;

  /** Also turns the row locks into intents. Refused, with false, once the transaction has ended. */
  writeIntents(request: IntentsRequest): boolean;
  /** Locks and writes keys as intents while nobody has used them, and replies with how many it did. */
  insertIntents(request: {
    txn: TxnHeader;
    keys: readonly Key[];
    values: readonly Bytes[];
    sequence: number;
  }): number;
  /** Voids the intents and locks whose sequence numbers lie from `from` to `to`. */
  undoIntents(request: { txn: TxnHeader; from: number; to: number }): undefined;
  /** Tells another node of buffered deletions, so that inserts there wait for them. */
  noteDeletions(request: { txn: TxnHeader; writes: readonly KeyWrite[] }): undefined;
  load(request: {
    txn: TxnHeader;
    span: Span;
    keys: readonly Key[];
    values: readonly Bytes[];
    unique: boolean;
  }): number;
  /**
   * Writes the last intents, and replies with the node's clock, which the commit's timestamp must
   * be above. `dropped` is what to clear if the transaction commits.
   */
  prepare(request: IntentsRequest & { dropped: readonly Span[] }): Timestamp;
  /** Validates a bounded part of `reads`, and replies with the spans that are left. */
  validate(request: {
    txn: TxnHeader;
    reads: ReadSet;
    timestamp: Timestamp;
  }): readonly Span[] | 'conflict';
  /** Neither of these two ever waits, and another node does not reply to them. */
  commitRecord(request: { txn: TxnHeader; timestamp: Timestamp }): undefined;
  abortRecord(request: { txn: TxnHeader }): undefined;

  /** A bounded scan, under no latch, for the keys in `span` that hold the transaction's intents. */
  findIntents(request: { id: TxnId; span: Span }): {
    readonly keys: Key[];
    readonly rest: Span | undefined;
  };
  /** Resolves, under point latches and as one log entry, those of them that still do. */
  resolveIntents(request: { id: TxnId; keys: readonly Key[] }): number;
  /** Erases a slice of an unused span through the log, and replies with what is left. */
  erase(request: { span: Span }): { readonly rest: Span | undefined };
}

export type RequestKind = keyof Protocol;

/** These go to a range's site, which must have the lease on all of their keys, in any range. */
export const siteRequests: ReadonlySet<RequestKind> = new Set([
  'getAll',
  'claimAll',
  'commitWrites',
  'reserve',
  'writeIntents',
  'insertIntents',
  'undoIntents',
  'noteDeletions',
  'load',
  'prepare',
  'commitRecord',
  'abortRecord',
]);

export type Request<Kind extends RequestKind> = Readonly<Parameters<Protocol[Kind]>[0]>;
export type Reply<Kind extends RequestKind> = ReturnType<Protocol[Kind]>;

/**
 * Stands in for a reply that is not ready, so that one which is costs no task. After `wait`, the
 * sender calls `resume`, or without one looks up the range and sends the request again.
 */
export class Later<T = never> {
  readonly wait: Wait;
  readonly resume: (() => T | Later<T>) | undefined;

  constructor(wait: Wait, resume?: () => T | Later<T>) {
    this.wait = wait;
    this.resume = resume;
  }
}

export type Outcome<Kind extends RequestKind> = Reply<Kind> | Later<Reply<Kind>>;

/** Carries a request to whoever serves its range. On one node that is a function call. */
export interface Transport {
  send<Kind extends RequestKind>(
    range: RangeDescriptor,
    kind: Kind,
    request: Request<Kind>,
  ): Outcome<Kind>;
}
