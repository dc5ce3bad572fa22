/** What coordinators and the resolver ask of ranges. Requests and replies are plain data. */
import type { Bytes, Key, Span } from '../engine/bytes.ts';
import type { ScanBounds } from '../engine/page.ts';
import type { StorePage } from '../engine/store.ts';
import type { Position } from '../engine/version.ts';
import type { Timestamp } from './api.ts';
import type { RowLockMode } from './lock-modes.ts';
import type { Wait } from './task.ts';
import type { OwnWrites, Write } from './write.ts';

/** Names a transaction record. Only transactions that outgrow their buffer, or load, have one. */
export type TxnId = Bytes;

export interface TxnHeader {
  readonly sessionId: number;
  id: TxnId | undefined;
}

export interface RangeDescriptor {
  readonly id: number;
  /** Rises with every split and merge. A request that names another one is not served. */
  readonly generation: number;
  readonly span: Span;
  /** The node that has the lease. Zero on a node that is not in a cluster. */
  readonly holder: number;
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
  readonly position: Position;
}

export type LockReply = { readonly position: Position } & (
  | { readonly kind: 'unchanged' | 'deleted' | 'rewritten' | 'busy' }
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

/** Each kind of request, with its reply. Batches go to the node that serves all of their keys. */
export interface Protocol {
  get(request: ReadPoint & { txn: TxnHeader; key: Key }): ValueReply;
  /** Reads no further than the range's end. */
  scan(request: ReadPoint & ScanBounds & { txn: TxnHeader }): StorePage;
  /**
   * Locks the row that was at `key` at `timestamp`. For a row that moved there in the commit just
   * after `timestamp`, `step` is when it did; otherwise -1.
   */
  lockRow(
    request: KeyLockRequest &
      ReadPoint & { wait: boolean; step: number; buffered: OwnWrites | undefined },
  ): LockReply;
  lockLatest(request: KeyLockRequest): ValueReply;
  /** Locks a key for an insert, or gives the value that it has and when that was committed. */
  claim(request: KeyLockRequest): ValueReply & { readonly timestamp: Timestamp };
  /** Validates `reads`, takes a timestamp and installs the writes, all in one step. */
  commitWrites(request: {
    txn: TxnHeader;
    writes: readonly KeyWrite[];
    reads: ReadSet | undefined;
  }): Committed | { readonly kind: 'conflict' | 'too many reads' };

  openRecord(request: { id: TxnId; sessionId: number }): undefined;
  /** Also turns the row locks into intents. Refused, with false, once the transaction has ended. */
  writeIntents(request: {
    id: TxnId;
    writes: readonly KeyWrite[];
    /** The sequence numbers of the live snapshots and savepoints, ascending. */
    boundaries: readonly number[];
  }): boolean;
  /** Voids the intents whose sequence numbers lie from `from` to `to`. */
  undoIntents(request: { id: TxnId; from: number; to: number }): undefined;
  load(request: {
    id: TxnId;
    span: Span;
    keys: readonly Key[];
    values: readonly Bytes[];
    unique: boolean;
  }): number;
  /** Replies with the node's clock, which the commit's timestamp must be above. */
  prepare(request: { id: TxnId }): Timestamp;
  /** Validates a bounded part of `reads`, and replies with the spans that are left. */
  validate(request: {
    txn: TxnHeader;
    reads: ReadSet;
    timestamp: Timestamp;
  }): readonly Span[] | 'conflict';
  commitRecord(request: { id: TxnId; timestamp: Timestamp; clear: readonly Span[] }): Committed;
  abortRecord(request: { id: TxnId }): undefined;

  /** A bounded scan, under no latch, for the keys in `span` that hold the transaction's intents. */
  findIntents(request: { id: TxnId; span: Span }): {
    readonly keys: Key[];
    readonly rest: Span | undefined;
  };
  /** Resolves, under point latches and as one log entry, those of them that still do. */
  resolveIntents(request: { id: TxnId; keys: readonly Key[] }): number;
}

export type RequestKind = keyof Protocol;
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
