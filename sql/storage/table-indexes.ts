/** A table's keys and index entries: how they are written, claimed from rivals and removed. */
import type { Key } from '../../engine/bytes.ts';
import type { Transaction } from '../../txn/api.ts';
import { andThen, finished, nothingToDo } from '../../txn/eager.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { type IndexDescriptor, isInverted, type TableDescriptor } from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row } from '../types/type.ts';
import { awaitWriter, lockAnyKey, undone } from './attempts.ts';
import { DeferrableKey } from './deferrable-keys.ts';
import { removal, writePlainEntry } from './index-backlog.ts';
import { type IndexEntry, IndexKeys } from './index-keys.ts';
import type { InvertedEntries } from './inverted/entries.ts';
import { invertedEntries } from './inverted/exclusion.ts';
import { keyspacePrefix } from './keys.ts';
import { encodeRow } from './row-codec.ts';
import { uniqueViolation } from './violations.ts';

export class TableIndexes {
  readonly prefix: Key;
  readonly primary: IndexKeys | undefined;
  readonly secondary: readonly IndexKeys[];
  readonly inverted: readonly InvertedEntries[];
  readonly #deferrable = new Map<IndexKeys, DeferrableKey>();
  readonly #table: TableDescriptor;

  constructor(table: TableDescriptor) {
    this.#table = table;
    this.prefix = keyspacePrefix(table.keyspace);
    this.primary = table.primaryKey && new IndexKeys(table, table.primaryKey);
    this.secondary = table.indexes
      .filter((index) => !isInverted(index))
      .map((index) => new IndexKeys(table, index));
    this.inverted = table.indexes.filter(isInverted).map((index) => invertedEntries(table, index));
    for (const keys of this.secondary) {
      if (keys.index.deferral) this.#deferrable.set(keys, new DeferrableKey(table, keys));
    }
  }

  newSuffix(execution: Execution, row: Row): Key {
    return this.primary
      ? this.primary.rowSuffix(execution, row)
      : execution.session.server.newRowKey();
  }

  duplicate(execution: Execution, index: IndexKeys, row: Row): Error {
    return uniqueViolation(execution, this.#table, index.index, index.values(execution, row));
  }

  addEntry(execution: Execution, index: IndexKeys, row: Row, suffix: Key): Task<void> {
    if (isPlain(index)) {
      const entry = index.entry(execution, row, suffix);
      return entry ? writePlainEntry(execution, entry.key, suffix) : nothingToDo;
    }
    return andThen(this.#claim(execution, index, row, suffix), (owner) => {
      if (owner !== undefined) throw this.duplicate(execution, index, row);
    });
  }

  /** Whether two rows have the same key in one of `arbiters`. */
  collide(
    execution: Execution,
    arbiters: readonly IndexDescriptor[],
    one: Row,
    other: Row,
  ): boolean {
    return arbiters.some(({ id }) => {
      const keys = this.secondary.find(({ index }) => index.id === id);
      if (!keys) return this.newSuffix(execution, one) === this.newSuffix(execution, other);
      const entry = keys.entry(execution, one, '');
      return entry?.contested === true && entry.key === keys.entry(execution, other, '')?.key;
    });
  }

  /**
   * Like `#claim` for several indexes: writes all of the entries or none. It also locks the row's keys
   * in the `earlier` indexes, which PostgreSQL fills before it holds up anybody on these.
   */
  *claimAll(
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
      yield* undone(transaction, () => this.addEntry(execution, busy, row, suffix));
    }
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
    if (index === this.primary) {
      const key = this.prefix + suffix;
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
      if (hasty) return this.prefix + owner;
      // Whoever is updating the owner's other columns may yet delete it, so PostgreSQL waits.
      yield* awaitWriter(transaction, this.prefix + owner);
      if ((yield* transaction.latest.get(entry.key)) === owner) return this.prefix + owner;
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
        index === this.primary ? this.prefix + suffix : index.entry(execution, row, suffix)?.key;
      if (key !== undefined && !(yield* lockAnyKey(execution.transaction, key, false)))
        return index;
    }
    return undefined;
  }
}

/** No row is ever in the way of another in such an index. */
export function isPlain({ index }: IndexKeys): boolean {
  return !index.unique && !index.deferral;
}

/** A contested key is locked first, so that a transaction that wants it waits for the outcome. */
export function removeEntry(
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
