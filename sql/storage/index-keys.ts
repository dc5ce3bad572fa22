/** Computes an index's keys from rows, in the layout that keys.ts describes. */
import type { Key, Span } from '../../engine/bytes.ts';
import { referencedColumns } from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import type { IndexDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { compileTableExpression } from '../executor/compile-expression.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row, Value } from '../types/type.ts';
import { encodeKeyPart, keyspacePrefix, keyspaceSpan } from './keys.ts';

const keyBytesMax = 8191;

export type Evaluate = (row: Row, execution: Execution) => Value;

/** For expressions that call nothing that waits, as is true of all immutable ones. */
export function compileImmediate(expression: Expression): Evaluate {
  const compiled = compileTableExpression(expression, true);
  if (compiled.suspends) throw new Error('an index or cast expression must not wait');
  return compiled.evaluate;
}

export interface IndexEntry {
  readonly key: Key;
  /** Whether another row could want the same key. */
  readonly contested: boolean;
  /** For a deferrable key, the part of `key` that a duplicate would share. */
  readonly shared?: Key;
}

export class IndexKeys {
  readonly index: IndexDescriptor;
  readonly prefix: Key;
  readonly span: Span;
  /** The positions that the keys and the predicate read. */
  readonly columns: readonly number[];
  readonly #table: TableDescriptor;
  readonly #parts: readonly Evaluate[];
  readonly #predicate: Evaluate | undefined;

  constructor(table: TableDescriptor, index: IndexDescriptor) {
    const expressions = index.keys.map((key) => key.expression);
    this.index = index;
    this.prefix = keyspacePrefix(index.keyspace);
    this.span = keyspaceSpan(index.keyspace);
    this.#table = table;
    this.#parts = expressions.map(compileImmediate);
    this.#predicate = index.predicate && compileImmediate(index.predicate);
    if (index.predicate) expressions.push(index.predicate);
    this.columns = [...new Set(expressions.flatMap((each) => [...referencedColumns(each)]))];
  }

  values(execution: Execution, row: Row): Value[] {
    return this.#parts.map((part) => part(row, execution));
  }

  /** For the primary key: the row's key without the table's prefix. */
  rowSuffix(execution: Execution, row: Row): Key {
    const { keys } = this.index;
    let parts = '';
    for (let i = 0; i < keys.length; i++) {
      parts += encodeKeyPart(this.#parts[i](row, execution), keys[i]);
    }
    if (parts.length > keyBytesMax) throw this.#tooLong(execution, parts);
    return parts;
  }

  /** For a secondary index. Undefined if the index is partial and leaves the row out. */
  entry(execution: Execution, row: Row, rowSuffix: Key): IndexEntry | undefined {
    if (this.#predicate && this.#predicate(row, execution) !== true) return undefined;
    const { keys } = this.index;
    let comparable = true;
    let parts = '';
    for (let i = 0; i < keys.length; i++) {
      const value = this.#parts[i](row, execution);
      if (value === null && !this.index.nullsEqual) comparable = false;
      parts += encodeKeyPart(value, keys[i]);
    }
    if (parts.length > keyBytesMax) throw this.#tooLong(execution, parts);
    const contested = comparable && this.index.unique;
    const shared = comparable && this.index.deferral ? this.prefix + parts : undefined;
    return { key: this.prefix + (contested ? parts : parts + rowSuffix), contested, shared };
  }

  /** False proves that both rows have the same key parts. */
  mayDiffer(oldRow: Row, newRow: Row): boolean {
    for (const position of this.columns) {
      if (!Object.is(oldRow[position], newRow[position])) return true;
    }
    return false;
  }

  #tooLong(execution: Execution, parts: Key): SqlError {
    const message = `index row requires ${parts.length} bytes, maximum size is ${keyBytesMax}`;
    return new SqlError('54000', message, {
      hint: 'Consider an index on a hash of the value, such as md5(value).',
      schema: execution.session.catalog.schema(this.#table.schemaId).name,
      table: this.#table.name,
      constraint: this.index.name,
    });
  }
}

/** The position of the column that each key is, or -1 for a key that is an expression. */
export function keyColumns(index: IndexDescriptor): number[] {
  return index.keys.map(({ expression }) => (expression.kind === 'column' ? expression.id : -1));
}

/** Compares as stored, so that 1.0 differs from 1.00. */
export function columnsDiffer(
  table: TableDescriptor,
  positions: readonly number[],
  oldRow: Row,
  newRow: Row,
): boolean {
  for (const position of positions) {
    const before = oldRow[position];
    const after = newRow[position];
    if (Object.is(before, after)) continue;
    if (!before || !after || typeof before !== 'object' || typeof after !== 'object') return true;
    const { type } = table.columns[position];
    if (!type.send(before).equals(type.send(after))) return true;
  }
  return false;
}
