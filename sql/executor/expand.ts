import type { Task } from '../../txn/task.ts';
import type { Expand } from '../binder/relation.ts';
import type { Implementation, Resolved, SetRoutine } from '../functions/routine.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { Plan } from '../planner/plan.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import { valueOf, type Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { batchRows, type Opener, type Operator } from './operator.ts';
import { RowPace } from './row-pace.ts';

interface Program {
  readonly calls: readonly { readonly width: number; readonly rows: Compiled<Iterable<Row>> }[];
  readonly numbered: boolean;
  readonly width: number;
}

export function compileExpand(plan: Expand<Plan>, compiler: Compiler): Opener {
  const input = compiler.plan(plan.input);
  const calls = plan.calls.map(({ callee, args, ids }) => ({
    width: ids.length,
    rows: compileCall(compiler.noteCall(callee), compiler.row(args, plan.input.layout)),
  }));
  const numbered = plan.ordinalityId !== undefined;
  const added = calls.reduce((sum, { width }) => sum + width, Number(numbered));
  const program = { calls, numbered, width: plan.input.layout.length + added };
  return (execution) => new ExpandOperator(input(execution), program, execution);
}

function compileCall(callee: Resolved<SetRoutine>, args: Compiled<Row>): Compiled<Iterable<Row>> {
  const { strict, pausing } = callee.routine;
  const call = callee.routine.implement?.(callee) as Implementation<Iterable<Row>>;
  const waiting = callee.routine.waiting?.(callee) ?? pausing;
  const isEmpty = (given: Row): boolean => strict && given.includes(null);
  if (!args.suspends && !waiting) {
    const evaluate = (row: Row, execution: Execution): Iterable<Row> => {
      const given = args.evaluate(row, execution);
      return isEmpty(given) ? [] : call(execution, ...given);
    };
    return { suspends: false, evaluate };
  }
  return {
    suspends: true,
    *evaluate(row, execution) {
      const given = yield* valueOf(args, row, execution);
      if (isEmpty(given)) return [];
      return waiting ? yield* waiting(execution, ...given) : call(execution, ...given);
    },
  };
}

class ExpandOperator implements Operator {
  readonly #input: Operator;
  readonly #program: Program;
  readonly #execution: Execution;
  readonly #pace = new RowPace();
  readonly #iterators: Iterator<Row>[] = [];
  #unread: Row[] = [];
  #position = 0;
  #current: Row | undefined;
  #ordinal = 0;

  constructor(input: Operator, program: Program, execution: Execution) {
    this.#input = input;
    this.#program = program;
    this.#execution = execution;
  }

  *next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    const { calls } = this.#program;
    const rows: Row[] = [];
    for (const full = batchLimit(); rows.length < limit;) {
      const pause = this.#pace.pause(execution);
      if (pause) yield pause;
      const made = this.#current && this.#step(this.#current);
      if (made) {
        rows.push(made);
        if (isBatchFull(full)) break;
        continue;
      }
      if (this.#position === this.#unread.length) {
        // Under a small LIMIT, one row of input may be all that is needed.
        this.#unread = yield* this.#input.next(limit < batchRows ? 1 : limit);
        this.#position = 0;
      }
      this.#current = this.#unread.at(this.#position);
      if (!this.#current) break;
      this.#position++;
      this.#ordinal = 0;
      for (let at = 0; at < calls.length; at++) {
        const call = calls[at].rows;
        const set = call.suspends
          ? yield* call.evaluate(this.#current, execution)
          : call.evaluate(this.#current, execution);
        this.#iterators[at] = set[Symbol.iterator]();
      }
    }
    return rows;
  }

  /** Calls that have ended give NULLs until all have. */
  #step(current: Row): Row | undefined {
    const { calls, numbered, width } = this.#program;
    const row = unfilledRow(width);
    let filled = 0;
    for (; filled < current.length; filled++) row[filled] = current[filled];
    let live = false;
    for (let at = 0; at < calls.length; at++) {
      const step = this.#iterators[at].next();
      live ||= !step.done;
      for (let column = 0; column < calls[at].width; column++) {
        row[filled++] = step.done ? null : step.value[column];
      }
    }
    if (numbered) row[filled] = ++this.#ordinal;
    return live ? row : undefined;
  }
}
