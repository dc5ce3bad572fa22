import { allKeys, prefixSpan, type Bytes, type Key, type Span } from '../../engine/bytes.ts';
import { Decoder, encodeBytes, encodeList, encodeUint } from '../../engine/codec.ts';
import { partitionPoint } from '../../engine/search.ts';
import type { Store } from '../../engine/store.ts';
import type { Position } from '../../engine/version.ts';
import type { Timestamp } from '../api.ts';
import type { TxnId } from '../requests.ts';
import { SpanSet } from '../span-set.ts';
import { Signal } from '../waits.ts';

const statuses = ['pending', 'prepared', 'committed', 'aborted'] as const;
export const recordPrefix = '\x01';

export function recordKey(id: TxnId): Key {
  return recordPrefix + id;
}

/** Decides all of a transaction's intents at once, and outlives the last of them. */
export class TransactionRecord {
  readonly id: TxnId;
  sessionId = 0;
  /** Whether its session holds its locks in this node's table. Otherwise it came from the log. */
  isAttached = false;
  readonly intentSpans: SpanSet;
  /** The keys of its intents, for as long as they fit in one of the resolver's chunks. */
  keys: Set<Key> | undefined;
  readonly decided = new Signal();
  status: (typeof statuses)[number] = 'pending';
  /** The clock when it prepared, then the commit's timestamp. */
  timestamp: Timestamp = 0;
  /** Its state is durable once this position is. */
  position: Position = 0;
  /** Its session is on another node, which tells of a commit only once that is durable. */
  isRemote = false;
  /** The sequence numbers that rollbacks to savepoints have voided. Ascending and disjoint. */
  undone: { readonly from: number; readonly to: number }[] = [];
  /** The spans that an abort leaves unused, and those that a commit does. */
  loaded: readonly Span[] = [];
  dropped: readonly Span[] = [];

  constructor(id: TxnId, spanBudget: number) {
    this.id = id;
    this.intentSpans = new SpanSet(spanBudget);
  }

  get unusedSpans(): readonly Span[] {
    return this.status === 'committed' ? this.dropped : this.loaded;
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

type RecordState = Pick<TransactionRecord, 'status' | 'timestamp'>;

/** All records, in memory. In a cluster those of the other nodes arrive through their logs. */
export class Records {
  readonly #store: Store;
  readonly #spanBudget: number;
  readonly #records = new Map<TxnId, TransactionRecord>();
  /** Those that may still have intents in the ranges that this node serves. */
  readonly #unresolved = new Set<TransactionRecord>();

  constructor(store: Store, spanBudget: number) {
    this.#store = store;
    this.#spanBudget = spanBudget;
    store.scanPlain('records', prefixSpan(recordPrefix), false, (key, bytes) => {
      this.mirror(key, bytes);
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
    const record = new TransactionRecord(id, this.#spanBudget);
    Object.assign(record, { sessionId, isAttached: true, keys: new Set() });
    this.#records.set(id, record);
    this.#unresolved.add(record);
    this.save(record);
    return record;
  }

  /** Gives the record this state, but only if the log takes it. */
  save(record: TransactionRecord, { status, timestamp }: RecordState = record): void {
    const value =
      encodeUint(statuses.indexOf(status)) +
      encodeUint(timestamp) +
      encodeUint(Math.abs(record.sessionId) * 2 + (record.sessionId < 0 ? 1 : 0)) +
      encodeList(record.loaded, encodeSpan) +
      encodeList(record.dropped, encodeSpan) +
      encodeList(status === 'pending' ? [allKeys] : record.intentSpans.spans, encodeSpan) +
      encodeList(record.undone, ({ from, to }) => encodeUint(from) + encodeUint(to));
    const mutation = { space: 'records', key: recordKey(record.id), value } as const;
    const isNews = status === 'committed' && !record.isRemote;
    const position = this.#store.write([mutation], isNews ? timestamp : Infinity);
    record.position = status === 'committed' && record.isRemote ? 0 : position;
    record.status = status;
    record.timestamp = timestamp;
    if (!record.isOpen) record.decided.notify();
  }

  /** Takes over what the store says of a record. An outcome that is known stays. */
  mirror(key: Key, bytes: Bytes | undefined): TransactionRecord | undefined {
    const id = key.slice(recordPrefix.length);
    const record = this.#records.get(id) ?? new TransactionRecord(id, this.#spanBudget);
    if (bytes === undefined) {
      this.#records.delete(id);
      this.#unresolved.delete(record);
    } else if (record.isOpen) {
      this.#records.set(id, record);
      decodeInto(record, bytes);
    }
    record.decided.notify();
    return bytes === undefined ? undefined : record;
  }

  /** This node begins to serve `span`, where the records from the log may have intents. */
  takeOver(span: Span): void {
    for (const record of this.#records.values()) {
      if (record.intentSpans.overlaps(span)) this.#unresolved.add(record);
    }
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

function decodeInto(record: TransactionRecord, bytes: Bytes): void {
  const decoder = new Decoder(bytes);
  const span = (): Span => ({ start: decoder.bytes(), end: decoder.bytes() });
  record.status = statuses[decoder.uint()];
  record.timestamp = decoder.uint();
  const session = decoder.uint();
  record.sessionId = session % 2 === 0 ? session / 2 : (1 - session) / 2;
  record.loaded = decoder.list(span);
  record.dropped = decoder.list(span);
  record.intentSpans.replace(decoder.list(span));
  record.undone = decoder.list(() => ({ from: decoder.uint(), to: decoder.uint() }));
}
