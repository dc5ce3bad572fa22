/** Writes a table's rows, keeps its indexes in step and enforces its constraints. */
import type { Bytes, Key } from '../../engine/bytes.ts';
import type { Transaction } from '../../txn/api.ts';
import { andThen, finished, nothingToDo } from '../../txn/eager.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { Catalog } from '../catalog/catalog.ts';
import {
  allIndexes,
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  isInverted,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import { RowPace } from '../executor/row-pace.ts';
import type { Row } from '../types/type.ts';
import { awaitWriter, lockAnyKey, undone } from './attempts.ts';
import { DeferrableKey } from './deferrable-keys.ts';
import { ReferenceEvents } from './foreign-keys/events.ts';
import { IndexBacklog, removal } from './index-backlog.ts';
import { columnsDiffer, type IndexEntry, IndexKeys, keyColumns } from './index-keys.ts';
import type { InvertedEntries, Placed } from './inverted/entries.ts';
import { Exclusion, invertedEntries } from './inverted/exclusion.ts';
import { keyspacePrefix, keyspaceSpan } from './keys.ts';
import { loadBatch } from './load-batch.ts';
import type { Pairs } from './pair-sorter.ts';
import { encodeRow } from './row-codec.ts';
import { RowRules, withInputs } from './row-rules.ts';
import { newRowErrors, uniqueViolation } from './violations.ts';

/** Tells the caller of `insertMany` which row an error is about. */
export interface InsertProgress {
  row: number;
}

/** Rows that have passed their checks, with their keys and stored forms. */
interface Batch extends Pairs {
  readonly rows: readonly Row[];
  readonly suffixes: readonly Key[];
}

const batchRowsMin = 32;
/** Rows that share one large value take little room until they are encoded. */
const batchBytesMax = 2 << 20;

const writers = new WeakMap<TableDescriptor, { version: number; writer: TableWriter }>();

export function tableWriter(catalog: Catalog, table: TableDescriptor): TableWriter {
  const cached = writers.get(table);
  if (cached?.version === catalog.version) return cached.writer;
  const writer = new TableWriter(table, catalog.referencesTo(table.id));
  writers.set(table, { version: catalog.version, writer });
  return writer;
}

/** Rows are full width, with defaults and casts applied. Generated columns are set in place. */
export class TableWriter {
  readonly #table: TableDescriptor;
  readonly #prefix: Key;
  readonly #primary: IndexKeys | undefined;
  readonly #secondary: readonly IndexKeys[];
  readonly #inverted: readonly InvertedEntries[];
  readonly #deferrable = new Map<IndexKeys, DeferrableKey>();
  readonly #rules: RowRules;
  /** The columns that a foreign key could refer to. */
  readonly keyColumns: readonly number[];
  readonly #referrers: readonly ForeignKeyDescriptor[];

  constructor(table: TableDescriptor, referrers: readonly ForeignKeyDescriptor[]) {
    this.#table = table;
    this.#prefix = keyspacePrefix(table.keyspace);
    this.#primary = table.primaryKey && new IndexKeys(table, table.primaryKey);
    this.#secondary = table.indexes
      .filter((index) => !isInverted(index))
      .map((index) => new IndexKeys(table, index));
    this.#inverted = table.indexes.filter(isInverted).map((index) => invertedEntries(table, index));
    for (const keys of this.#secondary) {
      if (keys.index.deferral) this.#deferrable.set(keys, new DeferrableKey(table, keys));
    }
    this.#rules = new RowRules(table, newRowErrors);
    this.keyColumns = allIndexes(table)
      .filter((index) => (index.unique || index.deferral) && !index.predicate)
      .map(keyColumns)
      .filter((positions) => !positions.includes(-1))
      .flatMap((positions) => withInputs(table, positions));
    this.#referrers = referrers;
  }

  *insert(execution: Execution, row: Row): Task<void> {
    this.#rules.complete(execution, row);
    this.#rules.checkNotNull(execution, row);
    if (this.#rules.hasConditions) yield* this.#rules.checkConditions(execution, row);
    const suffix = this.#newSuffix(execution, row);
    yield* this.#add(execution, row, suffix, encodeRow(this.#table, row));
  }

  /** With `mayLoad`, a table that this transaction made or emptied is filled without locks. */
  *insertMany(
    execution: Execution,
    rows: readonly Row[],
    mayLoad: boolean,
    progress: InsertProgress = { row: 0 },
  ): Task<void> {
    const { transaction } = execution;
    const loads =
      mayLoad &&
      this.#deferrable.size === 0 &&
      !this.#inverted.some((index) => index instanceof Exclusion) &&
      transaction.canLoad(keyspaceSpan(this.#table.keyspace)) &&
      [...this.#secondary, ...this.#inverted].every((index) => transaction.canLoad(index.span));
    if (loads || (rows.length >= batchRowsMin && transaction.insertsInBatches)) {
      return yield* this.#writeInBatches(execution, rows, loads, progress);
    }
    if (execution.session.server.coordinator.cluster) {
      const keys = this.#contestedKeys(execution, rows, progress);
      if (keys.length > 1) yield* transaction.claimAll(keys);
    }
    const pace = new RowPace();
    for (progress.row = 0; progress.row < rows.length; progress.row++) {
      yield* this.insert(execution, rows[progress.row]);
      const pause = pace.pause(execution);
      if (pause) yield pause;
    }
  }

  /**
   * If one of `arbiters` already has the row's key, writes nothing and gives the owner's key. A `hasty`
   * caller does not wait here for the owner's writer: it locks the owner, and then asks `collide`.
   */
  *tryInsert(
    execution: Execution,
    row: Row,
    arbiters: readonly IndexDescriptor[],
    hasty = false,
  ): Task<Key | undefined> {
    this.#rules.complete(execution, row);
    this.#rules.checkNotNull(execution, row);
    if (this.#rules.hasConditions) yield* this.#rules.checkConditions(execution, row);
    const { transaction } = execution;
    const suffix = this.#newSuffix(execution, row);
    const key = this.#prefix + suffix;
    for (const index of this.#inverted) {
      if (!(index instanceof Exclusion && index.isAmong(arbiters))) continue;
      const conflict = yield* index.conflictOf(execution, { row, suffix: '' });
      if (conflict) return conflict.key;
    }
    const indexes = this.#primary ? [this.#primary, ...this.#secondary] : this.#secondary;
    const deciding = indexes.filter(({ index }) => arbiters.some(({ id }) => id === index.id));
    const earlier = indexes
      .slice(0, indexes.findLastIndex((index) => deciding.includes(index)) + 1)
      .filter((keys) => keys.index.unique && !deciding.includes(keys));
    const owner = yield* this.#claimAll(execution, deciding, earlier, row, suffix, hasty);
    if (owner !== undefined) return owner;
    if (!this.#primary) transaction.put(key, encodeRow(this.#table, row));
    for (const index of indexes) {
      if (!deciding.includes(index)) yield* this.#addEntry(execution, index, row, suffix);
    }
    for (const index of this.#inverted) yield* index.replace(execution, undefined, { row, suffix });
    this.#noteRows(execution, 1);
    if (this.#table.foreignKeys.length > 0) yield* this.#queueChecks(execution, key, row);
    if (transaction.overBudget) yield* transaction.relieve();
    return undefined;
  }

  /** Whether two rows have the same key in one of `arbiters`. */
  collide(
    execution: Execution,
    arbiters: readonly IndexDescriptor[],
    one: Row,
    other: Row,
  ): boolean {
    return arbiters.some(({ id }) => {
      const keys = this.#secondary.find(({ index }) => index.id === id);
      if (!keys) return this.#newSuffix(execution, one) === this.#newSuffix(execution, other);
      const entry = keys.entry(execution, one, '');
      return entry?.contested === true && entry.key === keys.entry(execution, other, '')?.key;
    });
  }

  updateLockMode(oldRow: Row, newRow: Row): RowLockMode {
    return columnsDiffer(this.#table, this.keyColumns, oldRow, newRow)
      ? RowLockMode.update
      : RowLockMode.noKeyUpdate;
  }

  /**
   * The caller has locked the row in `updateLockMode`. As in PostgreSQL, one that `isOwn`, written by
   * this transaction, has its foreign keys checked and its parents locked even if they stay the same.
   */
  *update(execution: Execution, oldKey: Key, oldRow: Row, newRow: Row, isOwn = false): Task<void> {
    this.#rules.complete(execution, newRow);
    this.#rules.checkNotNull(execution, newRow);
    if (this.#rules.hasConditions) yield* this.#rules.checkConditions(execution, newRow);
    const { transaction } = execution;
    const primary = this.#primary;
    const bytes = encodeRow(this.#table, newRow);
    const key = primary?.mayDiffer(oldRow, newRow)
      ? this.#prefix + primary.rowSuffix(execution, newRow)
      : oldKey;
    const moved = key !== oldKey;
    if (primary && moved) {
      transaction.delete(oldKey, key);
      if ((yield* transaction.insert(key, bytes)) !== undefined) {
        throw this.#duplicate(execution, primary, newRow);
      }
    } else {
      transaction.put(key, bytes);
    }
    for (const index of this.#secondary) {
      if (!moved && !index.mayDiffer(oldRow, newRow)) continue;
      const suffix = key.slice(this.#prefix.length);
      const oldSuffix = oldKey.slice(this.#prefix.length);
      const before = index.entry(execution, oldRow, oldSuffix);
      if (!moved && before?.key === index.entry(execution, newRow, suffix)?.key) continue;
      if (before) yield* removeEntry(execution, index, before, oldSuffix);
      yield* this.#addEntry(execution, index, newRow, suffix);
    }
    for (const index of this.#inverted) {
      yield* index.replace(execution, this.#placed(oldKey, oldRow), this.#placed(key, newRow));
    }
    if (this.#referrers.length > 0) yield* this.#queueActions(execution, oldRow, newRow);
    if (this.#table.foreignKeys.length > 0) {
      yield* this.#queueChecks(execution, key, newRow, isOwn ? undefined : oldRow);
    }
    if (transaction.overBudget) yield* transaction.relieve();
  }

  /** The caller has locked the row FOR UPDATE. */
  *delete(execution: Execution, key: Key, oldRow: Row): Task<void> {
    const { transaction } = execution;
    transaction.delete(key);
    for (const index of this.#secondary) {
      const suffix = key.slice(this.#prefix.length);
      const entry = index.entry(execution, oldRow, suffix);
      if (entry) yield* removeEntry(execution, index, entry, suffix);
    }
    for (const index of this.#inverted) {
      yield* index.replace(execution, this.#placed(key, oldRow), undefined);
    }
    this.#noteRows(execution, -1);
    if (this.#referrers.length > 0) yield* this.#queueActions(execution, oldRow, undefined);
    if (transaction.overBudget) yield* transaction.relieve();
  }

  /** Claiming these together costs one request a node, instead of one a key. */
  #contestedKeys(execution: Execution, rows: readonly Row[], progress: InsertProgress): Key[] {
    const unique = this.#secondary.filter(({ index }) => index.unique);
    const keys: Key[] = [];
    for (progress.row = 0; progress.row < rows.length; progress.row++) {
      const row = rows[progress.row];
      if (this.#primary) keys.push(this.#prefix + this.#primary.rowSuffix(execution, row));
      for (const index of unique) {
        const entry = index.entry(execution, row, '');
        if (entry?.contested) keys.push(entry.key);
      }
    }
    return keys;
  }

  /** Writes a row that has passed its checks. Without `bytes`, only its index entries are left. */
  *#add(execution: Execution, row: Row, suffix: Key, bytes: Bytes | undefined): Task<void> {
    const { transaction } = execution;
    const key = this.#prefix + suffix;
    if (bytes !== undefined) {
      if (!this.#primary) transaction.put(key, bytes);
      else if ((yield* transaction.insert(key, bytes)) !== undefined) {
        throw this.#duplicate(execution, this.#primary, row);
      }
    }
    for (const index of this.#secondary) yield* this.#addEntry(execution, index, row, suffix);
    for (const index of this.#inverted) yield* index.replace(execution, undefined, { row, suffix });
    this.#noteRows(execution, 1);
    if (this.#table.foreignKeys.length > 0) yield* this.#queueChecks(execution, key, row);
    if (transaction.overBudget) yield* transaction.relieve();
  }

  *#writeInBatches(
    execution: Execution,
    rows: readonly Row[],
    loads: boolean,
    progress: InsertProgress,
  ): Task<void> {
    let written = 0;
    try {
      while (written < rows.length) {
        const batch = yield* this.#leadingBatch(execution, rows.slice(written), progress);
        if (loads) yield* this.#load(execution, batch, progress);
        else yield* this.#insertBatch(execution, batch, progress);
        written += batch.rows.length;
      }
    } finally {
      progress.row += written;
    }
  }

  *#leadingBatch(
    execution: Execution,
    rows: readonly Row[],
    progress: InsertProgress,
  ): Task<Batch> {
    const suffixes: Key[] = [];
    const values: Bytes[] = [];
    const pace = new RowPace();
    let bytes = 0;
    for (progress.row = 0; progress.row < rows.length && bytes < batchBytesMax; progress.row++) {
      const pause = pace.pause(execution);
      if (pause) yield pause;
      const row = rows[progress.row];
      this.#rules.complete(execution, row);
      this.#rules.checkNotNull(execution, row);
      if (this.#rules.hasConditions) yield* this.#rules.checkConditions(execution, row);
      suffixes.push(this.#newSuffix(execution, row));
      values.push(encodeRow(this.#table, row));
      bytes += values[progress.row].length;
    }
    const keys = suffixes.map((suffix) => this.#prefix + suffix);
    return { rows: rows.slice(0, keys.length), suffixes, keys, values };
  }

  *#insertBatch(execution: Execution, batch: Batch, progress: InsertProgress): Task<void> {
    const { rows, suffixes, keys, values } = batch;
    const inserted = yield* execution.transaction.insertLeading(keys, values);
    const { indexes, foreignKeys } = this.#table;
    const complete = indexes.length + foreignKeys.length > 0 ? 0 : inserted;
    this.#noteRows(execution, complete);
    const pace = new RowPace();
    for (progress.row = complete; progress.row < rows.length; progress.row++) {
      const at = progress.row;
      yield* this.#add(execution, rows[at], suffixes[at], at < inserted ? undefined : values[at]);
      const pause = pace.pause(execution);
      if (pause) yield pause;
    }
    const pause = execution.pauseAfter(complete);
    if (pause) yield pause;
  }

  *#load(execution: Execution, batch: Batch, progress: InsertProgress): Task<void> {
    const table = this.#table;
    const primary = this.#primary;
    const { transaction } = execution;
    const { rows, suffixes } = batch;
    for (let at = 0; table.foreignKeys.length > 0 && at < rows.length; at++) {
      yield* this.#queueChecks(execution, batch.keys[at], rows[at]);
    }
    progress.row = yield* loadBatch(transaction, keyspaceSpan(table.keyspace), batch, !!primary);
    if (progress.row >= 0 && primary) throw this.#duplicate(execution, primary, rows[progress.row]);
    for (const index of this.#secondary) {
      const keys: Key[] = [];
      const values: Key[] = [];
      for (progress.row = 0; progress.row < rows.length; progress.row++) {
        const entry = index.entry(execution, rows[progress.row], suffixes[progress.row]);
        if (!entry) continue;
        keys.push(entry.key);
        values.push(suffixes[progress.row]);
      }
      const backlog = isPlain(index) && IndexBacklog.taking(execution, keys.length);
      if (backlog) {
        yield* backlog.load(index.prefix, { keys, values });
        continue;
      }
      const taken = yield* loadBatch(transaction, index.span, { keys, values }, index.index.unique);
      if (taken < 0) continue;
      progress.row = suffixes.indexOf(values[taken]);
      throw this.#duplicate(execution, index, rows[progress.row]);
    }
    for (const index of this.#inverted) yield* index.load(execution, rows, suffixes);
    this.#noteRows(execution, rows.length);
  }

  #placed(key: Key, row: Row): Placed {
    return { row, suffix: key.slice(this.#prefix.length) };
  }

  #newSuffix(execution: Execution, row: Row): Key {
    return this.#primary
      ? this.#primary.rowSuffix(execution, row)
      : execution.session.server.newRowKey();
  }

  #addEntry(execution: Execution, index: IndexKeys, row: Row, suffix: Key): Task<void> {
    if (isPlain(index)) {
      const entry = index.entry(execution, row, suffix);
      return entry ? writePlainEntry(execution, entry.key, suffix) : nothingToDo;
    }
    return andThen(this.#claim(execution, index, row, suffix), (owner) => {
      if (owner !== undefined) throw this.#duplicate(execution, index, row);
    });
  }

  /** Writes the row's entry in one index, or gives the key of the row that is in its way. */
  #claim(
    execution: Execution,
    index: IndexKeys,
    row: Row,
    suffix: Key,
    hasty = false,
  ): Task<Key | undefined> {
    const { transaction } = execution;
    if (index === this.#primary) {
      const key = this.#prefix + suffix;
      const inserting = transaction.insert(key, encodeRow(this.#table, row), hasty);
      return andThen(inserting, (taken) => (taken === undefined ? undefined : key));
    }
    const entry = index.entry(execution, row, suffix);
    if (entry?.contested) return this.#claimContested(transaction, entry, suffix, hasty);
    if (entry) transaction.put(entry.key, suffix);
    if (entry?.shared) this.#deferrable.get(index)?.written(execution, entry.key, entry.shared);
    return finished(undefined);
  }

  *#claimContested(
    transaction: Transaction,
    entry: IndexEntry,
    suffix: Key,
    hasty: boolean,
  ): Task<Key | undefined> {
    for (;;) {
      const owner = yield* transaction.insert(entry.key, suffix, hasty);
      if (owner === undefined) return undefined;
      if (hasty) return this.#prefix + owner;
      // Whoever is updating the owner's other columns may yet delete it, so PostgreSQL waits.
      yield* awaitWriter(transaction, this.#prefix + owner);
      if ((yield* transaction.latest.get(entry.key)) === owner) return this.#prefix + owner;
    }
  }

  /**
   * Like `#claim` for several indexes: writes all of the entries or none. It also locks the row's keys
   * in the `earlier` indexes, which PostgreSQL fills before it holds up anybody on these.
   */
  *#claimAll(
    execution: Execution,
    indexes: readonly IndexKeys[],
    earlier: readonly IndexKeys[],
    row: Row,
    suffix: Key,
    hasty: boolean,
  ): Task<Key | undefined> {
    if (indexes.length === 1 && earlier.length === 0)
      return yield* this.#claim(execution, indexes[0], row, suffix, hasty);
    const { transaction } = execution;
    for (;;) {
      // Waiting for one key while holding another invites a deadlock, so wait empty-handed first.
      for (const index of indexes.length > 1 ? indexes : []) {
        const owner = yield* undone(transaction, () => this.#claim(execution, index, row, suffix));
        if (owner !== undefined) return owner;
      }
      const savepoint = transaction.savepoint();
      let owner: Key | undefined;
      for (const index of indexes)
        owner ??= yield* this.#claim(execution, index, row, suffix, hasty);
      const busy =
        owner === undefined ? yield* this.#firstBusy(execution, earlier, row, suffix) : undefined;
      if (owner !== undefined || busy) yield* transaction.rollbackTo(savepoint);
      transaction.release(savepoint);
      if (!busy) return owner;
      yield* undone(transaction, () => this.#addEntry(execution, busy, row, suffix));
    }
  }

  /** Locks the row's key in each index, up to the first in which that would take a wait. */
  *#firstBusy(
    execution: Execution,
    indexes: readonly IndexKeys[],
    row: Row,
    suffix: Key,
  ): Task<IndexKeys | undefined> {
    for (const index of indexes) {
      const key =
        index === this.#primary ? this.#prefix + suffix : index.entry(execution, row, suffix)?.key;
      if (key !== undefined && !(yield* lockAnyKey(execution.transaction, key, false)))
        return index;
    }
    return undefined;
  }

  #duplicate(execution: Execution, index: IndexKeys, row: Row): Error {
    return uniqueViolation(execution, this.#table, index.index, index.values(execution, row));
  }

  #noteRows(execution: Execution, delta: number): void {
    execution.session.server.catalogs.noteWrites(this.#table, delta);
  }

  #skipsForeignKeys({ session }: Execution): boolean {
    return this.#table.triggersDisabled === true || session.settings.actsAsReplica;
  }

  *#queueChecks(execution: Execution, key: Key, row: Row, oldRow?: Row): Task<void> {
    if (this.#skipsForeignKeys(execution)) return;
    for (const foreignKey of this.#table.foreignKeys) {
      if (oldRow && !columnsDiffer(this.#table, foreignKey.columns, oldRow, row)) continue;
      yield* ReferenceEvents.of(execution).childWritten(foreignKey, key, row);
    }
  }

  *#queueActions(execution: Execution, oldRow: Row, newRow: Row | undefined): Task<void> {
    if (this.#skipsForeignKeys(execution)) return;
    for (const foreignKey of this.#referrers) {
      if (newRow && !columnsDiffer(this.#table, foreignKey.parentColumns, oldRow, newRow)) continue;
      yield* ReferenceEvents.of(execution).parentChanged(foreignKey, oldRow, newRow);
    }
  }
}

/** No row is ever in the way of another in such an index. */
function isPlain({ index }: IndexKeys): boolean {
  return !index.unique && !index.deferral;
}

function writePlainEntry(execution: Execution, key: Key, suffix: Key): Task<void> {
  const backlog = IndexBacklog.taking(execution, 1);
  if (backlog) return backlog.write(key, suffix);
  if (suffix === removal) execution.transaction.delete(key);
  else execution.transaction.put(key, suffix);
  return nothingToDo;
}

/** A contested key is locked first, so that a transaction that wants it waits for the outcome. */
function removeEntry(
  execution: Execution,
  index: IndexKeys,
  entry: IndexEntry,
  suffix: Key,
): Task<void> {
  if (isPlain(index)) return writePlainEntry(execution, entry.key, removal);
  const { transaction } = execution;
  const owning = entry.contested
    ? transaction.lockLatest(entry.key, RowLockMode.update)
    : finished(suffix);
  return andThen(owning, (owner) => {
    // In an index that is still being built, the key may be missing or another row's.
    if (owner === suffix) transaction.delete(entry.key);
  });
}
