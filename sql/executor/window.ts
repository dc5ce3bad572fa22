import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Window, WindowCall } from '../binder/relation.ts';
import type { Accumulator, WindowPartition } from '../functions/routine.ts';
import { batchLimit, isBatchFull, noteValue } from '../memory.ts';
import type { Plan } from '../planner/plan.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row, Value } from '../types/type.ts';
import { feeder } from './aggregate.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { batchRows, BufferedOperator, type Opener, type Operator } from './operator.ts';
import { comparator, hasher, type Comparator, type Hasher, type HashKey } from './row-keys.ts';
import { CallPartition, Partition } from './window-partition.ts';

/** Gives a call's value for each row of a partition in turn. `spend` is told of extra work. */
type Computer = (
  partition: WindowPartition,
  rows: readonly Row[],
  execution: Execution,
  spend: (rows: number) => void,
) => (row: number) => Value;

/** Gives each row of a partition in turn, with the calls' values added. */
type Extender = (row: number) => Row;

interface Program {
  readonly partitionOf: Hasher;
  readonly compare: Comparator | undefined;
  start(partition: Partition, execution: Execution, spend: (rows: number) => void): Extender;
}

export function compileWindow(plan: Window<Plan>, compiler: Compiler): Opener {
  const { layout } = plan.input;
  const input = compiler.plan(plan.input);
  const computers = plan.calls.map((call) => compileCall(call, layout));
  const program: Program = {
    partitionOf: hasher(plan.partition, layout, 'alike'),
    compare: plan.order.length > 0 ? comparator(plan.order, layout) : undefined,
    start(partition, execution, spend) {
      const { rows } = partition;
      const values = plan.calls.map((call, at) =>
        computers[at](
          new CallPartition(partition, call, layout, plan.order[0]),
          rows,
          execution,
          spend,
        ),
      );
      return (row) => {
        const wider = unfilledRow(layout.length + values.length);
        for (let at = 0; at < layout.length; at++) wider[at] = rows[row][at];
        for (let at = 0; at < values.length; at++) wider[layout.length + at] = values[at](row);
        return wider;
      };
    },
  };
  return (execution) => new WindowOperator(input(execution), program, execution);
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

/** Its input is sorted by partition, so it holds no more than one, and a batch of input. */
class WindowOperator extends BufferedOperator {
  readonly #input: Operator;
  readonly #program: Program;
  readonly #execution: Execution;
  #filling: Partition | undefined;
  #fillingKey: HashKey = null;
  /** The partitions that have all their rows, last first. */
  #complete: Partition[] = [];
  #extend: Extender | undefined;
  #position = 0;
  #work = 0;

  constructor(input: Operator, program: Program, execution: Execution) {
    super();
    this.#input = input;
    this.#program = program;
    this.#execution = execution;
  }

  protected *produce(): Task<Row[] | undefined> {
    const execution = this.#execution;
    if (this.#complete.length === 0) {
      const input = yield* this.#input.next(batchRows);
      if (input.length === 0 && !this.#filling) return undefined;
      execution.checkMemory(input.length);
      this.#complete = this.#divide(input).toReversed();
    }
    const rows: Row[] = [];
    for (const full = batchLimit(); rows.length < batchRows && !isBatchFull(full);) {
      const partition = this.#complete.at(-1);
      if (!partition) break;
      this.#extend ??= this.#program.start(partition, execution, this.#spend);
      rows.push(this.#extend(this.#position++));
      if (this.#position === partition.rows.length) {
        this.#complete.pop();
        this.#extend = undefined;
        this.#position = 0;
      }
      const pause = execution.pauseAfter(this.#work);
      this.#work = 0;
      if (pause) yield pause;
    }
    return rows;
  }

  readonly #spend = (rows: number): void => void (this.#work += rows);

  /** Gives the partitions that these rows, or the end of all rows, complete. */
  #divide(rows: readonly Row[]): Partition[] {
    const { partitionOf, compare } = this.#program;
    const complete: Partition[] = [];
    const close = (): void => {
      if (this.#filling) complete.push(this.#filling);
      this.#filling = undefined;
    };
    if (rows.length === 0) close();
    for (const row of rows) {
      const key = partitionOf(row);
      if (key !== this.#fillingKey && !Object.is(key, this.#fillingKey)) close();
      this.#fillingKey = key;
      (this.#filling ??= new Partition(compare)).add(row);
    }
    return complete;
  }
}
