/** Writes a table's rows, keeps its indexes in step and enforces its constraints. */
import type { Bytes, Key } from '../../engine/bytes.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { Catalog } from '../catalog/catalog.ts';
import {
  allIndexes,
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row } from '../types/type.ts';
import { BatchWriter } from './batch-writer.ts';
import { ReferenceEvents } from './foreign-keys/events.ts';
import { columnsDiffer, keyColumns } from './index-keys.ts';
import type { Placed } from './inverted/entries.ts';
import { Exclusion } from './inverted/exclusion.ts';
import { encodeRow } from './row-codec.ts';
import { RowRules, withInputs } from './row-rules.ts';
import { removeEntry, TableIndexes } from './table-indexes.ts';
import { newRowErrors } from './violations.ts';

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
  readonly indexes: TableIndexes;
  readonly rules: RowRules;
  readonly batches: BatchWriter;
  /** The columns that a foreign key could refer to. */
  readonly keyColumns: readonly number[];
  readonly #referrers: readonly ForeignKeyDescriptor[];

  constructor(table: TableDescriptor, referrers: readonly ForeignKeyDescriptor[]) {
    this.#table = table;
    this.indexes = new TableIndexes(table);
    this.rules = new RowRules(table, newRowErrors);
    this.keyColumns = allIndexes(table)
      .filter((index) => (index.unique || index.deferral) && !index.predicate)
      .map(keyColumns)
      .filter((positions) => !positions.includes(-1))
      .flatMap((positions) => withInputs(table, positions));
    this.#referrers = referrers;
    this.batches = new BatchWriter(table, this);
  }

  *insert(execution: Execution, row: Row): Task<void> {
    this.rules.complete(execution, row);
    this.rules.checkNotNull(execution, row);
    if (this.rules.hasConditions) yield* this.rules.checkConditions(execution, row);
    const suffix = this.indexes.newSuffix(execution, row);
    yield* this.add(execution, row, suffix, encodeRow(this.#table, row));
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
    this.rules.complete(execution, row);
    this.rules.checkNotNull(execution, row);
    if (this.rules.hasConditions) yield* this.rules.checkConditions(execution, row);
    const { transaction } = execution;
    const suffix = this.indexes.newSuffix(execution, row);
    const key = this.indexes.prefix + suffix;
    for (const index of this.indexes.inverted) {
      if (!(index instanceof Exclusion && index.isAmong(arbiters))) continue;
      const conflict = yield* index.conflictOf(execution, { row, suffix: '' });
      if (conflict) return conflict.key;
    }
    const indexes = this.indexes.primary
      ? [this.indexes.primary, ...this.indexes.secondary]
      : this.indexes.secondary;
    const deciding = indexes.filter(({ index }) => arbiters.some(({ id }) => id === index.id));
    const earlier = indexes
      .slice(0, indexes.findLastIndex((index) => deciding.includes(index)) + 1)
      .filter((keys) => keys.index.unique && !deciding.includes(keys));
    const owner = yield* this.indexes.claimAll(execution, deciding, earlier, row, suffix, hasty);
    if (owner !== undefined) return owner;
    if (!this.indexes.primary) transaction.put(key, encodeRow(this.#table, row));
    for (const index of indexes) {
      if (!deciding.includes(index)) yield* this.indexes.addEntry(execution, index, row, suffix);
    }
    for (const index of this.indexes.inverted)
      yield* index.replace(execution, undefined, { row, suffix });
    this.noteRows(execution, 1);
    if (this.#table.foreignKeys.length > 0) yield* this.queueChecks(execution, key, row);
    if (transaction.overBudget) yield* transaction.relieve();
    return undefined;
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
    this.rules.complete(execution, newRow);
    this.rules.checkNotNull(execution, newRow);
    if (this.rules.hasConditions) yield* this.rules.checkConditions(execution, newRow);
    const { transaction } = execution;
    const primary = this.indexes.primary;
    const bytes = encodeRow(this.#table, newRow);
    const key = primary?.mayDiffer(oldRow, newRow)
      ? this.indexes.prefix + primary.rowSuffix(execution, newRow)
      : oldKey;
    const moved = key !== oldKey;
    if (primary && moved) {
      transaction.delete(oldKey, key);
      if ((yield* transaction.insert(key, bytes)) !== undefined) {
        throw this.indexes.duplicate(execution, primary, newRow);
      }
    } else {
      transaction.put(key, bytes);
    }
    for (const index of this.indexes.secondary) {
      if (!moved && !index.mayDiffer(oldRow, newRow)) continue;
      const suffix = key.slice(this.indexes.prefix.length);
      const oldSuffix = oldKey.slice(this.indexes.prefix.length);
      const before = index.entry(execution, oldRow, oldSuffix);
      if (!moved && before?.key === index.entry(execution, newRow, suffix)?.key) continue;
      if (before) yield* removeEntry(execution, index, before, oldSuffix);
      yield* this.indexes.addEntry(execution, index, newRow, suffix);
    }
    for (const index of this.indexes.inverted) {
      yield* index.replace(execution, this.#placed(oldKey, oldRow), this.#placed(key, newRow));
    }
    if (this.#referrers.length > 0) yield* this.#queueActions(execution, oldRow, newRow);
    if (this.#table.foreignKeys.length > 0) {
      yield* this.queueChecks(execution, key, newRow, isOwn ? undefined : oldRow);
    }
    if (transaction.overBudget) yield* transaction.relieve();
  }

  /** The caller has locked the row FOR UPDATE. */
  *delete(execution: Execution, key: Key, oldRow: Row): Task<void> {
    const { transaction } = execution;
    transaction.delete(key);
    for (const index of this.indexes.secondary) {
      const suffix = key.slice(this.indexes.prefix.length);
      const entry = index.entry(execution, oldRow, suffix);
      if (entry) yield* removeEntry(execution, index, entry, suffix);
    }
    for (const index of this.indexes.inverted) {
      yield* index.replace(execution, this.#placed(key, oldRow), undefined);
    }
    this.noteRows(execution, -1);
    if (this.#referrers.length > 0) yield* this.#queueActions(execution, oldRow, undefined);
    if (transaction.overBudget) yield* transaction.relieve();
  }

  /** Writes a row that has passed its checks. Without `bytes`, only its index entries are left. */
  *add(execution: Execution, row: Row, suffix: Key, bytes: Bytes | undefined): Task<void> {
    const { transaction } = execution;
    const key = this.indexes.prefix + suffix;
    if (bytes !== undefined) {
      if (!this.indexes.primary) transaction.put(key, bytes);
      else if ((yield* transaction.insert(key, bytes)) !== undefined) {
        throw this.indexes.duplicate(execution, this.indexes.primary, row);
      }
    }
    for (const index of this.indexes.secondary)
      yield* this.indexes.addEntry(execution, index, row, suffix);
    for (const index of this.indexes.inverted)
      yield* index.replace(execution, undefined, { row, suffix });
    this.noteRows(execution, 1);
    if (this.#table.foreignKeys.length > 0) yield* this.queueChecks(execution, key, row);
    if (transaction.overBudget) yield* transaction.relieve();
  }

  #placed(key: Key, row: Row): Placed {
    return { row, suffix: key.slice(this.indexes.prefix.length) };
  }

  noteRows(execution: Execution, delta: number): void {
    execution.session.server.catalogs.noteWrites(this.#table, delta);
  }

  #skipsForeignKeys({ session }: Execution): boolean {
    return this.#table.triggersDisabled === true || session.settings.actsAsReplica;
  }

  *queueChecks(execution: Execution, key: Key, row: Row, oldRow?: Row): Task<void> {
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
