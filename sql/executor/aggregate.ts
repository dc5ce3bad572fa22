import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Aggregate, AggregateCall } from '../binder/relation.ts';
import type { Accumulator } from '../functions/routine.ts';
import type { Plan } from '../planner/plan.ts';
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
  };
  return (execution) => new AggregateOperator(input(execution), program, execution);
}

/** Feeds one row to an aggregate, unless FILTER or a NULL keeps it out. */
export function adder(call: AggregateCall, layout: readonly ColumnId[]): CompiledCall['add'] {
  const { strict } = call.callee.routine;
  const indexes = indexesIn(layout, call.args);
  const [only] = indexes;
  let add: CompiledCall['add'] = (accumulator, row) => {
    const values = indexes.map((index) => row[index]);
    if (!strict || !values.includes(null)) accumulator.add(...values);
  };
  if (indexes.length === 0) add = (accumulator) => accumulator.add();
  if (indexes.length === 1) {
    add = (accumulator, row) => {
      if (!strict || row[only] !== null) accumulator.add(row[only]);
    };
  }
  if (!call.filter) return add;
  const filter = layout.indexOf(call.filter.id);
  return (accumulator, row) => {
    if (row[filter] === true) add(accumulator, row);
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
    add: adder(call, layout),
    order: order.length === 0 ? undefined : isCount ? () => 0 : comparator(order, layout),
    distinct: distinct ? hasher(filter ? [...args, filter] : args, layout, 'alike') : undefined,
  };
}

class AggregateOperator extends BufferedOperator {
  readonly #input: Operator;
  readonly #program: Program;
  readonly #execution: Execution;
  #groups: Iterator<Group> | undefined;

  constructor(input: Operator, program: Program, execution: Execution) {
    super();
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
        row.push(accumulators[at].result());
      }
      rows.push(row);
    }
    const pause = execution.pauseAfter(rows.length);
    if (pause) yield pause;
    return rows.length > 0 ? rows : undefined;
  }

  *#gather(): Task<Iterator<Group>> {
    const { groupOf, calls } = this.#program;
    const groups = new Map<HashKey, Group>();
    const start = (key: HashKey, first: Row): Group => {
      const accumulators = calls.map((call) => call.start(this.#execution));
      const group = { first, accumulators, held: [] };
      groups.set(key, group);
      return group;
    };
    // Without GROUP BY there is one group, even of no rows.
    const whole = groupOf ? undefined : start(null, []);
    yield* consume(this.#input, this.#execution, (rows) => {
      for (const row of rows) {
        const key = groupOf ? groupOf(row) : null;
        const { accumulators, held } = whole ?? groups.get(key) ?? start(key, row);
        for (let at = 0; at < calls.length; at++) {
          const { add, order, distinct } = calls[at];
          if (!order) add(accumulators[at], row);
          else (held[at] ??= new Map()).set(distinct ? distinct(row) : held[at].size, row);
        }
      }
    });
    return groups.values();
  }
}
