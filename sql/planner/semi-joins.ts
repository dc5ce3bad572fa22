/** Answers EXISTS and NOT EXISTS for many rows with one hash join, instead of a search for each. */
import { conjuncts, isVolatile, referencedColumns } from '../binder/expression-tools.ts';
import type { ColumnId, Expression, Subquery } from '../binder/expression.ts';
import { definedColumns, freeColumns } from '../binder/relation-tools.ts';
import type { Relation, Scan, SystemScan } from '../binder/relation.ts';
import { constraintsOn, readsAny } from './comparisons.ts';
import { hashJoin } from './joins.ts';
import type { Plan, Request } from './plan.ts';
import type { Planner } from './planner.ts';
import { partition, widened } from './requests.ts';

/** Of starting a subquery, beyond what its plan costs. */
const subqueryRunCost = 8;
/** With no more rows than this, it hardly matters. */
const searchedRowsMax = 100;
/** A table that is kept for the next run cannot spill. */
const keptRowsMax = 1_000_000;

/** A condition that holds if `relation` has, or has no, row that meets `conditions`. */
interface Existence {
  readonly filter: Expression;
  readonly type: 'semi' | 'anti';
  readonly subquery: Subquery;
  readonly relation: Relation;
  readonly conditions: readonly Expression[];
}

/** `read` plans the scan with all the filters of a request. */
export function planSemiJoins(
  planner: Planner,
  scan: Scan | SystemScan,
  request: Request,
  read: (request: Request) => Plan,
): Plan {
  const own = definedColumns(scan);
  const tests = request.filters.flatMap((filter) => existenceIn(filter, own) ?? []);
  if (tests.length === 0 || request.limit !== undefined || !planner.mayTryAgain())
    return read(request);
  const taken = tests.map(({ filter }) => filter);
  const filters = request.filters.filter((filter) => !taken.includes(filter));
  const all = read({ ...widened(request, taken), filters });
  if (all.rows <= searchedRowsMax) return read(request);
  return tests.reduce((left, test) => {
    const join = joinFor(planner, left, test, own);
    const runCost = planner.projection(test.subquery, 1).cost + subqueryRunCost;
    return join.cost < left.cost + left.rows * runCost ? join : planner.filter(left, [test.filter]);
  }, all);
}

function existenceIn(filter: Expression, own: ReadonlySet<ColumnId>): Existence | undefined {
  const subquery = filter.kind === 'not' ? filter.args[0] : filter;
  if (subquery.kind !== 'subquery' || subquery.mode !== 'exists' || isVolatile(subquery))
    return undefined;
  let { relation } = subquery;
  while (relation.kind === 'extend') relation = relation.input;
  if (relation.kind !== 'filter') return undefined;
  const { input } = relation;
  const conditions = conjuncts(relation.condition);
  const hasKey = constraintsOn(conditions, definedColumns(input)).some(
    ({ operator, value }) => operator === '=' && readsAny(value, own),
  );
  if (!hasKey || freeColumns(input).some((id) => own.has(id))) return undefined;
  const type = subquery === filter ? 'semi' : 'anti';
  return { filter, type, subquery, relation: input, conditions };
}

function joinFor(planner: Planner, left: Plan, test: Existence, own: ReadonlySet<ColumnId>): Plan {
  const { relation, type } = test;
  const [between, filters] = partition(test.conditions, (one) => readsAny(one, own));
  const right = planner.plan(relation, { needed: referencedColumns(...between), filters });
  const columns = definedColumns(relation);
  const read = [...freeColumns(relation), ...referencedColumns(...filters)];
  const outerIds = read.filter((id) => !columns.has(id));
  const reuse = right.rows <= keptRowsMax ? outerIds : undefined;
  const join = hashJoin(planner, type, left, right, between, reuse);
  return { ...join, rows: Math.max(left.rows * planner.estimates.selectivity([test.filter]), 1) };
}
