/** DISTINCT, the set operations and recursion: operators that tell rows apart by their values. */
import type { Task } from '../../txn/task.ts';
import { idsOf } from '../binder/relation-tools.ts';
import type { Recursion, SetOperation } from '../binder/relation.ts';
import type { Plan } from '../planner/plan.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { consume, type Opener, type Operator } from './operator.ts';
import { hasher, type Hasher, type HashKey } from './row-keys.ts';

/** Passes on the rows that a stateful test admits. */
class SieveOperator implements Operator {
  readonly #input: Operator;
  readonly #execution: Execution;
  readonly #makeTest: () => Task<(row: Row) => boolean>;
  #test: ((row: Row) => boolean) | undefined;

  constructor(input: Operator, execution: Execution, makeTest: () => Task<(row: Row) => boolean>) {
    this.#input = input;
    this.#execution = execution;
    this.#makeTest = makeTest;
  }

  *next(limit: number): Task<Row[]> {
    this.#test ??= yield* this.#makeTest();
    for (;;) {
      const rows = yield* this.#input.next(limit);
      const kept = rows.filter(this.#test);
      this.#execution.checkMemory(kept.length);
      if (kept.length > 0 || rows.length === 0) return kept;
    }
  }
}

function isFirstOfItsKind(keyOf: Hasher): (row: Row) => boolean {
  const seen = new Set<HashKey>();
  return (row) => seen.size < seen.add(keyOf(row)).size;
}

// oxlint-disable-next-line require-yield -- a task that never has to wait
function* ready<T>(value: T): Task<T> {
  return value;
}

export function distinctRows(input: Operator, keyOf: Hasher, execution: Execution): Operator {
  return new SieveOperator(input, execution, () => ready(isFirstOfItsKind(keyOf)));
}

class AppendOperator implements Operator {
  readonly #inputs: Operator[];

  constructor(inputs: Operator[]) {
    this.#inputs = inputs;
  }

  *next(limit: number): Task<Row[]> {
    for (; this.#inputs.length > 0; this.#inputs.shift()) {
      const rows = yield* this.#inputs[0].next(limit);
      if (rows.length > 0) return rows;
    }
    return [];
  }
}

export function compileSetOperation(plan: SetOperation<Plan>, compiler: Compiler): Opener {
  const { operation, all, columns } = plan;
  const [left, right] = [compiler.plan(plan.left), compiler.plan(plan.right)];
  const keyOf = hasher(columns, idsOf(columns), 'alike');
  const deduplicated = (input: Operator, execution: Execution): Operator =>
    all ? input : distinctRows(input, keyOf, execution);
  if (operation === 'union') {
    return (run) => deduplicated(new AppendOperator([left(run), right(run)]), run);
  }
  function* partnerTest(execution: Execution): Task<(row: Row) => boolean> {
    const counts = new Map<HashKey, number>();
    yield* consume(right(execution), execution, (rows) => {
      for (const key of rows.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
    });
    // Each right row pairs off with one left row.
    return (row) => {
      const key = keyOf(row);
      const count = counts.get(key) ?? 0;
      if (count > 0) counts.set(key, count - 1);
      return count > 0 === (operation === 'intersect');
    };
  }
  return (run) => new SieveOperator(deduplicated(left(run), run), run, () => partnerTest(run));
}

export function compileRecursion(plan: Recursion<Plan>, compiler: Compiler): Opener {
  const [initial, step] = [compiler.plan(plan.initial), compiler.plan(plan.step)];
  const keyOf = hasher(plan.columns, idsOf(plan.columns), 'alike');
  return (execution) => {
    const isNew = plan.all ? (): boolean => true : isFirstOfItsKind(keyOf);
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
