/** Chooses how to read one table: whole, or through part of an index. */
import {
  argumentsOf,
  conjuncts,
  isVolatile,
  referencedColumns,
  withoutRelabeling,
} from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import { overScan, scanIds } from '../binder/relation-tools.ts';
import type { Scan, SortKey } from '../binder/relation.ts';
import { type IndexDescriptor, isInverted, type TableDescriptor } from '../catalog/descriptors.ts';
import { constraintsOn, type Constraint } from './comparisons.ts';
import { fixedStart } from './like-bounds.ts';
import type { KeyBound, KeyMatch, KeyRange, Plan, Request } from './plan.ts';
import type { Planner } from './planner.ts';

const seekCost = 4;
const secondaryRowCost = 4;
const sortRowCost = 2;
const testStepCost = 0.05;

interface Path {
  readonly index: IndexDescriptor | undefined;
  readonly ranges: readonly KeyRange[];
  /** The conditions that the ranges answer exactly. */
  readonly answered: readonly Expression[];
  /** How many rows the ranges hold. */
  readonly rows: number;
  readonly seeks: number;
}

const wholeRange: KeyRange = { matches: [], bounds: [] };

/** `table` is the scan's table without the storage that is newer than the snapshot. */
export function planScan(
  planner: Planner,
  scan: Scan,
  table: TableDescriptor,
  request: Request,
): Plan {
  const { filters, order, limit } = request;
  const tableRows = planner.estimates.tableRows(scan);
  const resultRows = Math.max(tableRows * planner.estimates.selectivity(filters), 1);
  const usable = [table.primaryKey ?? [], table.indexes]
    .flat()
    .filter((index) => !isInverted(index) && isUsable(planner, scan, index, filters));
  const paths: Path[] = [
    { index: table.primaryKey, ranges: [wholeRange], answered: [], rows: tableRows, seeks: 1 },
    ...usable.flatMap((index) => indexPaths(planner, scan, index, filters, tableRows)),
  ];
  const rated = paths.map((path) => {
    const direction = order && directionFor(planner, scan, path, order);
    const stopsEarly = limit !== undefined && (!order || direction);
    const read = path.rows * (stopsEarly ? Math.min(limit / resultRows, 1) : 1);
    const tested = filters.filter((filter) => !path.answered.includes(filter));
    const testCost = tested.reduce((sum, filter) => sum + stepsOf(filter), 0) * testStepCost;
    const rowCost = path.index === table.primaryKey ? 1 : secondaryRowCost;
    const cost = path.seeks * seekCost + read * (rowCost + testCost);
    const sortCost = order && !direction ? Math.min(resultRows, path.rows) * sortRowCost : 0;
    return { ...path, direction, cost, total: cost + sortCost };
  });
  const best = rated.reduce((one, other) => (other.total < one.total ? other : one));

  const residual = filters.filter((filter) => !best.answered.includes(filter));
  const read = referencedColumns(...residual);
  const positions = [...scan.columns.keys()].filter((position) => {
    const { id } = scan.columns[position];
    return request.needed.has(id) || read.has(id);
  });
  const withKey = request.needed.has(scan.keyId);
  const ids = positions.map((position) => scan.columns[position].id);
  const { index, ranges, rows, cost, direction } = best;
  const plan: Plan = {
    kind: 'tableScan',
    table,
    index,
    ranges,
    positions,
    withKey,
    rows,
    cost,
    reverse: direction === 'backward',
    ordered: direction !== undefined,
    layout: withKey ? [...ids, scan.keyId] : ids,
  };
  return { ...planner.filter(plan, residual), rows: Math.min(resultRows, rows) };
}

/** Whether the index has every row that the filters let through. */
export function isUsable(
  planner: Planner,
  scan: Scan,
  { predicate, building }: IndexDescriptor,
  filters: readonly Expression[],
): boolean {
  const required = predicate ? conjuncts(overScan(predicate, scan)) : [];
  return !building && required.every((one) => filters.some((filter) => planner.same(one, filter)));
}

function stepsOf(condition: Expression): number {
  return condition.kind === 'or' ? condition.args.length : 1;
}

