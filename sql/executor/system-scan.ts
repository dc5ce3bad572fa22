import type { Task } from '../../txn/task.ts';
import type { SystemLookup, SystemRead } from '../planner/plan.ts';
import type { SqlArray } from '../types/array-value.ts';
import type { Row, Value } from '../types/type.ts';
import { type Compiled, valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener, Operator } from './operator.ts';

export function compileSystemScan(plan: SystemRead, compiler: Compiler): Opener {
  const key = plan.lookup && compiler.expression(plan.lookup.value, []);
  return (execution) => new SystemScanOperator(plan, key, execution);
}

/** The values that a row's key must be among. Undefined if any might do. */
function wantedKeys({ kind }: SystemLookup, value: Value): readonly Value[] | undefined {
  if (value === null) return [];
  if (kind === 'value') return [value];
  if (kind === 'array') return (value as SqlArray).elements;
  const whole = /^\^(?:(\w+)|\((\w+)\))\$$/.exec(value as string);
  return whole ? [whole[1] ?? whole[2]] : undefined;
}

class SystemScanOperator implements Operator {
  readonly #plan: SystemRead;
  readonly #key: Compiled | undefined;
  readonly #execution: Execution;
  #rows: readonly Row[] | undefined;
  #taken = 0;

  constructor(plan: SystemRead, key: Compiled | undefined, execution: Execution) {
    this.#plan = plan;
    this.#key = key;
    this.#execution = execution;
  }

  *next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    const { view, relationId, positions } = this.#plan;
    const all = (this.#rows ??= this.#find(
      this.#key && (yield* valueOf(this.#key, [], execution)),
    ));
    const rows: Row[] = [];
    while (rows.length < limit && this.#taken < all.length) {
      const listed = all[this.#taken++];
      const row = view.complete ? yield* view.complete(listed, execution) : listed;
      rows.push(positions.map((at) => (at < row.length ? row[at] : relationId)));
    }
    const pause = execution.pauseAfter(rows.length);
    if (pause) yield pause;
    return rows;
  }

  #find(key: Value = null): readonly Row[] {
    const { view, lookup } = this.#plan;
    const wanted = lookup && wantedKeys(lookup, key);
    if (wanted && view.rowsWith) return view.rowsWith(this.#execution, lookup.position, wanted);
    return [...view.rows(this.#execution)];
  }
}
