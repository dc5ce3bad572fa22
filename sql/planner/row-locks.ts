/** Plans the relations that lock the stored rows which they read. */
import {
  hasSubquery,
  isVolatile,
  referencedColumns,
  withoutRelabeling,
} from '../binder/expression-tools.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import { actionInputs, definedColumns, scanIds } from '../binder/relation-tools.ts';
import type { Lock, Modify, Scan } from '../binder/relation.ts';
import { lockOnNullableSide } from '../binder/row-locking.ts';
import type { Plan, Properties, Request } from './plan.ts';
import type { Planner } from './planner.ts';
import { planRechecks } from './rechecks.ts';
import { widened } from './requests.ts';

export function planLock(
  planner: Planner,
  lock: Lock,
  request: Request,
  behindBarrier = false,
): Plan {
  const scans = lock.targets.map(({ scan }) => scan);
  const keyIds = scans.map(({ keyId }) => keyId);
  const needed = new Set(widened(request, request.filters, keyIds).needed);
  const rechecks = planRechecks(planner, lock.input, scans, needed);
  // An outer query's conditions spare the rows that they drop, and then judge the newest versions.
  const own = definedColumns(lock);
  const filters = request.filters.filter(
    (filter) =>
      (!behindBarrier || isLeakproof(filter, scans)) &&
      !isVolatile(filter) &&
      !hasSubquery(filter) &&
      [...referencedColumns(filter)].every((id) => own.has(id)),
  );
  const input = planner.plan(lock.input, { needed, filters, limit: request.limit });
  const missing = lock.targets.find(({ scan }) => mayBeMissing(input, scan.keyId));
  if (missing) throw lockOnNullableSide(missing.syntax);
  return planner.filter({ ...lock, input, rechecks, ...passedOn(input) }, request.filters);
}

export function planModify(planner: Planner, modify: Modify, request: Request): Plan {
  const { target } = modify;
  const needed = new Set(widened(request, actionInputs(modify), scanIds(target)).needed);
  const rechecks = planRechecks(planner, modify.input, [target], needed);
  const input = planner.plan(modify.input, { needed, filters: [] });
  return { ...modify, input, rechecks, ...passedOn(input) };
}

/** Comparing stored values cannot fail, and so shows nothing of the rows that a view hides. */
function isLeakproof(filter: Expression, scans: readonly Scan[]): boolean {
  const stored = scans.flatMap(scanIds);
  return (
    filter.kind === 'call' &&
    filter.callee.routine.kind === 'scalar' &&
    filter.callee.routine.comparison !== undefined &&
    filter.args
      .map(withoutRelabeling)
      .every((side) =>
        side.kind === 'column'
          ? stored.includes(side.id)
          : side.kind === 'constant' || side.kind === 'parameter',
      )
  );
}

function passedOn({ layout, rows, cost }: Plan): Properties {
  return { layout, rows, cost: cost + rows / 2 };
}

/** Only the plan tells, since a condition can make an inner join of an outer one. */
function mayBeMissing(plan: Plan, id: ColumnId): boolean {
  if (!plan.layout.includes(id)) return false;
  if (plan.kind !== 'loopJoin' && plan.kind !== 'hashJoin') {
    return 'input' in plan && mayBeMissing(plan.input, id);
  }
  if (plan.type === 'full' || (plan.type === 'left' && plan.right.layout.includes(id))) return true;
  return mayBeMissing(plan.left, id) || mayBeMissing(plan.right, id);
}