function indexPaths(
  planner: Planner,
  scan: Scan,
  index: IndexDescriptor,
  filters: readonly Expression[],
  tableRows: number,
): Path[] {
  const { estimates } = planner;
  const covered = index.predicate ? estimates.selectivity([overScan(index.predicate, scan)]) : 1;
  const pathFor = (conditions: readonly Expression[]): Path => {
    const { range, used } = matchRange(planner, scan, index, conditions);
    const answered = used.flatMap(({ exact, condition }) => (exact ? [condition] : []));
    const narrowing = [...new Set(used.map(({ condition }) => condition))];
    const lists = range.matches.flatMap((match) => (match.kind === 'array' ? [match.value] : []));
    const seeks = lists.reduce((count, list) => count * estimates.listLength(list), 1);
    const pinpoint =
      index.unique &&
      range.matches.length === index.keys.length &&
      range.matches.every((match) => match.kind !== 'null');
    const rows = pinpoint ? seeks : tableRows * covered * estimates.selectivity(narrowing);
    return { index, ranges: [range], answered, rows: Math.max(rows, 1), seeks };
  };
  // An OR whose every arm narrows this index reads the union of the arms' ranges.
  const unions = filters.flatMap((filter): Path[] => {
    if (filter.kind !== 'or') return [];
    const others = filters.filter((other) => other !== filter && !isVolatile(other));
    const arms = filter.args.map((arm) => pathFor([...conjuncts(arm), ...others]));
    if (arms.some(({ ranges: [one] }) => one.matches.length + one.bounds.length === 0)) return [];
    const sum = (measure: 'rows' | 'seeks'): number => arms.reduce((n, arm) => n + arm[measure], 0);
    const isExact = arms.every(({ answered }, at) =>
      conjuncts(filter.args[at]).every((one) => answered.includes(one)),
    );
    const ranges = arms.flatMap((arm) => arm.ranges);
    return [
      {
        index,
        ranges,
        answered: isExact ? [filter] : [],
        rows: Math.min(sum('rows'), tableRows / 5),
        seeks: sum('seeks'),
      },
    ];
  });
  return [pathFor(filters), ...unions];
}

function matchRange(
  planner: Planner,
  scan: Scan,
  index: IndexDescriptor,
  conditions: readonly Expression[],
): { range: KeyRange; used: Constraint[] } {
  // A pattern that is known to start with a wildcard narrows nothing.
  const constraints = constraintsOn(conditions, new Set(scanIds(scan))).filter(
    ({ exact, condition }) => {
      const pattern = exact ? undefined : planner.peek(argumentsOf(condition)[1]);
      return typeof pattern !== 'string' || fixedStart(pattern) !== '';
    },
  );
  const matches: KeyMatch[] = [];
  const used: Constraint[] = [];
  for (const key of index.keys) {
    const indexed = withoutRelabeling(overScan(key.expression, scan));
    const own = constraints.filter(({ subject }) => planner.same(subject, indexed));
    // One list at most, as a second would multiply the seeks.
    const mayList = !matches.some((match) => match.kind === 'array');
    const exact =
      own.find(({ operator }) => operator === '=' || operator === 'is null') ??
      own.find(({ operator }) => operator === 'in' && mayList);
    if (!exact) {
      const limits = own.filter(({ operator }) => operator !== 'in');
      return { range: { matches, bounds: limits.map(boundOf) }, used: [...used, ...limits] };
    }
    const { operator, value } = exact;
    matches.push({
      kind: operator === '=' ? 'value' : operator === 'in' ? 'array' : 'null',
      value,
    });
    used.push(exact);
  }
  return { range: { matches, bounds: [] }, used };
}

function boundOf({ operator, value }: Constraint): KeyBound {
  const side = operator.startsWith('>') ? 'lower' : 'upper';
  return { side, inclusive: operator.endsWith('='), value };
}

/** The direction in which the path gives rows in `order`, if either does. */
function directionFor(
  planner: Planner,
  scan: Scan,
  { index, ranges }: Path,
  order: readonly SortKey[],
): 'forward' | 'backward' | undefined {
  if (!index) return undefined;
  const isFixed = (at: number): boolean =>
    ranges.length === 1 && at < ranges[0].matches.length && ranges[0].matches[at].kind !== 'array';
  // The entries of an index that is not unique end in the primary key.
  const tail = index.unique ? [] : (scan.table.primaryKey?.keys ?? []);
  const keys = [...index.keys, ...tail].map((key) => ({
    ...key,
    expression: withoutRelabeling(overScan(key.expression, scan)),
  }));
  const fixed = keys.filter((_, at) => isFixed(at));
  const varying = keys.filter((_, at) => !isFixed(at));
  const wanted = order.filter((by) => !fixed.some((key) => planner.same(key.expression, by.key)));
  if (wanted.length > varying.length) return undefined;
  const backward = wanted.length > 0 && wanted[0].descending !== varying[0].descending;
  const agrees = wanted.every((by, at) => {
    const key = varying[at];
    const neverNull = scan.table.columns[by.key.id - scan.columns[0].id]?.notNull;
    return (
      planner.same(key.expression, by.key) &&
      (by.descending !== key.descending) === backward &&
      (neverNull || (by.nullsFirst !== key.nullsFirst) === backward)
    );
  });
  if (!agrees) return undefined;
  return backward ? 'backward' : 'forward';
}
