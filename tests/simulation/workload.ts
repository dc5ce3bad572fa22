/** Random statements, which use a transaction the way the SQL layer does. */
import { keyAfter, prefixSpan, type Bytes, type Key, type Span } from '../../engine/bytes.ts';
import type { Snapshot, Transaction } from '../../txn/api.ts';
import { LockMode, RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { rowOf, type Entry, type Step } from './history.ts';
import type { Random } from './random.ts';

/** What SQL would answer with an error, such as a duplicate key or a concurrent update. */
export class StatementFailure extends Error {}

export const statementKinds = [
  'get',
  'scan',
  'readLatest',
  'insert',
  'insertBatch',
  'update',
  'move',
  'delete',
  'lockRows',
  'upsert',
  'lockTable',
  'cursor',
  'rebuild',
  'useRebuilt',
] as const;
export type StatementKind = (typeof statementKinds)[number];

export const rowSpan = prefixSpan('r');
/** Its value names the span of the table that `rebuild` replaces. */
export const catalogKey = 'c';
const rebuiltTable = { space: 'table', name: 'rebuilt' } as const;

export function spanNamedBy(catalogValue: Bytes): Span {
  return prefixSpan(`s${rowOf(catalogValue)}/`);
}

/** Shared prefixes of several lengths give spans something to condense by. */
export function rowKey(index: number): Key {
  return 'r' + index.toString(3).padStart(3, '0');
}

export interface WorkloadContext {
  readonly random: Random;
  readonly keyCount: number;
  /** Never the same twice, also across restarts. */
  serial(): number;
  /** The time that the next event will have. */
  now(): number;
  /** Returns the event's time. */
  record(step: Step): number;
  /** Often lets others run. */
  pause(): Task<void>;
}

interface View {
  readonly snapshot: Snapshot;
  readonly time: number;
}

export class Workload {
  readonly #context: WorkloadContext;
  readonly #random: Random;
  readonly #transaction: Transaction;
  /** A snapshot that stays open while later statements write. */
  /** When the read began that may have taken the next lock already. */
  #lockedSince: number | undefined;
  #cursor: View | undefined;

  constructor(context: WorkloadContext, transaction: Transaction) {
    this.#context = context;
    this.#random = context.random;
    this.#transaction = transaction;
  }

  *run(kind: StatementKind): Task<void> {
    switch (kind) {
      case 'readLatest':
        return void (yield* this.#find(undefined));
      case 'insert':
        return void (yield* this.#insert(this.#key(), this.#value()));
      case 'insertBatch':
        return yield* this.#insertBatch();
      case 'upsert':
        return yield* this.#upsert(this.#key());
      case 'lockTable':
        return yield* this.#lockTable();
      case 'cursor':
        this.#cursor ??= this.#view(false);
        return void (yield* this.#find(this.#cursor));
      case 'rebuild':
        return yield* this.#rebuild();
      case 'useRebuilt':
        return yield* this.#useRebuilt();
      default:
        return yield* this.#withSnapshot(kind);
    }
  }

  /** The cursor ends with the savepoint that it was opened in. */
  rolledBackTo(time: number): void {
    if (!this.#cursor || this.#cursor.time < time) return;
    this.#cursor.snapshot.release();
    this.#cursor = undefined;
  }

  *#withSnapshot(kind: StatementKind): Task<void> {
    const view = this.#view(this.#random.chance(0.3));
    try {
      yield* this.#context.pause();
      if (kind === 'get' && this.#random.chance(0.3)) return yield* this.#getAll(view);
      if (kind === 'get') return void (yield* this.#get(view, this.#key()));
      if (kind === 'scan') return void (yield* this.#scan(view, this.#span()));
      const mode = kind === 'update' ? RowLockMode.noKeyUpdate : RowLockMode.update;
      const rows = yield* this.#find(view, kind === 'lockRows' ? undefined : mode);
      // A join can bring a statement to the same row twice.
      if (rows.length > 0 && this.#random.chance(0.1)) rows.push(rows[0]);
      if (kind !== 'lockRows' && rows.length > 1) {
        const keys = rows.map(([key]) => key);
        yield* this.#transaction.lockAhead(keys, mode, view.snapshot);
      }
      for (const row of rows) yield* this.#change(kind, view, row);
    } finally {
      view.snapshot.release();
    }
  }

  *#change(kind: StatementKind, view: View, seen: Entry): Task<void> {
    const transaction = this.#transaction;
    const { record, pause } = this.#context;
    let mode: RowLockMode = kind === 'update' ? RowLockMode.noKeyUpdate : RowLockMode.update;
    if (kind === 'lockRows') mode = this.#random.pick(Object.values(RowLockMode));
    yield* pause();
    const since = this.#lockedSince ?? this.#context.now();
    this.#lockedSince = undefined;
    const result = yield* transaction.lockRow(
      seen[0],
      mode,
      this.#random.chance(0.9),
      view.snapshot,
    );
    const outcome =
      result.kind === 'changed'
        ? { kind: result.kind, key: result.key, value: result.value }
        : { kind: result.kind };
    record({ kind: 'lockRow', since, snapshot: view.time, seen, outcome });
    const concurrent = ['changed', 'superseded', 'deleted'].includes(outcome.kind);
    if (concurrent && transaction.isolation !== 'read committed') throw new StatementFailure();
    if (outcome.kind !== 'changed' && outcome.kind !== 'unchanged') return;
    const [key, value] = outcome.kind === 'changed' ? [outcome.key, outcome.value] : seen;
    record({ kind: 'hold', name: key, mode, value });
    if (kind === 'update') this.#put(key, this.#value(seen[1]));
    else if (kind === 'delete') this.#delete(key);
    else if (kind === 'move') yield* this.#move(key, this.#value(seen[1]));
    yield* this.#keepToBudget();
  }

  *#move(from: Key, value: Bytes): Task<void> {
    const to = this.#key();
    if (to === from) return this.#put(from, value);
    this.#delete(from, to);
    if (!(yield* this.#insert(to, value))) throw new StatementFailure();
  }

  *#insert(key: Key, value: Bytes): Task<boolean> {
    const since = this.#context.now();
    const existing = yield* this.#transaction.insert(key, value);
    this.#recordGet(undefined, since, key, existing);
    if (existing !== undefined) return false;
    this.#recordInsert(key, value);
    yield* this.#keepToBudget();
    return true;
  }

  *#insertBatch(): Task<void> {
    const keys = Array.from({ length: this.#random.integer(1, 6) }, () => this.#key());
    if (this.#random.chance(0.7)) keys.sort();
    const values = keys.map(() => this.#value());
    const since = this.#context.now();
    const count = yield* this.#transaction.insertLeading(keys, values);
    for (const [index, key] of keys.slice(0, count).entries()) {
      this.#recordGet(undefined, since, key, undefined);
      this.#recordInsert(key, values[index]);
    }
  }

  #recordInsert(key: Key, value: Bytes): void {
    this.#context.record({ kind: 'hold', name: key, mode: RowLockMode.update });
    this.#context.record({ kind: 'write', key, value });
  }

  *#upsert(key: Key): Task<void> {
    if (yield* this.#insert(key, this.#value())) return;
    const mode = this.#random.pick(Object.values(RowLockMode));
    const since = this.#context.now();
    const value = yield* this.#transaction.lockLatest(key, mode);
    this.#recordGet(undefined, since, key, value);
    if (value === undefined) return;
    this.#context.record({ kind: 'hold', name: key, mode, value });
    if (mode === RowLockMode.update) this.#delete(key);
    else if (mode === RowLockMode.noKeyUpdate) this.#put(key, this.#value(value));
    yield* this.#keepToBudget();
  }

  *#lockTable(
    name = this.#random.pick(['a', 'b']),
    mode = this.#random.pick(Object.values(LockMode)),
  ): Task<void> {
    const wait = name === rebuiltTable.name || this.#random.chance(0.9);
    if (!(yield* this.#transaction.lock({ space: 'table', name }, mode, wait))) return;
    this.#context.record({ kind: 'hold', name: `table ${name}`, mode });
  }

  /** Like TRUNCATE followed by COPY: fills a new span, points the catalog at it, drops the old one. */
  *#rebuild(): Task<void> {
    const transaction = this.#transaction;
    yield* this.#lockTable(rebuiltTable.name, LockMode.accessExclusive);
    const old = yield* this.#get(undefined, catalogKey);
    const name = this.#value();
    const span = spanNamedBy(name);
    transaction.createSpan(span);
    this.#put(catalogKey, name);
    if (old !== undefined) {
      transaction.dropSpan(spanNamedBy(old));
      this.#context.record({ kind: 'drop', span: spanNamedBy(old) });
    }
    const loaded = new Set<Key>();
    for (let batches = this.#random.integer(0, 3); batches > 0; batches--) {
      yield* this.#context.pause();
      yield* this.#load(span, loaded);
    }
  }

  *#load(span: Span, loaded: Set<Key>): Task<void> {
    const keys = Array.from(
      { length: this.#random.integer(1, 4) },
      () => span.start + this.#random.integer(10, 99),
    );
    const values = keys.map(() => this.#value());
    if (!this.#transaction.canLoad(span)) throw new Error('a fresh span refuses a load');
    const duplicate = yield* this.#transaction.load(span, keys, values, true);
    const expected = keys.findIndex((key) => loaded.size === loaded.add(key).size);
    if (duplicate !== expected)
      throw new Error(`load found duplicate ${duplicate}, not ${expected}`);
    if (duplicate >= 0) throw new StatementFailure();
    keys.forEach((key, index) =>
      this.#context.record({ kind: 'write', key, value: values[index] }),
    );
  }

  *#useRebuilt(): Task<void> {
    yield* this.#lockTable(rebuiltTable.name, LockMode.rowExclusive);
    const name = yield* this.#get(undefined, catalogKey);
    if (name === undefined) return;
    const span = spanNamedBy(name);
    const entries = yield* this.#scan(undefined, span);
    yield* this.#upsert(this.#random.pick([...entries.map(([key]) => key), span.start + '00']));
  }

  /** Without a view, this and the next two read the newest data. */
  *#find(view: View | undefined, willLock?: RowLockMode): Task<Entry[]> {
    if (this.#random.chance(0.5)) return yield* this.#scan(view, this.#span());
    const key = this.#key();
    const since = this.#context.now();
    if (view && willLock !== undefined) this.#transaction.lockOnRead(view.snapshot, willLock);
    const value = yield* this.#get(view, key);
    if (view && willLock !== undefined && value !== undefined) this.#lockedSince = since;
    return value === undefined ? [] : [[key, value]];
  }

  *#get(view: View | undefined, key: Key): Task<Bytes | undefined> {
    const since = this.#context.now();
    const value = yield* (view?.snapshot ?? this.#transaction.latest).get(key);
    this.#recordGet(view, since, key, value);
    return value;
  }

  *#getAll(view: View): Task<void> {
    const since = this.#context.now();
    const keys = [this.#key(), this.#key(), this.#key()];
    const values = yield* this.#transaction.getAll(view.snapshot, keys);
    keys.forEach((key, index) => this.#recordGet(view, since, key, values[index]));
  }

  *#scan(view: View | undefined, whole: Span): Task<Entry[]> {
    const reader = view?.snapshot ?? this.#transaction.latest;
    const found: Entry[] = [];
    const reverse = this.#random.chance(0.3);
    const limit = this.#random.pick([1, 2, 3, 100]);
    for (let left: Span | undefined = whole; left;) {
      const since = this.#context.now();
      const { keys, values, rest } = yield* reader.scan(left, limit, reverse);
      if (keys.length > limit) throw new Error('a page is over its limit');
      const entries = keys.map((key, index): Entry => [key, values[index]]);
      found.push(...entries);
      const span = reverse
        ? { start: rest?.end ?? left.start, end: left.end }
        : { start: left.start, end: rest?.start ?? left.end };
      this.#recordRead(view, since, span, reverse ? entries.toReversed() : entries);
      left = this.#random.chance(0.9) ? rest : undefined;
      yield* this.#context.pause();
    }
    return found;
  }

  #recordGet(view: View | undefined, since: number, key: Key, value: Bytes | undefined): void {
    const entries: Entry[] = value === undefined ? [] : [[key, value]];
    this.#recordRead(view, since, { start: key, end: keyAfter(key) }, entries);
  }

  #recordRead(view: View | undefined, since: number, span: Span, entries: Entry[]): void {
    this.#context.record(
      view
        ? { kind: 'read', snapshot: view.time, timestamp: view.snapshot.timestamp, span, entries }
        : { kind: 'readLatest', since, span, entries },
    );
  }

  #put(key: Key, value: Bytes): void {
    this.#transaction.put(key, value);
    this.#context.record({ kind: 'write', key, value });
  }

  #delete(key: Key, movedTo?: Key): void {
    this.#transaction.delete(key, movedTo);
    this.#context.record({ kind: 'write', key });
  }

  *#keepToBudget(): Task<void> {
    if (this.#transaction.overBudget) yield* this.#transaction.relieve();
  }

  #view(restartable: boolean): View {
    const fresh = this.#random.chance(0.05);
    const snapshot = fresh
      ? this.#transaction.latestSnapshot()
      : this.#transaction.snapshot(restartable);
    const time = this.#context.record({ kind: 'snapshot', fresh });
    return { snapshot, time };
  }

  #key(): Key {
    return rowKey(this.#random.integer(0, this.#context.keyCount - 1));
  }

  #span(): Span {
    if (this.#random.chance(0.3)) return rowSpan;
    const [start, last] = [this.#key(), this.#key()].toSorted();
    return { start, end: keyAfter(last) };
  }

  /** The next version of the row that had `previous`, or the first of a new row. */
  #value(previous?: Bytes): Bytes {
    const serial = this.#context.serial();
    return `${previous === undefined ? serial : rowOf(previous)}.${serial}`;
  }
}
