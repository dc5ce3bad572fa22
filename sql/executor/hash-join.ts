import type { Task } from '../../txn/task.ts';
import type { HashJoin } from '../planner/plan.ts';
import type { RowShape } from '../storage/row-codec.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { compileSides, joined, JoinOperator, type JoinProgram } from './joins.ts';
import { consume, noRows, RowsOperator, type Opener, type Operator } from './operator.ts';
import { hasher, type Hasher, type HashKey } from './row-keys.ts';
import { Budget, ChainOperator, Partitions } from './spill.ts';

type Table = Map<HashKey, Row[]>;

interface Program extends JoinProgram {
  readonly plan: HashJoin;
  readonly leftKey: Hasher;
  readonly rightKey: Hasher;
  readonly leftShape: RowShape;
  readonly rightShape: RowShape;
}

export function compileHashJoin(plan: HashJoin, compiler: Compiler): Opener {
  const program: Program = {
    ...compileSides(plan, compiler),
    plan,
    leftKey: hasher(plan.leftKeys, plan.left.layout, 'distinct'),
    rightKey: hasher(plan.rightKeys, plan.right.layout, 'distinct'),
    leftShape: compiler.shape(plan.left.layout),
    rightShape: compiler.shape(plan.right.layout),
  };
  return (execution) =>
    new HashJoinOperator(program.left(execution), program.right, program, execution, 0);
}

/** If the right side outgrows memory, both sides are split by key and joined part by part. */
class HashJoinOperator implements Operator {
  readonly #left: Operator;
  readonly #right: Opener;
  readonly #program: Program;
  readonly #execution: Execution;
  readonly #depth: number;
  #result: Operator | undefined;

  constructor(
    left: Operator,
    right: Opener,
    program: Program,
    execution: Execution,
    depth: number,
  ) {
    this.#left = left;
    this.#right = right;
    this.#program = program;
    this.#execution = execution;
    this.#depth = depth;
  }

  *next(limit: number): Task<Row[]> {
    this.#result ??= yield* this.#start(limit);
    return yield* this.#result.next(limit);
  }

  *#start(limit: number): Task<Operator> {
    const [program, execution] = [this.#program, this.#execution];
    const { plan } = program;
    const first = yield* this.#left.next(limit);
    if (first.length === 0 && plan.type !== 'full') return this.#left;
    const left = new ChainOperator([() => new RowsOperator(execution, first), () => this.#left]);
    const reuse = execution.outer.length > 0 && this.#depth === 0 ? plan.reuse : undefined;
    let table = reuse && execution.recall<Table>(plan, reuse);
    if (!table) {
      const right = this.#right(execution);
      // Splitting would lose a promised order, or be done again for each outer row.
      const maySplit = plan.rightKeys.length > 0 && !plan.keepsOrder && !reuse;
      const budget = new Budget(execution, maySplit ? this.#depth : Infinity);
      table = yield* this.#build(right, budget);
      if (budget.exceeded) return yield* this.#split(left, table, right);
      if (reuse) execution.remember(plan, reuse, table);
    }
    const probe = new ProbeOperator(left, program, execution, table);
    return plan.type === 'full' ? new ChainOperator([() => probe, () => probe.leftovers()]) : probe;
  }

  *#build(right: Operator, budget: Budget): Task<Table> {
    const { rightKey } = this.#program;
    const table: Table = new Map();
    yield* consume(right, this.#execution, (rows) => {
      for (const row of rows) {
        const key = rightKey(row);
        const bucket = table.get(key);
        if (bucket) bucket.push(row);
        else table.set(key, [row]);
        budget.charge(row, bucket ? 8 : 80);
      }
      return budget.exceeded;
    });
    return table;
  }

  *#split(left: Operator, built: Table, right: Operator): Task<Operator> {
    const [program, execution, depth] = [this.#program, this.#execution, this.#depth];
    function* partitioned(
      input: Operator,
      shape: RowShape,
      keyOf: Hasher,
    ): Task<readonly Operator[]> {
      const partitions = new Partitions(execution, shape, depth);
      yield* consume(input, execution, (rows) =>
        rows.forEach((row) => partitions.add(keyOf(row), row)),
      );
      return partitions.parts;
    }
    const allRight = new ChainOperator([
      () => new RowsOperator(execution, [...built.values()].flat()),
      () => right,
    ]);
    const rights = yield* partitioned(allRight, program.rightShape, program.rightKey);
    built.clear();
    const lefts = yield* partitioned(left, program.leftShape, program.leftKey);
    return new ChainOperator(
      lefts.map(
        (part, at) => () =>
          new HashJoinOperator(part, () => rights[at], program, execution, depth + 1),
      ),
    );
  }
}

class ProbeOperator extends JoinOperator {
  readonly #table: Table;
  readonly #leftKey: Hasher;
  /** For a full join, the right rows that have found a partner. */
  readonly #paired: Set<Row> | undefined;

  constructor(left: Operator, program: Program, execution: Execution, table: Table) {
    super(left, program, execution);
    this.#table = table;
    this.#leftKey = program.leftKey;
    this.#paired = program.plan.type === 'full' ? new Set() : undefined;
  }

  protected firstCandidates(left: Row): readonly Row[] {
    const key = this.#leftKey(left);
    return (key === null ? undefined : this.#table.get(key)) ?? noRows;
  }

  protected moreCandidates(): undefined {}

  protected override onMatch(right: Row): void {
    this.#paired?.add(right);
  }

  leftovers(): Operator {
    const missingLeft = this.program.plan.left.layout.map(() => null);
    const unpaired = [...this.#table.values()].flat().filter((row) => !this.#paired?.has(row));
    return new RowsOperator(
      this.execution,
      unpaired.map((right) => joined(missingLeft, right)),
    );
  }
}
