import { andThen, finished } from '../../txn/eager.ts';
import type { Task, Wait } from '../../txn/task.ts';
import { alwaysTrue } from '../binder/expression-tools.ts';
import type { HashJoin, LoopJoin } from '../planner/plan.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import type { Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { noRows, type Opener, type Operator } from './operator.ts';
import { RowPace } from './row-pace.ts';

export interface JoinProgram {
  readonly plan: LoopJoin | HashJoin;
  /** The plan's. Plans have too many shapes for V8 to read it there quickly. */
  readonly type: HashJoin['type'];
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
    type: plan.type,
    left: compiler.plan(left),
    right: compiler.plan(right),
    condition: condition === alwaysTrue ? undefined : compiler.expression(condition, layout),
    missingRight: right.layout.map(() => null),
  };
}

function joined(left: Row, right: Row): Row {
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
  readonly #pace = new RowPace();
  #leftRows: readonly Row[] = noRows;
  #leftPosition = 0;
  #current: Row | undefined;
  #matched = false;

  constructor(left: Operator, program: JoinProgram, execution: Execution) {
    this.program = program;
    this.execution = execution;
    this.#left = left;
  }

  protected beginBatch?(leftRows: readonly Row[]): void;
  /** Turns to the left row at this place in the batch. */
  protected abstract beginRow(position: number): void;
  /** The left row joined to its next candidate, if one is at hand. */
  protected abstract nextPair(left: Row): Row | undefined;
  /** Gets more candidates, and tells whether there were any. */
  protected fetchCandidates?(left: Row, limit: number): Task<boolean>;
  /** The last pair has met the condition. */
  protected onMatch?(): void;

  get ended(): boolean {
    const isUsedUp = !this.#current && this.#leftPosition === this.#leftRows.length;
    return isUsedUp && this.#left.ended === true;
  }

  *next(limit: number): Task<Row[]> {
    const { execution } = this;
    const { condition } = this.program;
    const rows: Row[] = [];
    while (rows.length < limit) {
      if (!this.#current && this.#leftPosition === this.#leftRows.length) {
        if (rows.length > 0 || this.#left.ended) break;
        this.#leftRows = yield* this.#left.next(limit);
        this.#leftPosition = 0;
        if (this.#leftRows.length === 0) break;
        this.beginBatch?.(this.#leftRows);
      }
      const need = this.#pairUp(rows, limit);
      const left = this.#current as Row;
      if (need === 'candidates') {
        if (!(yield* this.fetchCandidates?.(left, limit - rows.length) ?? finished(false)))
          this.#endRow(rows, left);
      } else if (Array.isArray(need) && condition?.suspends) {
        if ((yield* condition.evaluate(need, execution)) === true) this.#match(rows, left, need);
      }
      const pause = typeof need === 'function' ? need : this.#pace.pause(execution);
      if (pause) yield pause;
    }
    return rows;
  }

  /** Goes on until it needs candidates, a test of a pair that may wait, a pause, or left rows. */
  #pairUp(rows: Row[], limit: number): 'candidates' | Row | Wait | undefined {
    const { condition } = this.program;
    while (rows.length < limit) {
      const left = this.#current ?? this.#nextLeft();
      if (!left) break;
      const row = this.nextPair(left);
      if (!row) {
        if (this.fetchCandidates) return 'candidates';
        this.#endRow(rows, left);
      } else if (condition?.suspends) return row;
      else if (!condition || condition.evaluate(row, this.execution) === true) {
        this.#match(rows, left, row);
      }
      const pause = this.#pace.pause(this.execution);
      if (pause) return pause;
    }
    return undefined;
  }

  #match(rows: Row[], left: Row, pair: Row): void {
    const { type } = this.program;
    this.#matched = true;
    this.onMatch?.();
    if (type === 'semi') rows[rows.length] = left;
    else if (type !== 'anti') rows[rows.length] = pair;
    if (type === 'semi' || type === 'anti') this.#current = undefined;
  }

  #endRow(rows: Row[], left: Row): void {
    this.#current = undefined;
    if (this.#matched) return;
    const { type, missingRight } = this.program;
    if (type === 'anti') rows.push(left);
    else if (type === 'left' || type === 'full') rows.push(joined(left, missingRight));
  }

  #nextLeft(): Row | undefined {
    if (this.#leftPosition === this.#leftRows.length) return undefined;
    this.#matched = false;
    this.beginRow(this.#leftPosition);
    return (this.#current = this.#leftRows[this.#leftPosition++]);
  }
}

export class LoopJoinOperator extends JoinOperator {
  #inner: Operator | undefined;
  #candidates: readonly Row[] = noRows;
  #position = 0;

  protected beginRow(): void {
    this.#inner = undefined;
  }

  protected nextPair(left: Row): Row | undefined {
    if (this.#position === this.#candidates.length) return undefined;
    return joined(left, this.#candidates[this.#position++]);
  }

  protected override fetchCandidates(left: Row, limit: number): Task<boolean> {
    if (this.#inner?.ended) return finished(false);
    // Set each time: a subquery above may have used the same slots for another row.
    const { layout } = this.program.plan.left;
    for (let at = 0; at < layout.length; at++) this.execution.outer[layout[at]] = left[at];
    this.#inner ??= this.program.right(this.execution);
    return andThen(this.#inner.next(limit), (rows) => {
      this.#candidates = rows;
      this.#position = 0;
      return rows.length > 0;
    });
  }
}
