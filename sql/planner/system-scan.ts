/** Chooses how to read a system relation: whole, or by one of its keys. */
import { referencedColumns, withoutRelabeling } from '../binder/expression-tools.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import type { SystemScan } from '../binder/relation.ts';
import { constraintsOn, readsAny } from './comparisons.ts';
import type { Plan, Request, SystemLookup } from './plan.ts';
import type { Planner } from './planner.ts';

interface Choice extends SystemLookup {
  readonly condition: Expression;
}

export function planSystemScan(planner: Planner, scan: SystemScan, request: Request): Plan {
  const { view, ids, relationId } = scan;
  const { filters, needed } = request;
  const { estimates } = planner;
  const allRows = estimates.systemRows(scan);
  const rowsOf = ({ kind, position, condition }: Choice): number =>
    kind === 'pattern'
      ? (view.keys?.get(position) ?? allRows)
      : allRows * estimates.selectivity([condition]);
  const [lookup] = lookupsFor(scan, filters)
    .filter(({ position }) => view.keys?.has(position))
    .toSorted((one, other) => rowsOf(one) - rowsOf(other));

  const residual = filters.filter((one) => one !== lookup?.condition || lookup.kind === 'pattern');
  const read = referencedColumns(...residual);
  const layout = ids.filter((id) => needed.has(id) || read.has(id));
  const positions = layout.map((id) => ids.indexOf(id));
  const rows = Math.max(lookup ? rowsOf(lookup) : allRows, 1);
  return planner.filter(
    { kind: 'systemScan', view, relationId, lookup, positions, layout, rows, cost: rows },
    residual,
  );
}

function lookupsFor({ ids }: SystemScan, filters: readonly Expression[]): Choice[] {
  const own = new Set(ids);
  const positionOf = (subject: Expression): number =>
    subject.kind === 'column' ? ids.indexOf(subject.id) : -1;
  const compared = constraintsOn(filters, own).flatMap(
    ({ condition, subject, operator, value }): Choice[] => {
      if (operator !== '=' && operator !== 'in') return [];
      const kind = operator === '=' ? 'value' : 'array';
      return [{ kind, position: positionOf(subject), value, condition }];
    },
  );
  const matched = filters.flatMap((condition): Choice[] => {
    const [subject, value] = regexMatch(condition, own);
    return value ? [{ kind: 'pattern', position: positionOf(subject), value, condition }] : [];
  });
  return [...compared, ...matched];
}

/** The sides of `subject ~ pattern`, or none for another condition. */
function regexMatch(condition: Expression, own: ReadonlySet<ColumnId>): Expression[] {
  if (condition.kind !== 'call' || condition.callee.routine.name !== '~') return [];
  const [subject, pattern] = condition.args.map(withoutRelabeling);
  const isFixed = pattern?.kind === 'constant' || pattern?.kind === 'parameter';
  return isFixed && readsAny(subject, own) ? [subject, pattern] : [];
}
