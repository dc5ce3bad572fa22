import type { Task } from '../../txn/task.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { RowShape } from '../storage/row-codec.ts';
import type { Row } from '../types/type.ts';
import type { Execution } from './execution.ts';
import {
  batchRows,
  BufferedOperator,
  collect,
  consume,
  RowsOperator,
  type Operator,
} from './operator.ts';
import type { Comparator } from './row-keys.ts';
import { Budget, SpilledRows } from './spill.ts';

/** Stretches this long are sorted in one go; longer ones are merged, with pauses. */
const stretchRows = 8192;

/** Reads two sorted inputs as one. On a tie the first goes first. */
class MergeOperator extends BufferedOperator {
  readonly #inputs: readonly [Operator, Operator];
  readonly #compare: Comparator;
  readonly #batches: [Row[], Row[]] = [[], []];
  readonly #positions = [0, 0];

  constructor(inputs: readonly [Operator, Operator], compare: Comparator) {
    super();
    this.#inputs = inputs;
    this.#compare = compare;
  }

  protected *produce(): Task<Row[] | undefined> {
    const batches = this.#batches;
    const positions = this.#positions;
    for (const side of [0, 1]) {
      if (positions[side] < batches[side].length) continue;
      batches[side] = yield* this.#inputs[side].next(batchRows);
      positions[side] = 0;
    }
    const [left, right] = batches;
    if (left.length === 0 || right.length === 0) {
      const side = left.length === 0 ? 1 : 0;
      const rest = batches[side].slice(positions[side]);
      positions[side] = batches[side].length;
      return rest.length > 0 ? rest : undefined;
    }
    const compare = this.#compare;
    const rows: Row[] = [];
    let [fromLeft, fromRight] = positions;
    while (fromLeft < left.length && fromRight < right.length) {
      rows.push(
        compare(right[fromRight], left[fromLeft]) < 0 ? right[fromRight++] : left[fromLeft++],
      );
    }
    [positions[0], positions[1]] = [fromLeft, fromRight];
    return rows;
  }
}

function merged(inputs: readonly Operator[], compare: Comparator): Operator {
  if (inputs.length === 1) return inputs[0];
  const middle = inputs.length >> 1;
  return new MergeOperator(
    [merged(inputs.slice(0, middle), compare), merged(inputs.slice(middle), compare)],
    compare,
  );
}

/** Stable. */
function* sorted(rows: readonly Row[], compare: Comparator, execution: Execution): Task<Operator> {
  const stretches: Operator[] = [];
  do {
    const from = stretches.length * stretchRows;
    const stretch = rows.slice(from, from + stretchRows).toSorted(compare);
    stretches.push(new RowsOperator(execution, stretch));
    const pause = execution.pauseAfter(stretch.length);
    if (pause) yield pause;
  } while (stretches.length * stretchRows < rows.length);
  return merged(stretches, compare);
}

export function* sortRows(
  rows: readonly Row[],
  compare: Comparator,
  execution: Execution,
): Task<Row[]> {
  return yield* collect(yield* sorted(rows, compare, execution), execution);
}

interface SortProgram {
  readonly compare: Comparator;
  /** The places in a row that `compare` reads. */
  readonly indexes: readonly number[];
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
    this.#sorted ??= yield* this.#wanted <= stretchRows ? this.#sortFirst() : this.#sortAll();
    return yield* this.#sorted.next(limit);
  }

  /** Each time the budget is used up, the rows so far are written out as one sorted run. */
  *#sortAll(): Task<Operator> {
    const execution = this.#execution;
    const { compare, shape } = this.#program;
    const runs: Operator[] = [];
    for (;;) {
      const budget = new Budget(execution);
      const held: Row[] = [];
      yield* consume(this.#input, execution, (rows) => {
        for (const row of rows) budget.charge(row, 16);
        held.push(...rows);
        return budget.exceeded;
      });
      const run = yield* sorted(held, compare, execution);
      if (!budget.exceeded) return merged([...runs, run], compare);
      const spilled = new SpilledRows(execution, shape);
      yield* consume(run, execution, (rows) => rows.forEach((row) => spilled.add(row)));
      runs.push(spilled);
    }
  }

  /** Drops each row as soon as enough others are known to come before it. */
  *#sortFirst(): Task<Operator> {
    const { compare, indexes } = this.#program;
    const wanted = this.#wanted;
    let kept: Row[] = [];
    let last: Row | undefined;
    let full = batchLimit();
    const mayBeWanted = (row: Row): boolean => !last || compare(row, last) < 0;
    yield* consume(this.#input, this.#execution, (rows) => {
      for (const row of rows) if (mayBeWanted(row)) kept.push(row);
      if (kept.length < wanted * 2 + (isBatchFull(full) ? 1 : batchRows)) return;
      full = batchLimit();
      kept = kept.toSorted(compare).slice(0, wanted);
      if (!last) this.#input.screen?.(indexes, mayBeWanted);
      last = kept.at(-1);
    });
    return yield* sorted(kept, compare, this.#execution);
  }
}
