/** Runs the steps of `planner/rechecks.ts` on a row that holds newer versions than it did. */
import type { Task } from '../../txn/task.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import type { Partner, Recheck } from '../planner/rechecks.ts';
import type { Row } from '../types/type.ts';
import { valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';

/** Whether `row` still belongs to the result. Brings what is computed in it up to date, in place. */
export type Rechecker = (row: Row, seen: Row, execution: Execution) => Task<boolean>;

export function compileRechecks(
  rechecks: readonly Recheck[],
  layout: readonly ColumnId[],
  compiler: Compiler,
): Rechecker {
  const steps = rechecks.map((step) => compileStep(step, layout, compiler));
  if (steps.length === 1) return steps[0];
  return function* (row, seen, execution) {
    for (const step of steps) if (!(yield* step(row, seen, execution))) return false;
    return true;
  };
}

function compileStep(step: Recheck, layout: readonly ColumnId[], compiler: Compiler): Rechecker {
  switch (step.kind) {
    case 'require': {
      if (step.partner) return compileWithPartner(step.condition, step.partner, layout, compiler);
      const condition = compiler.expression(step.condition, layout);
      return function* (row, _, execution) {
        return (yield* valueOf(condition, row, execution)) === true;
      };
    }
    case 'compute': {
      const index = layout.indexOf(step.id);
      const expression = compiler.expression(step.expression, layout);
      return function* (row, _, execution) {
        row[index] = yield* valueOf(expression, row, execution);
        return true;
      };
    }
    case 'optional': {
      const matches = compileRechecks(step.steps, layout, compiler);
      const presence = layout.indexOf(step.presence ?? -1);
      const indexes = step.columns.map((id) => layout.indexOf(id)).filter((index) => index >= 0);
      return function* (row, seen, execution) {
        if (row[presence] === null || (yield* matches(row, seen, execution))) return true;
        for (const index of indexes) row[index] = null;
        return true;
      };
    }
  }
}

function compileWithPartner(
  condition: Expression,
  { plan, outerIds }: Partner,
  layout: readonly ColumnId[],
  compiler: Compiler,
): Rechecker {
  const open = compiler.plan(plan);
  const matches = compiler.expression(condition, [...layout, ...plan.layout]);
  const fromRow = outerIds.filter((id) => layout.includes(id));
  return function* (row, seen, execution) {
    for (const id of fromRow) execution.outer[id] = seen[layout.indexOf(id)];
    const [partner] = yield* open(execution).next(1);
    if (!partner) return false;
    return (yield* valueOf(matches, [...row, ...partner], execution)) === true;
  };
}
