import type { Task } from '../../txn/task.ts';
import type { HashJoin } from '../planner/plan.ts';
import type { RowShape } from '../storage/row-codec.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { JoinTable, noEntry } from './join-table.ts';
import { compileSides, JoinOperator, type JoinProgram } from './joins.ts';
import {
  batchRows,
  BufferedOperator,
  consume,
  RowsOperator,
  type Opener,
  type Operator,
} from './operator.ts';
import { hasher, type Hasher } from './row-keys.ts';
import { Budget, ChainOperator, Partitions } from './spill.ts';

/** What a `JoinTable` takes for an entry, beyond what its row took. */
const entryBytes = 8;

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
  return (execution) => {
    const left = program.left(execution);
    const kept = plan.reuse && execution.recall<JoinTable>(plan, plan.reuse);
    if (kept) return probe(left, program, execution, kept);
    return new HashJoinOperator(left, program.right, program, execution, 0);
  };
}

function probe(left: Operator, program: Program, execution: Execution, table: JoinTable): Operator {
  if (program.plan.type !== 'full') return new ProbeOperator(left, program, execution, table);
  const paired = new Uint8Array(table.size);
  const missingLeft = program.plan.left.layout.map(() => null);
  return new ChainOperator([
    () => new ProbeOperator(left, program, execution, table, paired),
    () => new EntriesOperator(table, missingLeft, execution, paired),
  ]);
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

  get ended(): boolean {
    return this.#result?.ended === true;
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
    const right = this.#right(execution);
    // Splitting would lose a promised order, or be done again for each outer row.
    const maySplit = plan.rightKeys.length > 0 && !plan.keepsOrder && !reuse;
    const budget = new Budget(execution, maySplit ? this.#depth : Infinity);
    const table = yield* this.#build(right, budget);
    if (budget.exceeded) return yield* this.#split(left, table, right);
    yield* table.link(execution);
    if (reuse) execution.remember(plan, reuse, table);
    return probe(left, program, execution, table);
  }

  *#build(right: Operator, budget: Budget): Task<JoinTable> {
    const { rightKey, plan } = this.#program;
    const table = new JoinTable(plan.right.layout.length);
    yield* consume(right, this.#execution, (rows) => {
      for (const row of rows) {
        table.add(rightKey(row), row);
        budget.charge(row, entryBytes);
      }
      return budget.exceeded;
    });
    return table;
  }

  *#split(left: Operator, built: JoinTable, right: Operator): Task<Operator> {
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
      () => new EntriesOperator(built, [], execution),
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
  readonly #table: JoinTable;
  readonly #leftKey: Hasher;
  /** For a full join, marks the entries that have found a partner. */
  readonly #paired: Uint8Array | undefined;
  #firstEntries: readonly number[] = [];
  #last = noEntry;
  #next = noEntry;

  constructor(
    left: Operator,
    program: Program,
    execution: Execution,
    table: JoinTable,
    paired?: Uint8Array,
  ) {
    super(left, program, execution);
    this.#table = table;
    this.#leftKey = program.leftKey;
    this.#paired = paired;
  }

  protected override beginBatch(leftRows: readonly Row[]): void {
    this.#firstEntries = this.#table.findAll(leftRows, this.#leftKey);
  }

  protected beginRow(position: number): void {
    this.#next = this.#firstEntries[position];
  }

  protected nextPair(left: Row): Row | undefined {
    const entry = (this.#last = this.#next);
    if (entry === noEntry) return undefined;
    this.#next = this.#table.after(entry);
    return this.#table.joined(left, entry);
  }

  protected override onMatch(): void {
    if (this.#paired) this.#paired[this.#last] = 1;
  }
}

/** A table's rows, each behind the values of `left`, without those that `skipped` marks. */
class EntriesOperator extends BufferedOperator {
  readonly #table: JoinTable;
  readonly #left: Row;
  readonly #execution: Execution;
  readonly #skipped: Uint8Array | undefined;
  #entry = 0;

  constructor(table: JoinTable, left: Row, execution: Execution, skipped?: Uint8Array) {
    super();
    this.#table = table;
    this.#left = left;
    this.#execution = execution;
    this.#skipped = skipped;
  }

  protected *produce(): Task<Row[] | undefined> {
    const count = Math.min(batchRows, this.#table.size - this.#entry);
    if (count === 0) return undefined;
    const rows: Row[] = [];
    for (const end = this.#entry + count; this.#entry < end; this.#entry++) {
      if (!this.#skipped?.[this.#entry]) rows.push(this.#table.joined(this.#left, this.#entry));
    }
    const pause = this.#execution.pauseAfter(count);
    if (pause) yield pause;
    return rows;
  }
}
