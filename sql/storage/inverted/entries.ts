/**
 * The entries of an inverted index, one for each term of each key. This is part of the on-disk format.
 *
 *   index prefix, number of the key, key of the term, row suffix   ->   row suffix
 *
 * So the entries of one term list its rows in the table's order, and lists merge without a sort.
 */
import type { Key, Span } from '../../../engine/bytes.ts';
import type { Task } from '../../../txn/task.ts';
import { referencedColumns } from '../../binder/expression-tools.ts';
import type { IndexDescriptor } from '../../catalog/descriptors.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Row } from '../../types/type.ts';
import { IndexBacklog, removal, writeEntryNow, writePlainEntry } from '../index-backlog.ts';
import { compileImmediate, type Evaluate } from '../index-keys.ts';
import { keyspacePrefix, keyspaceSpan } from '../keys.ts';
import { loadBatch } from '../load-batch.ts';
import { breathe } from '../scan.ts';
import { digestOf, spellingEnd, spellingOf } from './term-keys.ts';
import { type TermClass, termClass } from './terms.ts';

const batchEntries = 1024;

/** What all the entries of one of the index's keys begin with. */
export function keyPrefix(index: IndexDescriptor, keyNumber: number): Key {
  return keyspacePrefix(index.keyspace) + String.fromCharCode(keyNumber);
}

export function termKey({ isSpelledOut }: TermClass, term: string): Key {
  return isSpelledOut ? spellingOf(term) + spellingEnd : digestOf(term);
}

export function classOfKey({ keys }: IndexDescriptor, keyNumber: number): TermClass {
  const { expression, operatorClass } = keys[keyNumber];
  return termClass(expression.type, operatorClass) as TermClass;
}

/** A row, and its key without the table's prefix. */
export interface Placed {
  readonly row: Row;
  readonly suffix: Key;
}

export class InvertedEntries {
  readonly span: Span;
  /** The positions that the keys and the predicate read. */
  readonly columns: readonly number[];
  readonly #index: IndexDescriptor;
  readonly #keys: readonly {
    readonly value: Evaluate;
    readonly termClass: TermClass;
    readonly prefix: Key;
  }[];
  readonly #predicate: Evaluate | undefined;

  constructor(index: IndexDescriptor) {
    const { keys, predicate } = index;
    const expressions = keys.map(({ expression }) => expression);
    this.span = keyspaceSpan(index.keyspace);
    this.columns = [...referencedColumns(...expressions.concat(predicate ?? []))];
    this.#index = index;
    this.#keys = expressions.map((expression, at) => ({
      value: compileImmediate(expression),
      termClass: classOfKey(index, at),
      prefix: keyPrefix(index, at),
    }));
    this.#predicate = predicate && compileImmediate(predicate);
  }

  /** For an insert, a delete or an update. Entries that stay the same are not written. */
  *replace(
    execution: Execution,
    before: Placed | undefined,
    after: Placed | undefined,
  ): Task<void> {
    if (before && after && this.isUnchanged(before, after)) return;
    const { transaction } = execution;
    const [stale, fresh] = [this.#entriesOf(execution, before), this.#entriesOf(execution, after)];
    if (stale.size > 0) for (const key of fresh) if (stale.delete(key)) fresh.delete(key);
    // An exclusion constraint looks for the entries of its own statement.
    const write = this.#index.constraint ? writeEntryNow : writePlainEntry;
    for (const keys of [fresh, stale]) {
      const suffix = after && keys === fresh ? after.suffix : removal;
      for (const key of keys) {
        yield* write(execution, key, suffix);
        if (transaction.overBudget) yield* transaction.relieve();
      }
    }
  }

  /** Makes a table's entries for a keyspace that the transaction has created, and hands them on. */
  *gather(
    execution: Execution,
    rows: readonly Row[],
    suffixes: readonly Key[],
    take: (keys: Key[], values: Key[]) => Task<unknown>,
  ): Task<void> {
    let [keys, values]: Key[][] = [[], []];
    for (const [at, suffix] of suffixes.entries()) {
      for (const key of this.#entriesOf(execution, { row: rows[at], suffix })) {
        keys.push(key);
        values.push(suffix);
      }
      if (keys.length < batchEntries && at < suffixes.length - 1) continue;
      if (keys.length > 0) yield* take(keys, values);
      [keys, values] = [[], []];
      yield* breathe(execution);
    }
  }

  load(execution: Execution, rows: readonly Row[], suffixes: readonly Key[]): Task<void> {
    return this.gather(execution, rows, suffixes, (keys, values) => {
      const backlog = IndexBacklog.taking(execution, keys.length);
      return backlog
        ? backlog.load(keyspacePrefix(this.#index.keyspace), { keys, values })
        : loadBatch(execution.transaction, this.span, { keys, values }, false);
    });
  }

  protected isUnchanged(before: Placed, after: Placed): boolean {
    return (
      before.suffix === after.suffix &&
      this.columns.every((position) => Object.is(before.row[position], after.row[position]))
    );
  }

  /** Undefined if the index is partial and leaves the row out. */
  protected valuesOf(execution: Execution, row: Row): Row | undefined {
    if (this.#predicate && this.#predicate(row, execution) !== true) return undefined;
    return this.#keys.map(({ value }) => value(row, execution));
  }

  #entriesOf(execution: Execution, placed: Placed | undefined): Set<Key> {
    const entries = new Set<Key>();
    if (!placed) return entries;
    for (const [keyNumber, value] of this.valuesOf(execution, placed.row)?.entries() ?? []) {
      const { termClass: own, prefix } = this.#keys[keyNumber];
      for (const term of value === null ? [] : own.termsOf(value)) {
        entries.add(prefix + termKey(own, term) + placed.suffix);
        execution.checkMemory(1);
      }
    }
    return entries;
  }
}
