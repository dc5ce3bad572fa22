/** Chooses the order of joins, and for each a loop or a hash table. */
import { and, conjuncts, isVolatile, referencedColumns } from '../binder/expression-tools.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import { definedColumns, freeColumns, isVolatileRelation } from '../binder/relation-tools.ts';
import type { Join, Relation } from '../binder/relation.ts';
import { constraintsOn, readsAny, rejectsNulls } from './comparisons.ts';
import type { HashJoin, Plan, Request } from './plan.ts';
import type { Planner } from './planner.ts';
import { partition, widened } from './requests.ts';

const loopRowCost = 2;
const buildRowCost = 2;
const repeatsAssumed = 20;
/** A hash join that keeps an order cannot spill, so a larger one promises none. */
const orderedBuildRowsMax = 100_000;
/** With more relations than this, only the smallest is tried as the first. */
const startsTriedMax = 6;
/** Of the statement's budget. That allows a join of some 200 tables. */
const pairsPerStep = 200;

/** One side of a join, with the conditions that concern it alone. */
interface Side {
  readonly relation: Relation;
  readonly columns: ReadonlySet<ColumnId>;
  readonly request: Request;
  readonly plan: Plan;
  /** The outer columns that decide its rows; undefined if each run may give others. */
  readonly outerIds: readonly ColumnId[] | undefined;
}

export function planJoin(planner: Planner, join: Join, request: Request): Plan {
  const [volatile, filters] = partition(request.filters, isVolatile);
  const stable = { ...widened(request, volatile), filters };
  const rightColumns = definedColumns(join.right);
  const inner =
    join.type === 'inner' ||
    (join.type === 'left' && filters.some((filter) => rejectsNulls(filter, rightColumns)));
  const plan = (inner ? planInnerJoins : planOuterJoin)(planner, join, stable);
  return planner.filter(plan, volatile);
}

function planSide(planner: Planner, relation: Relation, request: Request): Side {
  const plan = planner.plan(relation, request);
  const columns = definedColumns(relation);
  const read = [...freeColumns(relation), ...referencedColumns(...request.filters)];
  const outerIds = isVolatileRelation(relation) ? undefined : read.filter((id) => !columns.has(id));
  return { relation, request, plan, columns, outerIds };
}

function planOuterJoin(planner: Planner, join: Join, request: Request): Plan {
  const [leftColumns, rightColumns] = [definedColumns(join.left), definedColumns(join.right)];
  const oneSided = join.type === 'left';
  const [early, late] = partition(
    request.filters,
    (one) => oneSided && !readsAny(one, rightColumns),
  );
  const [own, between] = partition(
    conjuncts(join.condition),
    (one) => oneSided && !readsAny(one, leftColumns) && !isVolatile(one),
  );
  const needed = widened(request, [...late, ...between], freeColumns(join.right)).needed;
  const sortsLeft = oneSided && request.order?.every((by) => leftColumns.has(by.key.id));
  const wish = sortsLeft ? { order: request.order, limit: request.limit } : {};
  const left = planner.plan(join.left, { needed, filters: early, ...wish });
  const right = planSide(planner, join.right, { needed, filters: own });
  const repeats = freeColumns(join).length > 0;
  return planner.filter(joinStep(planner, join.type, left, right, between, repeats), late);
}

function flatten(relation: Relation, conditions: Expression[]): Relation[] {
  if (relation.kind !== 'join' || relation.type !== 'inner') return [relation];
  conditions.push(...conjuncts(relation.condition));
  return [...flatten(relation.left, conditions), ...flatten(relation.right, conditions)];
}

/** Greedy: from each possible first relation, keep adding the one that is cheapest to join. */
function planInnerJoins(planner: Planner, join: Join, request: Request): Plan {
  const conditions = [...request.filters];
  const relations = flatten({ ...join, type: 'inner' }, conditions);
  // Each pair of relations is weighed against every condition.
  planner.spend((relations.length ** 2 * (relations.length + conditions.length)) / pairsPerStep);
  const readBy = new Map(
    conditions.map((condition) => {
      const ids = [...referencedColumns(condition)];
      return [condition, relations.filter((one) => ids.some((id) => definedColumns(one).has(id)))];
    }),
  );
  const sidesRead = (condition: Expression): Relation[] => readBy.get(condition) as Relation[];
  const [last, stable] = partition(conditions, isVolatile);
  const [single, between] = partition(stable, (condition) => sidesRead(condition).length <= 1);
  const lateral = relations.flatMap((relation) => freeColumns(relation));
  const { needed } = widened(request, [...last, ...between], lateral);
  const sides = relations.map((relation) => {
    const filters = single.filter((one) => (sidesRead(one)[0] ?? relations[0]) === relation);
    return planSide(planner, relation, { needed, filters });
  });
  const repeats = sides.some(({ outerIds }) =>
    outerIds?.some((id) => !definedColumns(join).has(id)),
  );
  const isReady = (side: Side, waiting: readonly Side[]): boolean =>
    freeColumns(side.relation).every((id) => !waiting.some((other) => other.columns.has(id)));

  const resultRows =
    sides.reduce((rows, side) => rows * side.plan.rows, 1) * planner.estimates.selectivity(between);
  const planFrom = (first: Side): Plan => {
    let plan = leadingPlan(planner, first, request, resultRows);
    let waiting = sides.filter((side) => side !== first);
    let pending = between;
    while (waiting.length > 0) {
      const unjoined = new Set(waiting.map((side) => side.relation));
      const steps = waiting
        .filter((side) => isReady(side, waiting))
        .map((side) => {
          const rest = waiting.filter((other) => other !== side);
          const [later, now] = partition(pending, (one) =>
            sidesRead(one).some((other) => other !== side.relation && unjoined.has(other)),
          );
          return { rest, later, plan: joinStep(planner, 'inner', plan, side, now, repeats) };
        });
      ({
        plan,
        rest: waiting,
        later: pending,
      } = cheapest(steps, (step) => step.plan.cost + step.plan.rows));
    }
    return plan;
  };
  const firsts = sides.filter((side) => isReady(side, sides));
  const tried = sides.length > startsTriedMax ? [cheapest(firsts, (s) => s.plan.rows)] : firsts;
  const best = cheapest(
    tried.map(planFrom),
    (plan) => plan.cost + (request.order && !plan.ordered ? plan.rows : 0),
  );
  return planner.filter(best, last);
}

