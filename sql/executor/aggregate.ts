import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Aggregate, AggregateCall, WindowCall } from '../binder/relation.ts';
import type { Plan } from '../planner/plan.ts';
import type { RowShape } from '../storage/row-codec.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { Groups, type CompiledCall, type Feed, type GroupShape } from './groups.ts';
import { KeyMap } from './key-map.ts';
import {
  BufferedOperator,
  batchRows,
  consume,
  indexesIn,
  type Opener,
  type Operator,
} from './operator.ts';
import { hasher, rowOrder, type Hasher, type HashKey } from './row-keys.ts';
import { Budget, ChainOperator, Partitions } from './spill.ts';

/** Roughly. */
const accumulatorBytes = 64;

interface Program extends GroupShape {
  readonly groupOf: Hasher | undefined;
  readonly shape: RowShape;
}

export function compileAggregate(plan: Aggregate<Plan>, compiler: Compiler): Opener {
  const { layout } = plan.input;
  const input = compiler.plan(plan.input);
  const program: Program = {
    groupOf: plan.groups.length > 0 ? hasher(plan.groups, layout, 'alike') : undefined,
    repeated: [...indexesIn(layout, plan.groups), ...plan.carried.map((id) => layout.indexOf(id))],
    calls: plan.calls.map((call) => compileCall(call, layout)),
    shape: compiler.shape(layout),
  };
  return (execution) => new AggregateOperator(input(execution), program, execution);
}

/** Passes one row to an aggregate's method, unless FILTER or a NULL keeps it out. */
export function feeder(
  method: 'add' | 'remove',
  call: AggregateCall | WindowCall,
  layout: readonly ColumnId[],
): Feed {
  const { strict } = call.callee.routine;
  const indexes = indexesIn(layout, call.args);
  const [only] = indexes;
  let feed: Feed = (accumulator, row) => {
    const values = indexes.map((index) => row[index]);
    if (!strict || !values.includes(null)) accumulator[method]?.(...values);
  };
  if (method === 'add' && indexes.length === 0) feed = (accumulator) => accumulator.add();
  if (method === 'add' && indexes.length === 1) {
    feed = (accumulator, row) => {
      if (!strict || row[only] !== null) accumulator.add(row[only]);
    };
  }
  if (!call.filter) return feed;
  const filter = layout.indexOf(call.filter.id);
  return (accumulator, row) => {
    if (row[filter] === true) feed(accumulator, row);
  };
}

function compileCall(call: AggregateCall, layout: readonly ColumnId[]): CompiledCall {
  const { callee, args, distinct, filter } = call;
  const byValue = distinct
    ? args.map((key) => ({ key, descending: false, nullsFirst: false }))
    : [];
  const order = [...call.order, ...byValue];
  const isCount = callee.routine.name === 'count';
  return {
    start: callee.routine.implement(callee),
    add: feeder('add', call, layout),
    order: order.length === 0 || isCount ? undefined : rowOrder(order, layout),
    distinct: distinct ? hasher(filter ? [...args, filter] : args, layout, 'alike') : undefined,
  };
}

/** Once memory is full, the rows of new groups wait on disk, and are grouped part by part. */
class AggregateOperator extends BufferedOperator {
  readonly #input: Operator;
  readonly #program: Program;
  readonly #execution: Execution;
  readonly #depth: number;
  #groups: Groups | undefined;
  #finished = 0;
  #overflow: Partitions | undefined;
  #rest: Operator | undefined;

  constructor(input: Operator, program: Program, execution: Execution, depth = 0) {
    super();
    this.#depth = depth;
    this.#input = input;
    this.#program = program;
    this.#execution = execution;
  }

  protected *produce(): Task<Row[] | undefined> {
    this.#groups ??= yield* this.#gather();
    if (this.#finished === this.#groups.count) {
      return this.#overflow && (yield* this.#overflowed(this.#overflow));
    }
    const rows = yield* this.#groups.finish(this.#finished);
    this.#finished += rows.length;
    const pause = this.#execution.pauseAfter(rows.length);
    if (pause) yield pause;
    return rows;
  }

  *#overflowed({ parts }: Partitions): Task<Row[] | undefined> {
    this.#rest ??= new ChainOperator(
      parts.map(
        (part) => () =>
          new AggregateOperator(part, this.#program, this.#execution, this.#depth + 1),
      ),
    );
    const rows = yield* this.#rest.next(batchRows);
    return rows.length > 0 ? rows : undefined;
  }

  *#gather(): Task<Groups> {
    const { groupOf, shape, calls } = this.#program;
    const execution = this.#execution;
    const groups = new Groups(this.#program, execution);
    if (!groupOf) {
      // Without GROUP BY there is one group, even of no rows.
      const whole = groups.start([]);
      yield* consume(this.#input, execution, (rows) => {
        for (const row of rows) groups.add(whole, row);
      });
      return groups;
    }
    const budget = new Budget(execution, this.#depth);
    const numbers = new KeyMap<number>();
    const admit = (key: HashKey, row: Row): number | undefined => {
      if (budget.exceeded) {
        (this.#overflow ??= new Partitions(execution, shape, this.#depth)).add(key, row);
        return undefined;
      }
      budget.charge(row, calls.length * accumulatorBytes);
      numbers.set(key, groups.count);
      return groups.start(row);
    };
    yield* consume(this.#input, execution, (rows) => {
      for (const row of rows) {
        const key = groupOf(row);
        const group = numbers.get(key) ?? admit(key, row);
        if (group !== undefined) groups.add(group, row);
      }
    });
    return groups;
  }
}
