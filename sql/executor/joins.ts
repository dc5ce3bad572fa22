import type { Task } from '../../txn/task.ts';
import { alwaysTrue } from '../binder/expression-tools.ts';
import type { HashJoin, LoopJoin } from '../planner/plan.ts';
import type { Row } from '../types/type.ts';
import type { Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { consume, type Opener, type Operator } from './operator.ts';
import { hasher, type Hasher, type HashKey } from './row-keys.ts';

interface Program {
  readonly plan: LoopJoin | HashJoin;
  readonly left: Opener;
  readonly right: Opener;
  readonly condition: Compiled | undefined;
  readonly missingRight: Row;
}

const noRows: readonly Row[] = [];

export function compileJoin(plan: LoopJoin | HashJoin, compiler: Compiler): Opener {
  const { left, right, condition } = plan;
  const program: Program = {
    plan,
    left: compiler.plan(left),
    right: compiler.plan(right),
    condition:
      condition === alwaysTrue
        ? undefined
        : compiler.expression(condition, [...left.layout, ...right.layout]),
    missingRight: right.layout.map(() => null),
  };
  if (plan.kind === 'loopJoin') return (execution) => new LoopJoinOperator(program, execution);
  const leftKey = hasher(plan.leftKeys, left.layout, 'distinct');
  const rightKey = hasher(plan.rightKeys, right.layout, 'distinct');
  return (execution) => new HashJoinOperator(program, execution, plan, leftKey, rightKey);
}

function joined(left: Row, right: Row): Row {
  // oxlint-disable-next-line no-new-array -- the exact size saves growing it
  const row: Row = new Array(left.length + right.length);
  for (let at = 0; at < left.length; at++) row[at] = left[at];
  for (let at = 0; at < right.length; at++) row[left.length + at] = right[at];
  return row;
}

/** Pairs each left row with its candidates from the right, in the left side's order. */
abstract class JoinOperator implements Operator {
  protected readonly program: Program;
  protected readonly execution: Execution;
  readonly #left: Operator;
  #leftRows: readonly Row[] = noRows;
  #leftPosition = 0;
  #current: Row | undefined;
  #matched = false;
  #candidates: readonly Row[] = noRows;
  #position = 0;

  constructor(program: Program, execution: Execution) {
    this.program = program;
    this.execution = execution;
    this.#left = program.left(execution);
  }

  /** Runs before the first left row is paired. */
  protected abstract prepare(): Task<void> | undefined;
  protected abstract firstCandidates(left: Row): readonly Row[];
  /** Undefined, or no rows, when the left row has no more. */
  protected abstract moreCandidates(left: Row, limit: number): Task<readonly Row[]> | undefined;
  protected onMatch?(right: Row): void;

  *next(limit: number): Task<Row[]> {
    const { execution } = this;
    const { condition, missingRight, plan } = this.program;
    const rows: Row[] = [];
    while (rows.length < limit) {
      const left = this.#current;
      const pause = execution.pauseAfter(0);
      if (pause) yield pause;
      if (left && this.#position < this.#candidates.length) {
        const right = this.#candidates[this.#position++];
        const row = joined(left, right);
        const holds =
          !condition ||
          (condition.suspends
            ? yield* condition.evaluate(row, execution)
            : condition.evaluate(row, execution));
        if (holds !== true) continue;
        this.#matched = true;
        this.onMatch?.(right);
        rows.push(row);
      } else if (left) {
        const more = this.moreCandidates(left, limit - rows.length);
        this.#candidates = more ? yield* more : noRows;
        this.#position = 0;
        if (this.#candidates.length > 0) continue;
        if (!this.#matched && plan.type !== 'inner') rows.push(joined(left, missingRight));
        this.#current = undefined;
      } else if (this.#leftPosition < this.#leftRows.length) {
        this.#current = this.#leftRows[this.#leftPosition++];
        this.#candidates = this.firstCandidates(this.#current);
        this.#position = 0;
        this.#matched = false;
      } else {
        if (rows.length > 0) break;
        this.#leftRows = yield* this.#left.next(limit);
        this.#leftPosition = 0;
        if (this.#leftRows.length === 0) break;
        const preparation = this.prepare();
        if (preparation) yield* preparation;
      }
    }
    return rows;
  }
}

class LoopJoinOperator extends JoinOperator {
  #inner: Operator | undefined;

  protected prepare(): undefined {}

  protected firstCandidates(): readonly Row[] {
    this.#inner = undefined;
    return noRows;
  }

  protected moreCandidates(left: Row, limit: number): Task<Row[]> {
    // Set each time: a subquery above may have used the same slots for another row.
    const { layout } = this.program.plan.left;
    for (let at = 0; at < layout.length; at++) this.execution.outer[layout[at]] = left[at];
    this.#inner ??= this.program.right(this.execution);
    return this.#inner.next(limit);
  }
}

class HashJoinOperator extends JoinOperator {
  readonly #plan: HashJoin;
  readonly #leftKey: Hasher;
  readonly #rightKey: Hasher;
  #table: Map<HashKey, Row[]> | undefined;
  /** For a full join, the right rows that found a partner, and then those that did not. */
  readonly #paired = new Set<Row>();
  #leftovers: Row[] | undefined;

  constructor(
    program: Program,
    execution: Execution,
    plan: HashJoin,
    leftKey: Hasher,
    rightKey: Hasher,
  ) {
    super(program, execution);
    this.#plan = plan;
    this.#leftKey = leftKey;
    this.#rightKey = rightKey;
  }

  protected prepare(): Task<void> | undefined {
    return this.#table ? undefined : this.#build();
  }

  protected firstCandidates(left: Row): readonly Row[] {
    const key = this.#leftKey(left);
    return (key === null ? undefined : this.#table?.get(key)) ?? noRows;
  }

  protected moreCandidates(): undefined {}

  protected override onMatch(right: Row): void {
    if (this.#plan.type === 'full') this.#paired.add(right);
  }

  override *next(limit: number): Task<Row[]> {
    const rows = yield* super.next(limit);
    if (rows.length > 0 || this.#plan.type !== 'full') return rows;
    if (!this.#table) yield* this.#build();
    const all = (): Row[] => [...(this.#table?.values() ?? [])].flat();
    this.#leftovers ??= all()
      .filter((row) => !this.#paired.has(row))
      .toReversed();
    const missingLeft = this.#plan.left.layout.map(() => null);
    return this.#leftovers
      .splice(-limit)
      .toReversed()
      .map((right) => joined(missingLeft, right));
  }

  *#build(): Task<void> {
    const { execution } = this;
    const reuse = execution.outer.length > 0 ? this.#plan.reuse : undefined;
    this.#table = reuse && execution.recall(this.#plan, reuse);
    if (this.#table) return;
    const table = new Map<HashKey, Row[]>();
    yield* consume(this.program.right(execution), execution, (rows) => {
      for (const row of rows) {
        const key = this.#rightKey(row);
        const bucket = table.get(key);
        if (bucket) bucket.push(row);
        else table.set(key, [row]);
      }
    });
    this.#table = reuse ? execution.remember(this.#plan, reuse, table) : table;
  }
}
