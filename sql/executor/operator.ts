import { afterPause } from '../../txn/eager.ts';
import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Row, Value } from '../types/type.ts';
import type { Execution } from './execution.ts';

export const batchRows = 1024;
export const noRows: readonly Row[] = [];

/** Only `true` passes. */
export interface RowTest {
  readonly evaluate: (row: Row, execution: Execution) => Value;
}

/** One run of a plan node. Rows are never changed once they have been handed on. */
export interface Operator {
  /**
   * At least one and at most `limit` rows, or none at the end, as often as it is asked. It does no
   * work with side effects, such as locking, for rows that it does not return.
   */
  next(limit: number): Task<Row[]>;
  /** True promises that no rows are left, which saves asking for them. False promises nothing. */
  readonly ended?: boolean;
  /** Reading more rows than are wanted costs time, but has no effect and cannot fail. */
  readonly readsAhead?: boolean;
  /** Promises that no more than `count` rows will be read. */
  keepOnly?(count: number): void;
  /**
   * From now on, leaves out the rows that fail `test`, at less cost than making them. `test` reads
   * only the values at `indexes`, and keeps no row. Several apply in the order of the calls.
   */
  screen?(indexes: readonly number[], test: RowTest): void;
}

/** A compiled plan node. It holds nothing of any run, so sessions share it. */
export type Opener = (execution: Execution) => Operator;

export function indexesIn(
  layout: readonly ColumnId[],
  columns: readonly { id: ColumnId }[],
): number[] {
  return columns.map(({ id }) => layout.indexOf(id));
}

/** For operators whose work gives any number of rows at a time. */
export abstract class BufferedOperator implements Operator {
  #rows: Row[] = [];
  #taken = 0;
  #finished = false;

  /** Some rows, maybe none, or undefined at the end. `wanted` is a hint. */
  protected abstract produce(wanted: number): Task<Row[] | undefined>;

  *next(limit: number): Task<Row[]> {
    while (this.#taken === this.#rows.length) {
      const rows = this.#finished ? undefined : yield* this.produce(limit);
      this.#finished = rows === undefined;
      if (!rows) return [];
      this.#rows = rows;
      this.#taken = 0;
    }
    const from = this.#taken;
    this.#taken = Math.min(from + limit, this.#rows.length);
    const isWhole = from === 0 && this.#taken === this.#rows.length;
    return isWhole ? this.#rows : this.#rows.slice(from, this.#taken);
  }
}

/** Hands out rows that are already there. */
export class RowsOperator implements Operator {
  readonly #execution: Execution;
  readonly #rows: readonly Row[];
  #taken = 0;

  constructor(execution: Execution, rows: readonly Row[]) {
    this.#execution = execution;
    this.#rows = rows;
  }

  get ended(): boolean {
    return this.#taken === this.#rows.length;
  }

  next(limit: number): Task<Row[]> {
    const rows = this.#rows.slice(this.#taken, this.#taken + limit);
    this.#taken += rows.length;
    return afterPause(this.#execution.pauseAfter(rows.length), rows);
  }
}

/** Reads an operator to its end, or until `take` returns true. */
export function* consume(
  input: Operator,
  execution: Execution,
  take: (rows: Row[]) => boolean | void,
): Task<void> {
  for (;;) {
    const rows = yield* input.next(batchRows);
    if (rows.length === 0) return;
    execution.checkMemory(rows.length);
    if (take(rows) === true || input.ended) return;
  }
}

export function* collect(input: Operator, execution: Execution): Task<Row[]> {
  const all: Row[] = [];
  yield* consume(input, execution, (rows) => void all.push(...rows));
  return all;
}
