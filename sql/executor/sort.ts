import type { Task } from '../../txn/task.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { RowShape } from '../storage/row-codec.ts';
import { int4Type } from '../types/integer.ts';
import type { Row } from '../types/type.ts';
import type { Execution } from './execution.ts';
import { batchRows, consume, RowsOperator, type Operator } from './operator.ts';
import type { RowOrder } from './row-keys.ts';
import { Sorter } from './sorting/sorter.ts';

/** So few rows are sorted as they are, without a pause. */
const comparedRowsMax = 2 * batchRows;
/** Under a greater LIMIT, the rows that are kept could outgrow `work_mem`. */
const firstRowsMax = 8192;

const placeShape: RowShape = { columns: [{ type: int4Type }] };

/** A stable sort of rows that are in memory anyway. */
export function* sortRows(
  rows: readonly Row[],
  order: RowOrder,
  execution: Execution,
): Task<Row[]> {
  if (rows.length <= comparedRowsMax) return rows.toSorted(order.compare);
  const sorter = new Sorter(order.columns, placeShape, execution);
  for (let from = 0; from < rows.length; from += batchRows) {
    const batch = rows.slice(from, from + batchRows);
    yield* sorter.add(
      batch,
      batch.map((_, at) => [from + at]),
    );
  }
  const sorted: Row[] = [];
  yield* consume(sorter, execution, (places) => {
    for (const place of places) sorted.push(rows[place[0] as number]);
  });
  return sorted;
}

interface SortProgram {
  readonly order: RowOrder;
  readonly shape: RowShape;
}

export class SortOperator implements Operator {
  readonly #input: Operator;
  readonly #program: SortProgram;
  readonly #execution: Execution;
  #wanted = Infinity;
  #sorted: Operator | undefined;

  constructor(input: Operator, program: SortProgram, execution: Execution) {
    this.#input = input;
    this.#program = program;
    this.#execution = execution;
  }

  keepOnly(count: number): void {
    this.#wanted = count;
  }

  *next(limit: number): Task<Row[]> {
    this.#sorted ??= yield* this.#wanted <= firstRowsMax ? this.#sortFirst() : this.#sortAll();
    return yield* this.#sorted.next(limit);
  }

  *#sortAll(): Task<Operator> {
    const execution = this.#execution;
    const { order, shape } = this.#program;
    const full = batchLimit();
    let rows: Row[] = [];
    for (;;) {
      const batch = yield* this.#input.next(batchRows);
      if (batch.length === 0) return new RowsOperator(execution, rows.toSorted(order.compare));
      rows.push(...batch);
      if (rows.length > comparedRowsMax || (rows.length > 1 && isBatchFull(full))) break;
    }
    const sorter = new Sorter(order.columns, shape, execution);
    for (; rows.length > 0; rows = yield* this.#input.next(batchRows)) yield* sorter.add(rows);
    return sorter;
  }

  /** Drops each row as soon as enough others are known to come before it. */
  *#sortFirst(): Task<Operator> {
    const [input, execution, wanted] = [this.#input, this.#execution, this.#wanted];
    const { order } = this.#program;
    const { compare } = order;
    let kept: Row[] = [];
    let last: Row | undefined;
    let full = batchLimit();
    const mayBeWanted = (row: Row): boolean => !last || compare(row, last) < 0;
    for (let rows; (rows = yield* input.next(batchRows)).length > 0;) {
      execution.checkMemory(rows.length);
      for (const row of rows) if (mayBeWanted(row)) kept.push(row);
      if (kept.length < wanted * 2 + (isBatchFull(full) ? 1 : batchRows / 2)) continue;
      kept = (yield* sortRows(kept, order, execution)).slice(0, wanted);
      full = batchLimit();
      if (!last)
        input.screen?.(
          order.columns.map(({ index }) => index),
          { evaluate: mayBeWanted },
        );
      last = kept.at(-1);
    }
    return new RowsOperator(execution, yield* sortRows(kept, order, execution));
  }
}
