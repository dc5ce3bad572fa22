import type { Task } from '../../txn/task.ts';
import type { Expand } from '../binder/relation.ts';
import type { Plan } from '../planner/plan.ts';
import type { Row } from '../types/type.ts';
import { valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener, Operator } from './operator.ts';

interface CompiledCall {
  readonly width: number;
  start(row: Row, execution: Execution): Task<Iterator<Row>>;
}

export function compileExpand(plan: Expand<Plan>, compiler: Compiler): Opener {
  const input = compiler.plan(plan.input);
  const calls = plan.calls.map(({ callee, args, ids }): CompiledCall => {
    const values = compiler.row(args, plan.input.layout);
    const call = callee.routine.implement(callee);
    return {
      width: ids.length,
      *start(row, execution) {
        const given = yield* valueOf(values, row, execution);
        const { strict, pausing } = callee.routine;
        if (strict && given.includes(null)) return [].values();
        const rows = pausing ? yield* pausing(execution, ...given) : call(execution, ...given);
        return rows[Symbol.iterator]();
      },
    };
  });
  const numbered = plan.ordinalityId !== undefined;
  return (execution) => new ExpandOperator(input(execution), calls, numbered, execution);
}

class ExpandOperator implements Operator {
  readonly #input: Operator;
  readonly #calls: readonly CompiledCall[];
  readonly #numbered: boolean;
  readonly #execution: Execution;
  #current: Row | undefined;
  #iterators: Iterator<Row>[] = [];
  #ordinal = 0;

  constructor(
    input: Operator,
    calls: readonly CompiledCall[],
    numbered: boolean,
    execution: Execution,
  ) {
    this.#input = input;
    this.#calls = calls;
    this.#numbered = numbered;
    this.#execution = execution;
  }

  *next(limit: number): Task<Row[]> {
    const rows: Row[] = [];
    while (rows.length < limit) {
      const row = this.#current && this.#step(this.#current);
      if (row) rows.push(row);
      else if (!(yield* this.#startNextRow())) break;
    }
    const pause = this.#execution.pauseAfter(rows.length);
    if (pause) yield pause;
    return rows;
  }

  *#startNextRow(): Task<boolean> {
    const [row] = yield* this.#input.next(1);
    this.#current = row;
    if (!row) return false;
    this.#iterators = [];
    this.#ordinal = 0;
    for (const call of this.#calls) this.#iterators.push(yield* call.start(row, this.#execution));
    return true;
  }

  /** Calls that have ended give NULLs until all have. */
  #step(current: Row): Row | undefined {
    const row = current.slice();
    let live = false;
    for (let at = 0; at < this.#calls.length; at++) {
      const step = this.#iterators[at].next();
      live ||= !step.done;
      for (let column = 0; column < this.#calls[at].width; column++) {
        row.push(step.done ? null : step.value[column]);
      }
    }
    if (this.#numbered) row.push(++this.#ordinal);
    return live ? row : undefined;
  }
}
