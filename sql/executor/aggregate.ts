import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Aggregate, AggregateCall, WindowCall } from '../binder/relation.ts';
import type { Accumulator } from '../functions/routine.ts';
import { noteTableGrowth, noteValue } from '../memory.ts';
import type { Plan } from '../planner/plan.ts';
import type { RowShape } from '../storage/row-codec.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import {
  BufferedOperator,
  batchRows,
  consume,
  indexesIn,
  type Opener,
  type Operator,
} from './operator.ts';
import { comparator, hasher, type Comparator, type Hasher, type HashKey } from './row-keys.ts';
import { sortRows } from './sort.ts';
import { Budget, ChainOperator, Partitions } from './spill.ts';

const groupBytes = 160;
const accumulatorBytes = 64;

interface CompiledCall {
  readonly start: (execution: Execution) => Accumulator;
  readonly add: (accumulator: Accumulator, row: Row) => void;
  /** With DISTINCT or ORDER BY, a group's rows are kept, and added in this order at the end. */
  readonly order: Comparator | undefined;
  readonly distinct: Hasher | undefined;
}

interface Program {
  readonly groupOf: Hasher | undefined;
  /** The input columns that each group repeats. */
  readonly repeated: readonly number[];
  readonly calls: readonly CompiledCall[];
  readonly shape: RowShape;
}

interface Group {
  readonly first: Row;
  readonly accumulators: Accumulator[];
  /** By call, for those that have an order. */
  readonly held: Map<HashKey, Row>[];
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
): CompiledCall['add'] {
  const { strict } = call.callee.routine;
  const indexes = indexesIn(layout, call.args);
  const [only] = indexes;
  let feed: CompiledCall['add'] = (accumulator, row) => {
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
    order: order.length === 0 ? undefined : isCount ? () => 0 : comparator(order, layout),
    distinct: distinct ? hasher(filter ? [...args, filter] : args, layout, 'alike') : undefined,
  };
}

/** Once memory is full, the rows of new groups wait on disk, and are grouped part by part. */
class AggregateOperator extends BufferedOperator {
  readonly #input: Operator;
  readonly #program: Program;
  readonly #execution: Execution;
  readonly #depth: number;
  #groups: Iterator<Group> | undefined;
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
    const execution = this.#execution;
    const { repeated, calls } = this.#program;
    this.#groups ??= yield* this.#gather();
    const rows: Row[] = [];
    while (rows.length < batchRows) {
      const step = this.#groups.next();
      if (step.done) break;
      const { first, accumulators, held } = step.value;
      const row = repeated.map((index) => first[index]);
      for (let at = 0; at < calls.length; at++) {
        const { add, order } = calls[at];
        const late =
          order && held[at] ? yield* sortRows([...held[at].values()], order, execution) : [];
        for (const input of late) add(accumulators[at], input);
        row.push(noteValue(accumulators[at].result()));
      }
      rows.push(row);
    }
    const pause = execution.pauseAfter(rows.length);
    if (pause) yield pause;
    return rows.length > 0 ? rows : yield* this.#overflowed();
  }

  *#overflowed(): Task<Row[] | undefined> {
    this.#rest ??= new ChainOperator(
      (this.#overflow?.parts ?? []).map(
        (part) => () =>
          new AggregateOperator(part, this.#program, this.#execution, this.#depth + 1),
      ),
    );
    const rows = yield* this.#rest.next(batchRows);
    return rows.length > 0 ? rows : undefined;
  }

  *#gather(): Task<Iterator<Group>> {
    const { groupOf, calls, shape } = this.#program;
    const budget = new Budget(this.#execution, this.#depth);
    const groups = new Map<HashKey, Group>();
    const start = (key: HashKey, first: Row): Group => {
      const accumulators = calls.map((call) => call.start(this.#execution));
      const group = { first, accumulators, held: [] };
      groups.set(key, group);
      budget.charge(first, groupBytes + calls.length * accumulatorBytes);
      return group;
    };
    // Without GROUP BY there is one group, even of no rows.
    const whole = groupOf ? undefined : start(null, []);
    yield* consume(this.#input, this.#execution, (rows) => {
      for (const row of rows) {
        const key = groupOf ? groupOf(row) : null;
        const known = whole ?? groups.get(key);
        if (!known && budget.exceeded) {
          (this.#overflow ??= new Partitions(this.#execution, shape, this.#depth)).add(key, row);
          continue;
        }
        const { accumulators, held } = known ?? start(key, row);
        for (let at = 0; at < calls.length; at++) {
          const { add, order, distinct } = calls[at];
          if (!order) add(accumulators[at], row);
          else {
            noteTableGrowth((held[at] ??= new Map()));
            held[at].set(distinct ? distinct(row) : held[at].size, row);
          }
        }
      }
    });
    return groups.values();
  }
}
