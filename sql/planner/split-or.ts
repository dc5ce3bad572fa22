/** Answers an OR whose arms need different indexes with one scan for each arm. */
import {
  conjuncts,
  constant,
  hasSubquery,
  isVolatile,
  not,
  or,
} from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import type { Scan } from '../binder/relation.ts';
import { boolType } from '../types/builtin.ts';
import type { Plan, Request } from './plan.ts';
import type { Planner } from './planner.ts';

const armsMax = 8;
/** Estimates are rough, and a single scan may keep an order, so a split has to win clearly. */
const advantageMin = 2;

/** The cheapest of `whole` and the ways to split one of the request's filters. */
export function splitOr(
  planner: Planner,
  scan: Scan,
  { needed, filters }: Request,
  whole: Plan,
  planArm: (request: Request) => Plan,
): Plan {
  if (whole.kind !== 'filter' || filters.some((one) => isVolatile(one) || hasSubquery(one))) {
    return whole;
  }
  const ids = [...scan.columns.map(({ id }) => id), scan.keyId].filter((id) => needed.has(id));
  let best: Plan = whole;
  for (const filter of filters) {
    if (filter.kind !== 'or' || filter.args.length > armsMax) continue;
    const others = filters.filter((other) => other !== filter);
    const arms = filter.args.map((arm, at) =>
      planArm({
        needed,
        filters: [...conjuncts(arm), ...others, ...noneOf(filter.args.slice(0, at))],
      }),
    );
    const split = planner.appended(arms, ids);
    if (split.cost * advantageMin < best.cost) best = { ...split, rows: whole.rows };
  }
  return best;
}

/** A row that meets several arms comes only from the first of them. */
function noneOf(arms: readonly Expression[]): Expression[] {
  if (arms.length === 0) return [];
  return [not({ kind: 'coalesce', type: boolType, args: [or(arms), constant(boolType, false)] })];
}
