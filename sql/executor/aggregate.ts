import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Aggregate, AggregateCall, WindowCall } from '../binder/relation.ts';
import type { Accumulator } from '../functions/routine.ts';
import { batchLimit, isBatchFull, noteValue } from '../memory.ts';
import type { Plan } from '../planner/plan.ts';
import type { RowShape } from '../storage/row-codec.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { KeyMap, KeySet } from './key-map.ts';
import {
  BufferedOperator,
  batchRows,
  consume,
  indexesIn,
  RowsOperator,
  type Opener,
  type Operator,
} from './operator.ts';
import { hasher, rowOrder, type Hasher, type HashKey, type RowOrder } from './row-keys.ts';
import { sortRows } from './sort.ts';
import { Budget, ChainOperator, entryBytes, Partitions } from './spill.ts';

type Feed = (accumulator: Accumulator, row: Row) => void;

interface CompiledCall {
  readonly start: (execution: Execution) => Accumulator;
  readonly add: Feed;
  /** Set if a group's rows are kept, to be added in this order at the end. */
  readonly order: RowOrder | undefined;
  readonly distinct: Hasher | undefined;
}

/** A group's state for a call with DISTINCT or ORDER BY. Other calls have just an accumulator. */
class Gathering {
  readonly accumulator: Accumulator;
  readonly #call: CompiledCall;
  #seen: KeySet | undefined;
  #held: Row[] | undefined;

  constructor(call: CompiledCall, execution: Execution) {
    this.accumulator = call.start(execution);
    this.#call = call;
  }

  add(row: Row): void {
    const { add, order, distinct } = this.#call;
    if (distinct && !(this.#seen ??= new KeySet()).add(distinct(row))) return;
    if (order) (this.#held ??= []).push(row);
    else add(this.accumulator, row);
  }

  *finish(execution: Execution): Task<Accumulator> {
    const { add, order } = this.#call;
    if (!order || !this.#held) return this.accumulator;
    const sorted = new RowsOperator(execution, yield* sortRows(this.#held, order, execution));
    yield* consume(sorted, execution, (rows) => rows.forEach((row) => add(this.accumulator, row)));
    return this.accumulator;
  }
}

interface Program {
  readonly groupOf: Hasher | undefined;
  /** The input columns that each group repeats. */
  readonly repeated: readonly number[];
  readonly calls: readonly CompiledCall[];
  readonly shape: RowShape;
}

/** The repeated columns, then each call's state. Results replace these, and it is the output row. */
type Group = Row;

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
    const { repeated } = this.#program;
    this.#groups ??= yield* this.#gather();
    const rows: Row[] = [];
    for (const full = batchLimit(); rows.length < batchRows && !isBatchFull(full);) {
      const { done, value: group } = this.#groups.next();
      if (done) break;
      for (let at = repeated.length; at < group.length; at++) {
        const state = group[at] as Accumulator | Gathering;
        const accumulator = state instanceof Gathering ? yield* state.finish(execution) : state;
        group[at] = noteValue(accumulator.result());
      }
      rows.push(group);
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
    const { groupOf, shape } = this.#program;
    const execution = this.#execution;
    if (!groupOf) {
      // Without GROUP BY there is one group, even of no rows.
      const whole = this.#startGroup([]);
      yield* consume(this.#input, execution, (rows) => {
        for (const row of rows) this.#add(whole, row);
      });
      return [whole].values();
    }
    const budget = new Budget(execution, this.#depth);
    const groups = new KeyMap<Group>();
    const admit = (key: HashKey, row: Row): Group | undefined => {
      if (budget.exceeded) {
        (this.#overflow ??= new Partitions(execution, shape, this.#depth)).add(key, row);
        return undefined;
      }
      const group = this.#startGroup(row);
      groups.set(key, group);
      budget.charge(group, entryBytes);
      return group;
    };
    yield* consume(this.#input, execution, (rows) => {
      for (const row of rows) {
        const key = groupOf(row);
        const group = groups.get(key) ?? admit(key, row);
        if (group) this.#add(group, row);
      }
    });
    return groups.values();
  }

  #startGroup(first: Row): Group {
    const { repeated, calls } = this.#program;
    const group = unfilledRow(repeated.length + calls.length);
    let at = 0;
    for (const index of repeated) group[at++] = first[index];
    for (const call of calls) {
      const gathers = call.order || call.distinct;
      group[at++] = gathers ? new Gathering(call, this.#execution) : call.start(this.#execution);
    }
    return group;
  }

  #add(group: Group, row: Row): void {
    const { repeated, calls } = this.#program;
    for (let at = 0; at < calls.length; at++) {
      const state = group[repeated.length + at];
      const { add, order, distinct } = calls[at];
      if (order || distinct) (state as Gathering).add(row);
      else add(state as Accumulator, row);
    }
  }
}
