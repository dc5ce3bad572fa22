import type { Task } from '../../txn/task.ts';
import { alwaysTrue } from '../binder/expression-tools.ts';
import type { HashJoin, LoopJoin } from '../planner/plan.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import type { Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { noRows, type Opener, type Operator } from './operator.ts';

export interface JoinProgram {
  readonly plan: LoopJoin | HashJoin;
  readonly left: Opener;
  readonly right: Opener;
  readonly condition: Compiled | undefined;
  readonly missingRight: Row;
}

export function compileSides(plan: LoopJoin | HashJoin, compiler: Compiler): JoinProgram {
  const { left, right, condition } = plan;
  const layout = [...left.layout, ...right.layout];
  return {
    plan,
    left: compiler.plan(left),
    right: compiler.plan(right),
    condition: condition === alwaysTrue ? undefined : compiler.expression(condition, layout),
    missingRight: right.layout.map(() => null),
  };
}

export function joined(left: Row, right: Row): Row {
  const row = unfilledRow(left.length + right.length);
  for (let at = 0; at < left.length; at++) row[at] = left[at];
  for (let at = 0; at < right.length; at++) row[left.length + at] = right[at];
  return row;
}

/** Pairs each left row with its candidates from the right, in the left side's order. */
export abstract class JoinOperator implements Operator {
  protected readonly program: JoinProgram;
  protected readonly execution: Execution;
  readonly #left: Operator;
  #leftRows: readonly Row[] = noRows;
  #leftPosition = 0;
  #current: Row | undefined;
  #matched = false;
  #candidates: readonly Row[] = noRows;
  #position = 0;

  constructor(left: Operator, program: JoinProgram, execution: Execution) {
    this.program = program;
    this.execution = execution;
    this.#left = left;
  }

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
      }
    }
    return rows;
  }
}

export class LoopJoinOperator extends JoinOperator {
  #inner: Operator | undefined;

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