/**
 * Joins keep the order of their left side, so the first relation may serve the wish for one. Under
 * a limit it stops early, but the later the fewer of its rows the joins let through.
 */
function leadingPlan(planner: Planner, side: Side, request: Request, resultRows: number): Plan {
  const { order } = request;
  if (side.relation.kind !== 'scan' || !order?.every((by) => side.columns.has(by.key.id))) {
    return side.plan;
  }
  const limit = request.limit && request.limit * Math.max(side.plan.rows / resultRows, 1);
  const plan = planner.plan(side.relation, { ...side.request, order, limit });
  return plan.ordered && limit ? { ...plan, rows: Math.min(plan.rows, limit) } : plan;
}

function cheapest<T>(choices: readonly T[], costOf: (choice: T) => number): T {
  return choices.reduce((best, choice) => (costOf(choice) < costOf(best) ? choice : best));
}

function joinStep(
  planner: Planner,
  type: Join['type'],
  left: Plan,
  side: Side,
  conditions: readonly Expression[],
  repeats: boolean,
): Plan {
  const matched = left.rows * side.plan.rows * planner.estimates.selectivity(conditions);
  const rows = Math.max(matched, type === 'inner' ? 1 : left.rows);
  const loop = (right: Plan, residual: readonly Expression[]): Plan => ({
    kind: 'loopJoin',
    type,
    left,
    right,
    rows,
    condition: and(residual),
    layout: [...left.layout, ...right.layout],
    cost: left.cost + left.rows * (right.cost + loopRowCost),
    ordered: left.ordered,
  });
  if (freeColumns(side.relation).some((id) => left.layout.includes(id))) {
    const join = loop(side.plan, conditions);
    const call = side.plan;
    if (type !== 'inner' || call.kind !== 'expand' || !isSingleRow(call.input)) return join;
    // A function of the left row's columns needs no loop around it.
    const { layout, cost, ordered } = join;
    const all = { ...call, input: left, layout, cost, ordered, rows: left.rows * call.rows };
    return { ...planner.filter(all, conditions), rows };
  }
  const hash = { ...hashJoin(planner, type, left, side.plan, conditions, side.outerIds), rows };
  // A join that runs for each outer row builds such a table only once.
  if (repeats && side.outerIds?.length === 0) {
    hash.cost -= (side.plan.cost + side.plan.rows * buildRowCost) * (1 - 1 / repeatsAssumed);
  }
  const { relation } = side;
  const isScan = relation.kind === 'scan' || relation.kind === 'systemScan';
  if (type === 'full' || !isScan || conditions.length === 0) return hash;
  const filters = [...side.request.filters, ...conditions];
  const lookup = loop(planner.scan(relation, { ...side.request, filters }), []);
  return lookup.cost <= hash.cost ? lookup : hash;
}

function isSingleRow(plan: Plan): boolean {
  return plan.kind === 'values' && plan.tuples.length === 1 && plan.layout.length === 0;
}

export function hashJoin(
  planner: Planner,
  type: HashJoin['type'],
  probe: Plan,
  build: Plan,
  conditions: readonly Expression[],
  reuse: readonly ColumnId[] | undefined,
): Plan {
  const equalities = constraintsOn(conditions, new Set(build.layout)).filter(
    ({ operator }) => operator === '=',
  );
  const [left, leftKeys] = planner.withColumns(
    probe,
    equalities.map(({ value }) => value),
  );
  const [right, rightKeys] = planner.withColumns(
    build,
    equalities.map(({ subject }) => subject),
  );
  const residual = conditions.filter((one) => !equalities.some((used) => used.condition === one));
  const tried =
    left.rows * right.rows * planner.estimates.selectivity(equalities.map((e) => e.condition));
  // For these a row is settled by its first partner.
  const isTest = type === 'semi' || type === 'anti';
  const keepsOrder = type !== 'full' && left.ordered === true && right.rows < orderedBuildRowsMax;
  return {
    kind: 'hashJoin',
    type,
    left,
    right,
    leftKeys,
    rightKeys,
    reuse,
    condition: and(residual),
    layout: isTest ? left.layout : [...left.layout, ...right.layout],
    rows: Math.max(tried, 1),
    cost:
      left.cost +
      right.cost +
      right.rows * buildRowCost +
      (left.rows + (isTest ? left.rows : tried)) / 2,
    keepsOrder,
    ordered: keepsOrder,
  };
}
