import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Window, WindowCall } from '../binder/relation.ts';
import type { Accumulator, WindowPartition } from '../functions/routine.ts';
import { noteValue } from '../memory.ts';
import type { Plan } from '../planner/plan.ts';
import type { Row, Value } from '../types/type.ts';
import { feeder } from './aggregate.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { batchRows, BufferedOperator, type Opener, type Operator } from './operator.ts';
import { comparator, hasher, type Hasher } from './row-keys.ts';
import { CallPartition, findPeers } from './window-partition.ts';

/** Gives a call's value for each row of a partition in turn. `spend` is told of extra work. */
type Computer = (
  partition: WindowPartition,
  rows: readonly Row[],
  execution: Execution,
  spend: (rows: number) => void,
) => (row: number) => Value;

export function compileWindow(plan: Window<Plan>, compiler: Compiler): Opener {
  const { layout } = plan.input;
  const input = compiler.plan(plan.input);
  const partitionOf = hasher(plan.partition, layout, 'alike');
  const compare = plan.order.length > 0 ? comparator(plan.order, layout) : undefined;
  const computers = plan.calls.map((call) => compileCall(call, layout));

  function* extend(rows: readonly Row[], execution: Execution): Task<Row[]> {
    const peers = findPeers(rows, compare);
    let work = 0;
    const spend = (count: number): void => void (work += count);
    const values = plan.calls.map((call, at) =>
      computers[at](
        new CallPartition(rows, peers, call, layout, plan.order[0]),
        rows,
        execution,
        spend,
      ),
    );
    const extended: Row[] = [];
    for (let row = 0; row < rows.length; row++) {
      const wider = rows[row].slice();
      for (const valueAt of values) wider.push(valueAt(row));
      extended.push(wider);
      execution.checkMemory(1);
      const pause = execution.pauseAfter(work);
      work = 0;
      if (pause) yield pause;
    }
    return extended;
  }
  return (execution) => new WindowOperator(input(execution), partitionOf, extend, execution);
}

function compileCall(call: WindowCall, layout: readonly ColumnId[]): Computer {
  const { routine } = call.callee;
  if (routine.kind === 'window') return (partition) => (row) => routine.compute(partition, row);
  const start = routine.implement(call.callee);
  const [add, remove] = [feeder('add', call, layout), feeder('remove', call, layout)];
  return (partition, rows, execution, spend) => {
    // The accumulator holds the rows from `first` to `end`, and slides with the frame if it can.
    let accumulator: Accumulator = start(execution);
    let [first, end] = [0, 0];
    let result = accumulator.result();
    return (row) => {
      const stretches = partition.frameOf(row);
      const [frame] = stretches;
      const slides =
        !call.frame.exclude &&
        frame &&
        frame.start >= first &&
        frame.start <= end &&
        frame.end >= end &&
        (frame.start === first || accumulator.remove !== undefined);
      if (slides && frame.start === first && frame.end === end) return result;
      if (!slides) {
        accumulator = start(execution);
        first = end = frame?.start ?? 0;
      }
      for (; frame && first < frame.start; first++) remove(accumulator, rows[first]);
      for (const stretch of stretches) {
        end = Math.max(end, stretch.start);
        spend(stretch.end - end);
        for (; end < stretch.end; end++) add(accumulator, rows[end]);
      }
      return (result = noteValue(accumulator.result()));
    };
  };
}

/** Its input is sorted by partition, so it holds one partition at a time. */
class WindowOperator extends BufferedOperator {
  readonly #input: Operator;
  readonly #partitionOf: Hasher;
  readonly #extend: (rows: readonly Row[], execution: Execution) => Task<Row[]>;
  readonly #execution: Execution;
  #partition: Row[] = [];

  constructor(
    input: Operator,
    partitionOf: Hasher,
    extend: (rows: readonly Row[], execution: Execution) => Task<Row[]>,
    execution: Execution,
  ) {
    super();
    this.#input = input;
    this.#partitionOf = partitionOf;
    this.#extend = extend;
    this.#execution = execution;
  }

  protected *produce(): Task<Row[] | undefined> {
    const rows = yield* this.#input.next(batchRows);
    if (rows.length === 0) return this.#partition.length > 0 ? yield* this.#flush() : undefined;
    this.#execution.checkMemory(rows.length);
    const finished: Row[][] = [];
    let current = this.#partitionOf(this.#partition[0] ?? rows[0]);
    for (const row of rows) {
      const key = this.#partitionOf(row);
      if (key !== current && !Object.is(key, current)) finished.push(yield* this.#flush());
      current = key;
      this.#partition.push(row);
    }
    return finished.flat();
  }

  #flush(): Task<Row[]> {
    const rows = this.#partition;
    this.#partition = [];
    return this.#extend(rows, this.#execution);
  }
}
