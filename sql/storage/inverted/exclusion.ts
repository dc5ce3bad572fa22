/**
 * An exclusion constraint is an inverted index that each new row is looked up in. The writer first locks
 * the row's values in the keys that are compared with `=`, until its transaction ends. So every row
 * that could conflict is committed or its own, and the newest data tells the truth.
 */
import type { Key } from '../../../engine/bytes.ts';
import { RowLockMode } from '../../../txn/lock-modes.ts';
import type { Task } from '../../../txn/task.ts';
import type { IndexDescriptor, TableDescriptor } from '../../catalog/descriptors.ts';
import type { Execution } from '../../executor/execution.ts';
import { resolveOperator } from '../../functions/resolve.ts';
import type { Implementation } from '../../functions/routine.ts';
import type { Row, Value } from '../../types/type.ts';
import { keyspacePrefix } from '../keys.ts';
import { wholeRowDecoder } from '../row-codec.ts';
import { exclusionViolation } from '../violations.ts';
import { classOfKey, InvertedEntries, type Placed } from './entries.ts';
import { candidates, type IndexSearch } from './search.ts';
import { digestOf } from './term-keys.ts';

/** No entry has this in place of a key's number. */
const lockMarker = '\xff';

interface Conflict {
  readonly key: Key;
  readonly values: Row;
}

export class Exclusion extends InvertedEntries {
  readonly #search: IndexSearch;
  readonly #tests: readonly Implementation<Value>[];
  readonly #decode: (stored: string) => Row;

  constructor(table: TableDescriptor, index: IndexDescriptor) {
    super(index);
    const searches = index.keys.map(({ operator = '=' }, keyNumber) => ({ keyNumber, operator }));
    this.#search = { table, index, searches };
    this.#tests = index.keys.map(({ expression: { type }, operator = '=' }) => {
      const resolved = resolveOperator(operator, type, type);
      return resolved.routine.implement(resolved);
    });
    this.#decode = wholeRowDecoder(table, new Set(this.columns));
  }

  override *replace(execution: Execution, before?: Placed, after?: Placed): Task<void> {
    if (before && after && this.isUnchanged(before, after)) return;
    yield* super.replace(execution, before, after);
    const conflict = after && (yield* this.conflictOf(execution, after));
    if (conflict) throw this.#violation(execution, after.row, conflict, false);
  }

  isAmong(indexes: readonly IndexDescriptor[]): boolean {
    return indexes.some(({ id }) => id === this.#search.index.id);
  }

  /** Waits for the transactions that are writing or deleting such a row. */
  *conflictOf(execution: Execution, placed: Placed): Task<Conflict | undefined> {
    const { transaction } = execution;
    const values = this.valuesOf(execution, placed.row);
    if (!values || values.includes(null)) return undefined;
    const { index, searches } = this.#search;
    const equal = searches.flatMap(({ keyNumber, operator }) =>
      operator === '=' ? classOfKey(index, keyNumber).termsOf(values[keyNumber]) : [],
    );
    // Writing and deleting a key that no entry has only leaves a lock.
    const lock = keyspacePrefix(index.keyspace) + lockMarker + digestOf(equal.join());
    yield* transaction.insert(lock, '');
    transaction.delete(lock);
    return yield* this.#find(execution, placed.suffix, values, true);
  }

  /** For an index that has just been built, while the table is locked. */
  *verify(execution: Execution, { row, suffix }: Placed): Task<void> {
    const values = this.valuesOf(execution, row);
    const conflict = values && (yield* this.#find(execution, suffix, values, false));
    if (conflict) throw this.#violation(execution, row, conflict, true);
  }

  *#find(execution: Execution, own: Key, values: Row, waits: boolean): Task<Conflict | undefined> {
    const { transaction } = execution;
    const prefix = keyspacePrefix(this.#search.table.keyspace);
    const postings = candidates(execution, transaction.latest, this.#search, values);
    for (
      let suffix = yield* postings.seek('');
      suffix !== undefined;
      suffix = yield* postings.seek(`${suffix}\0`)
    ) {
      if (suffix === own) continue;
      const key = prefix + suffix;
      let other = this.#conflicting(execution, yield* transaction.latest.get(key), values);
      if (other && waits) {
        const savepoint = transaction.savepoint();
        const settled = yield* transaction.lockLatest(key, RowLockMode.share);
        yield* transaction.rollbackTo(savepoint);
        transaction.release(savepoint);
        other = this.#conflicting(execution, settled, values);
      }
      if (other) return { key, values: other };
    }
    return undefined;
  }

  /** The stored row's values, if they conflict with these. */
  #conflicting(execution: Execution, stored: string | undefined, values: Row): Row | undefined {
    const other = stored === undefined ? undefined : this.valuesOf(execution, this.#decode(stored));
    const conflicts = other?.every(
      (value, at) => value !== null && this.#tests[at](execution, value, values[at]),
    );
    return conflicts ? other : undefined;
  }

  #violation(execution: Execution, row: Row, other: Conflict, isBuilding: boolean): Error {
    const { table, index } = this.#search;
    const values = this.valuesOf(execution, row) as Row;
    return exclusionViolation(execution, table, index, [values, other.values], isBuilding);
  }
}

export function invertedEntries(table: TableDescriptor, index: IndexDescriptor): InvertedEntries {
  return index.constraint ? new Exclusion(table, index) : new InvertedEntries(index);
}
