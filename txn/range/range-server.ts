import type { RangeDirectory } from '../range-directory.ts';
import {
  Later,
  type Outcome,
  type RangeDescriptor,
  type Request,
  type RequestKind,
  type Transport,
  type TxnId,
} from '../requests.ts';
import { nextTurn } from '../waits.ts';
import type { RangeContext } from './context.ts';
import { Loads } from './loads.ts';
import { get, scan } from './reads.ts';
import type { TransactionRecord } from './records.ts';
import { findIntents, resolveIntents } from './resolution.ts';
import { claim, lockLatest, lockRow } from './row-locks.ts';
import { validate } from './validation.ts';
import { commitWrites, writeIntents } from './writes.ts';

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
  readonly #loads = new Map<TxnId, Loads>();
  readonly #handlers: Handlers = {
    get,
    scan,
    lockRow,
    lockLatest,
    claim,
    commitWrites,
    writeIntents,
    validate,
    findIntents,
    resolveIntents,
    openRecord: ({ records }, { id, sessionId }) => void records.save(records.open(id, sessionId)),
    undoIntents: (_, { id, from, to }) => void this.#openRecord(id).undo(from, to),
    load: (_, request) => this.#loadsOf(request.id).add(request),
    prepare: (_, { id }) => this.#loads.get(id)?.unsynced() ?? this.#prepare(id),
    commitRecord: (_, request) => this.#commit(request),
    abortRecord: (_, { id }) => this.#abort(id),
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
    if (!this.#ranges.isCurrent(range)) return new Later(nextTurn(this.#context.environment));
    return this.#handlers[kind](this.#context, request, range);
  }

  #openRecord(id: TxnId): TransactionRecord {
    const record = this.#context.records.get(id);
    if (!record?.isOpen) throw new Error('the transaction has already ended');
    return record;
  }

  #loadsOf(id: TxnId): Loads {
    const loads = this.#loads.get(id) ?? new Loads(this.#context, this.#openRecord(id));
    this.#loads.set(id, loads);
    return loads;
  }

  #prepare(id: TxnId): Outcome<'prepare'> {
    const record = this.#openRecord(id);
    const timestamp = this.#context.clock.now();
    this.#context.records.save(record, { status: 'prepared', timestamp, clear: record.clear });
    return timestamp;
  }

  #commit({ id, timestamp, clear }: Request<'commitRecord'>): Outcome<'commitRecord'> {
    const record = this.#openRecord(id);
    this.#context.clock.observe(timestamp);
    this.#context.records.save(record, { status: 'committed', timestamp, clear });
    this.#announce(record);
    return { kind: 'committed', timestamp, position: record.position };
  }

  /** An abort is not logged, because recovery aborts whatever has not committed. */
  #abort(id: TxnId): undefined {
    const record = this.#openRecord(id);
    record.status = 'aborted';
    this.#announce(record);
  }

  #announce(record: TransactionRecord): void {
    this.#loads.delete(record.id);
    record.decided.notify();
    this.#onDecided(record);
  }
}
