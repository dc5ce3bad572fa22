import { allKeys, prefixSpan, type Key, type Span } from '../../engine/bytes.ts';
import { Decoder, encodeBytes, encodeList, encodeUint } from '../../engine/codec.ts';
import { partitionPoint } from '../../engine/search.ts';
import type { Store } from '../../engine/store.ts';
import type { Position } from '../../engine/version.ts';
import type { Timestamp } from '../api.ts';
import type { TxnId } from '../requests.ts';
import { SpanSet } from '../span-set.ts';
import { Signal } from '../waits.ts';

const statuses = ['pending', 'prepared', 'committed', 'aborted'] as const;
const recordPrefix = '\x01';

export function recordKey(id: TxnId): Key {
  return recordPrefix + id;
}

/** Decides all of a transaction's intents at once, and outlives the last of them. */
export class TransactionRecord {
  readonly id: TxnId;
  readonly sessionId: number;
  readonly intentSpans: SpanSet;
  readonly decided = new Signal();
  status: (typeof statuses)[number] = 'pending';
  /** The clock when it prepared, then the commit's timestamp. */
  timestamp: Timestamp = 0;
  /** Where it was last logged. */
  position: Position = 0;
  /** The sequence numbers that rollbacks to savepoints have voided. Ascending and disjoint. */
  undone: { readonly from: number; readonly to: number }[] = [];
  /** The spans to clear if it ends as it stands: those loaded, or once committed those dropped. */
  clear: readonly Span[] = [];

  constructor(id: TxnId, sessionId: number, spanBudget: number) {
    this.id = id;
    this.sessionId = sessionId;
    this.intentSpans = new SpanSet(spanBudget);
  }

  /** Whether its intents still hold their locks. */
  get isOpen(): boolean {
    return this.status === 'pending' || this.status === 'prepared';
  }

  undo(from: number, to: number): void {
    this.undone.length = partitionPoint(this.undone, (range) => range.from >= from);
    this.undone.push({ from, to });
  }

  hasUndone(sequence: number): boolean {
    if (this.undone.length === 0) return false;
    const range = this.undone.at(partitionPoint(this.undone, ({ to }) => to >= sequence));
    return range !== undefined && range.from <= sequence;
  }
}

type RecordState = Pick<TransactionRecord, 'status' | 'timestamp' | 'clear'>;

/** The records of this node, all in memory. */
export class Records {
  readonly #store: Store;
  readonly #spanBudget: number;
  readonly #records = new Map<TxnId, TransactionRecord>();
  /** Those that may still have intents. */
  readonly #unresolved = new Set<TransactionRecord>();

  /** A transaction that had not committed when the node stopped has lost its coordinator. */
  constructor(store: Store, spanBudget: number) {
    this.#store = store;
    this.#spanBudget = spanBudget;
    store.scanPlain('records', prefixSpan(recordPrefix), false, (key, bytes) => {
      if (bytes !== undefined) recover(this.open(key.slice(recordPrefix.length), 0), bytes);
      return true;
    });
  }

  get unresolvedCount(): number {
    return this.#unresolved.size;
  }

  list(): TransactionRecord[] {
    return [...this.#records.values()];
  }

  get(id: TxnId): TransactionRecord | undefined {
    return this.#records.get(id);
  }

  open(id: TxnId, sessionId: number): TransactionRecord {
    const record = new TransactionRecord(id, sessionId, this.#spanBudget);
    this.#records.set(id, record);
    this.#unresolved.add(record);
    return record;
  }

  /** Gives the record this state, but only if the log takes it. */
  save(record: TransactionRecord, state: RecordState = record): void {
    const { status, timestamp, clear } = state;
    const committed = status === 'committed';
    const value =
      encodeUint(statuses.indexOf(status)) +
      encodeUint(timestamp) +
      encodeList(clear, encodeSpan) +
      encodeList(committed ? record.intentSpans.spans : [allKeys], encodeSpan) +
      encodeList(record.undone, ({ from, to }) => encodeUint(from) + encodeUint(to));
    const mutation = { space: 'records', key: recordKey(record.id), value } as const;
    record.position = this.#store.write([mutation], committed ? timestamp : Infinity);
    Object.assign(record, { status, timestamp, clear });
  }

  /** Its last intent has been resolved. */
  markResolved(record: TransactionRecord): void {
    this.#unresolved.delete(record);
  }

  /** The log keeps this behind the resolution of its intents, so no crash can orphan one. */
  remove(record: TransactionRecord): void {
    this.#records.delete(record.id);
    this.#store.write([{ space: 'records', key: recordKey(record.id), value: undefined }]);
  }

  /** False spares a request the lookup in the intent keyspace. */
  mayHaveIntentAt(key: Key): boolean {
    if (this.#unresolved.size === 0) return false;
    for (const record of this.#unresolved) if (record.intentSpans.has(key)) return true;
    return false;
  }

  mayHaveIntentsIn(span: Span): boolean {
    for (const record of this.#unresolved) if (record.intentSpans.overlaps(span)) return true;
    return false;
  }
}

function encodeSpan(span: Span): string {
  return encodeBytes(span.start) + encodeBytes(span.end);
}

function recover(record: TransactionRecord, bytes: string): void {
  const decoder = new Decoder(bytes);
  const span = (): Span => ({ start: decoder.bytes(), end: decoder.bytes() });
  record.status = statuses[decoder.uint()] === 'committed' ? 'committed' : 'aborted';
  record.timestamp = decoder.uint();
  record.clear = decoder.list(span);
  for (const covered of decoder.list(span)) record.intentSpans.add(covered);
  record.undone = decoder.list(() => ({ from: decoder.uint(), to: decoder.uint() }));
}
