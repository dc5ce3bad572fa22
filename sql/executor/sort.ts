import type { Task } from '../../txn/task.ts';
import type { Row } from '../types/type.ts';
import type { Execution } from './execution.ts';
import { batchRows, collect, consume, RowsOperator, type Operator } from './operator.ts';
import type { Comparator } from './row-keys.ts';

/** Runs this long are sorted in one go; longer ones are merged, with pauses. */
const runRows = 4096;

/** Stable. */
export function* sortRows(rows: Row[], compare: Comparator, execution: Execution): Task<Row[]> {
  if (rows.length <= runRows) {
    const pause = execution.pauseAfter(rows.length);
    if (pause) yield pause;
    return rows.toSorted(compare);
  }
  const middle = rows.length >> 1;
  const left = yield* sortRows(rows.slice(0, middle), compare, execution);
  const right = yield* sortRows(rows.slice(middle), compare, execution);
  const merged: Row[] = [];
  let [fromLeft, fromRight] = [0, 0];
  while (fromLeft < left.length && fromRight < right.length) {
    const takeRight = compare(right[fromRight], left[fromLeft]) < 0;
    merged.push(takeRight ? right[fromRight++] : left[fromLeft++]);
    const pause = merged.length % runRows === 0 && execution.pause();
    if (pause) yield pause;
  }
  return merged.concat(left.slice(fromLeft), right.slice(fromRight));
}

export class SortOperator implements Operator {
  readonly #input: Operator;
  readonly #compare: Comparator;
  readonly #execution: Execution;
  #wanted = Infinity;
  #sorted: Operator | undefined;

  constructor(input: Operator, compare: Comparator, execution: Execution) {
    this.#input = input;
    this.#compare = compare;
    this.#execution = execution;
  }

  keepOnly(count: number): void {
    this.#wanted = count;
  }

  *next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    if (!this.#sorted) {
      const rows =
        this.#wanted <= runRows
          ? yield* this.#candidates()
          : yield* collect(this.#input, execution);
      this.#sorted = new RowsOperator(execution, yield* sortRows(rows, this.#compare, execution));
    }
    return yield* this.#sorted.next(limit);
  }

  /** Drops each row as soon as enough others are known to come before it. */
  *#candidates(): Task<Row[]> {
    const compare = this.#compare;
    const wanted = this.#wanted;
    let kept: Row[] = [];
    let last: Row | undefined;
    yield* consume(this.#input, this.#execution, (rows) => {
      for (const row of rows) if (!last || compare(row, last) < 0) kept.push(row);
      if (kept.length < wanted * 2 + batchRows) return;
      kept = kept.toSorted(compare).slice(0, wanted);
      last = kept.at(-1);
    });
    return kept;
  }
}
