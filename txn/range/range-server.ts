import { isDamage } from '../../engine/errors.ts';
import type { Timestamp } from '../api.ts';
import type { RangeDirectory } from '../range-directory.ts';
import {
  Later,
  siteRequests,
  type Outcome,
  type RangeDescriptor,
  type Request,
  type RequestKind,
  type Transport,
  type TxnHeader,
} from '../requests.ts';
import { nextTurn } from '../waits.ts';
import { getAll, getAndLock } from './combined-reads.ts';
import type { RangeContext } from './context.ts';
import { Loads } from './loads.ts';
import { get, scan } from './reads.ts';
import type { TransactionRecord } from './records.ts';
import { findIntents, resolveIntents } from './resolution.ts';
import { claim, claimAll, lockLatest, lockRow, lockRows } from './row-locks.ts';
import { erase } from './slices.ts';
import { validate } from './validation.ts';
import { commitWrites, insertIntents, writeIntents } from './writes.ts';

type Handlers = {
  readonly [Kind in RequestKind]: (
    context: RangeContext,
    request: Request<Kind>,
    range: RangeDescriptor,
  ) => Outcome<Kind>;
};

/** Serves this node's ranges. Each request is evaluated in one synchronous step. */
export class RangeServer implements Transport {
  readonly #context: RangeContext;
  readonly #ranges: RangeDirectory;
  readonly #onDecided: (record: TransactionRecord) => void;
  readonly #loads = new WeakMap<TransactionRecord, Loads>();
  readonly #handlers: Handlers = {
    get,
    scan,
    lockRow,
    lockRows,
    getAndLock,
    getAll,
    lockLatest,
    claim,
    claimAll,
    commitWrites,
    // A cluster's node answers these before they get here.
    reserve: () => undefined,
    findIntents,
    resolveIntents,
    erase,
    validate: (context, request, range) => validate(context, request, range.span),
    writeIntents: (context, request) => {
      const record = this.#recordFor(request.txn);
      return record !== undefined && (writeIntents(context, record, request) ?? true);
    },
    insertIntents: (context, request) =>
      insertIntents(context, this.#required(request.txn), request),
    undoIntents: (_, { txn, from, to }) => void this.#existing(txn)?.undo(from, to),
    // The participant keeps these, and a session of this node has its buffer instead.
    noteDeletions: () => undefined,
    load: (_, request) => this.#loadsOf(this.#required(request.txn)).add(request),
    prepare: (_, request) => this.#prepare(request),
    commitRecord: (_, { txn, timestamp }) => {
      const record = this.#existing(txn);
      if (record) this.decide(record, timestamp);
      return undefined;
    },
    abortRecord: (_, { txn }) => {
      const record = this.#existing(txn);
      if (record) this.decide(record, undefined);
      return undefined;
    },
  };

  constructor(
    context: RangeContext,
    ranges: RangeDirectory,
    onDecided: (record: TransactionRecord) => void,
  ) {
    this.#context = context;
    this.#ranges = ranges;
    this.#onDecided = onDecided;
  }

  send<Kind extends RequestKind>(
    range: RangeDescriptor,
    kind: Kind,
    request: Request<Kind>,
  ): Outcome<Kind> {
    if (!this.#ranges.isCurrent(range) && !siteRequests.has(kind)) {
      return new Later(nextTurn(this.#context.environment));
    }
    try {
      return this.#handlers[kind](this.#context, request, range);
    } catch (error) {
      if (isDamage(error)) this.#context.store.fail(error);
      throw error;
    }
  }

  /** Commits an open record at `timestamp`, or without one aborts it. */
  decide(record: TransactionRecord, timestamp: Timestamp | undefined): void {
    const { records, clock, replicated, store } = this.#context;
    if (timestamp !== undefined) {
      clock.observe(timestamp);
      records.save(record, { status: 'committed', timestamp });
    } else if (replicated) {
      if (store.log.hasFailed) return;
      records.save(record, { status: 'aborted', timestamp: 0 });
    } else {
      // Recovery aborts whatever has not committed.
      record.status = 'aborted';
      record.decided.notify();
    }
    this.#onDecided(record);
  }

  #existing({ id }: TxnHeader): TransactionRecord | undefined {
    const record = id === undefined ? undefined : this.#context.records.get(id);
    return record?.isOpen ? record : undefined;
  }

  /** There is none for a transaction that has ended: the resolver may have passed its keys. */
  #recordFor(txn: TxnHeader): TransactionRecord | undefined {
    const { records, participants } = this.#context;
    const { id, sessionId } = txn;
    if (id === undefined || records.get(id)) return this.#existing(txn);
    // In a cluster, a record's id is that of its transaction behind the name of this site.
    const running = participants.get(sessionId)?.txnId;
    return running !== undefined && id.endsWith(running) ? records.open(id, sessionId) : undefined;
  }

  #required(txn: TxnHeader): TransactionRecord {
    const record = this.#recordFor(txn);
    if (!record) throw new Error('the transaction has already ended');
    return record;
  }

  #loadsOf(record: TransactionRecord): Loads {
    const loads = this.#loads.get(record) ?? new Loads(this.#context, record);
    this.#loads.set(record, loads);
    return loads;
  }

  #prepare(request: Request<'prepare'>): Outcome<'prepare'> {
    const context = this.#context;
    const record = this.#required(request.txn);
    const blocked = this.#loads.get(record)?.unsynced() ?? writeIntents(context, record, request);
    if (blocked) return blocked;
    record.dropped = [...record.dropped, ...request.dropped];
    context.records.save(record, { status: 'prepared', timestamp: context.clock.now() });
    return record.timestamp;
  }
}
