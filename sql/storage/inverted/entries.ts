/**
 * The entries of an inverted index, one for each term of each key. This is part of the on-disk format.
 *
 *   index prefix, number of the key, digest of the term, row suffix   ->   row suffix
 *
 * So the entries of one term list its rows in the table's order, and lists merge without a sort.
 */
import type { Key, Span } from '../../../engine/bytes.ts';
import type { Task } from '../../../txn/task.ts';
import { referencedColumns } from '../../binder/expression-tools.ts';
import type { IndexDescriptor } from '../../catalog/descriptors.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Row } from '../../types/type.ts';
import { compileImmediate, type Evaluate } from '../index-keys.ts';
import { keyspacePrefix, keyspaceSpan } from '../keys.ts';
import { loadBatch } from '../load-batch.ts';
import { breathe } from '../scan.ts';
import { digestOf, type TermClass, termClass } from './terms.ts';

const batchEntries = 1024;

export function termPrefix(index: IndexDescriptor, keyNumber: number, term: string): Key {
  return keyspacePrefix(index.keyspace) + String.fromCharCode(keyNumber) + digestOf(term);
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
  readonly #keys: readonly { readonly value: Evaluate; readonly termClass: TermClass }[];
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
    const stale = before ? this.#entriesOf(execution, before) : new Set<Key>();
    for (const key of after ? this.#entriesOf(execution, after) : []) {
      if (!stale.delete(key)) transaction.put(key, (after as Placed).suffix);
      if (transaction.overBudget) yield* transaction.relieve();
    }
    for (const key of stale) {
      transaction.delete(key);
      if (transaction.overBudget) yield* transaction.relieve();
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
    return this.gather(execution, rows, suffixes, (keys, values) =>
      loadBatch(execution.transaction, this.span, { keys, values }, false),
    );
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

  #entriesOf(execution: Execution, { row, suffix }: Placed): Set<Key> {
    const entries = new Set<Key>();
    for (const [keyNumber, value] of this.valuesOf(execution, row)?.entries() ?? []) {
      for (const term of value === null ? [] : this.#keys[keyNumber].termClass.termsOf(value)) {
        entries.add(termPrefix(this.#index, keyNumber, term) + suffix);
        execution.checkMemory(1);
      }
    }
    return entries;
  }
}
