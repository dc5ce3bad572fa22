import type { Task } from '../../txn/task.ts';
import { idsOf } from '../binder/relation-tools.ts';
import type { Recursion } from '../binder/relation.ts';
import type { Plan } from '../planner/plan.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { KeySet } from './key-map.ts';
import type { Opener, Operator } from './operator.ts';
import { hasher } from './row-keys.ts';

export function compileRecursion(plan: Recursion<Plan>, compiler: Compiler): Opener {
  const [initial, step] = [compiler.plan(plan.initial), compiler.plan(plan.step)];
  const keyOf = hasher(plan.columns, idsOf(plan.columns), 'alike');
  return (execution) => {
    const seen = new KeySet();
    const isNew = (row: Row): boolean => plan.all || seen.add(keyOf(row));
    return new RecursionOperator(initial(execution), step, plan.workId, isNew, execution);
  };
}

class RecursionOperator implements Operator {
  readonly #step: Opener;
  readonly #workId: number;
  readonly #isNew: (row: Row) => boolean;
  readonly #execution: Execution;
  #round: Operator;
  #work: Row[] = [];
  #found: Row[] = [];

  constructor(
    initial: Operator,
    step: Opener,
    workId: number,
    isNew: (row: Row) => boolean,
    execution: Execution,
  ) {
    this.#round = initial;
    this.#step = step;
    this.#workId = workId;
    this.#isNew = isNew;
    this.#execution = execution;
  }

  *next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    for (;;) {
      execution.outer[this.#workId] = this.#work;
      const rows = yield* this.#round.next(limit);
      const fresh = rows.filter(this.#isNew);
      this.#found.push(...fresh);
      execution.checkMemory(fresh.length);
      if (fresh.length > 0) return fresh;
      if (rows.length > 0) continue;
      if (this.#found.length === 0) return [];
      [this.#work, this.#found] = [this.#found, []];
      execution.outer[this.#workId] = this.#work;
      this.#round = this.#step(execution);
    }
  }
}
