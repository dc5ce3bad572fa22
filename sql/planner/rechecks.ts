/**
 * What to do with a result row when a stored row behind it has changed while its lock was awaited.
 * As in PostgreSQL, the query is run again on that one combination of rows: the changed ones in
 * their newest versions, and all others as they were.
 */
import { applyOperator } from '../binder/bind-operator.ts';
import { and, conjuncts, isVolatile, referencedColumns } from '../binder/expression-tools.ts';
import type { ColumnId, Expression, Subquery } from '../binder/expression.ts';
import {
  definedColumns,
  freeColumns,
  isVolatileRelation,
  scanIds,
} from '../binder/relation-tools.ts';
import { singleRow, type Filter, type Relation, type Scan } from '../binder/relation.ts';
import { readsAny } from './comparisons.ts';
import type { Plan } from './plan.ts';
import type { Planner } from './planner.ts';

/** The row of a subquery that a result row was matched with. It is found again only when needed. */
export interface Partner {
  readonly plan: Plan;
  /** What the plan reads from the result row as it was. */
  readonly outerIds: readonly ColumnId[];
}

export type Recheck =
  | { readonly kind: 'require'; readonly condition: Expression; readonly partner?: Partner }
  | { readonly kind: 'compute'; readonly id: ColumnId; readonly expression: Expression }
  /** The side of an outer join that may be missing. If its steps fail, `columns` become NULL. */
  | {
      readonly kind: 'optional';
      readonly steps: readonly Recheck[];
      readonly columns: readonly ColumnId[];
      /** NULL if the side was missing already. */
      readonly presence: ColumnId | undefined;
    };

/** Adds what the steps read to `needed`, the columns that are wanted from `input`. */
export function planRechecks(
  planner: Planner,
  input: Relation,
  locked: readonly Scan[],
  needed: Set<ColumnId>,
): Recheck[] {
  const unsorted = input.kind === 'sort' ? input.input : input;
  return pruned(new RecheckPlanner(planner, unsorted, locked).stepsOf(unsorted), needed);
}

/** PostgreSQL merges these into the query that reads them. Any other result stays as it was. */
const transparentKinds = new Set<Relation['kind']>(['scan', 'values', 'filter', 'extend', 'join']);

class RecheckPlanner {
  readonly #planner: Planner;
  readonly #own: ReadonlySet<ColumnId>;
  /** The columns that may differ from what they were, after the steps so far. */
  readonly #changing: Set<ColumnId>;

  constructor(planner: Planner, root: Relation, locked: readonly Scan[]) {
    this.#planner = planner;
    this.#own = definedColumns(root);
    this.#changing = new Set(locked.flatMap(scanIds));
  }

  stepsOf(relation: Relation): Recheck[] {
    if (relation.kind === 'filter') {
      return [...this.stepsOf(relation.input), ...this.#conditions(relation.condition, true)];
    }
    if (relation.kind === 'extend' && transparentKinds.has(relation.input.kind)) {
      const steps = this.stepsOf(relation.input);
      for (const { id, expression } of relation.columns) {
        if (!readsAny(expression, this.#changing)) continue;
        this.#changing.add(id);
        steps.push({ kind: 'compute', id, expression });
      }
      return steps;
    }
    if (relation.kind !== 'join') return [];
    const isInner = relation.type === 'inner';
    const left = this.stepsOf(relation.left);
    const steps = [
      ...this.stepsOf(relation.right),
      ...this.#conditions(relation.condition, isInner),
    ];
    if (isInner || steps.length === 0) return [...left, ...steps];
    const columns = [...definedColumns(relation.right)];
    for (const id of columns) this.#changing.add(id);
    return [...left, { kind: 'optional', steps, columns, presence: presenceOf(relation.right) }];
  }

  #conditions(all: Expression, mayJoin: boolean): Recheck[] {
    return conjuncts(all)
      .filter((condition) => readsAny(condition, this.#changing) || isVolatile(condition))
      .flatMap(
        (condition) =>
          (mayJoin ? this.#asJoin(condition) : undefined) ?? { kind: 'require', condition },
      );
  }

  /** Undefined unless the condition is a subquery that PostgreSQL turns into a join. */
  #asJoin(condition: Expression): Recheck[] | undefined {
    const test = condition.kind === 'not' ? condition.args[0] : condition;
    if (test.kind !== 'subquery') return undefined;
    if (test.mode === 'any' && test === condition) return this.#anyAsJoin(test);
    const search = test.mode === 'exists' ? this.#plainSearch(test.relation) : undefined;
    // A row that passed NOT EXISTS had no partner, so there is none that could match it now.
    return search && (test === condition ? [this.#withPartner(search)] : []);
  }

  #plainSearch(relation: Relation): Filter | undefined {
    let search = relation;
    while (search.kind === 'limit' || search.kind === 'sort' || search.kind === 'distinct') {
      if (search.kind === 'limit' && search.offset.kind !== 'constant') return undefined;
      search = search.input;
    }
    if (search.kind !== 'filter' || search.input.kind === 'aggregate') return undefined;
    return this.#isCorrelated(search.input) || isVolatileRelation(search) ? undefined : search;
  }

  #anyAsJoin({ relation, args, operators, columns }: Subquery): Recheck[] | undefined {
    if (this.#isCorrelated(relation) || args.some(isVolatile)) return undefined;
    if (operators.every(({ routine }) => routine.comparison === '=')) {
      // The partner equals the old values, so a subquery that locks rows need not run again.
      const nothing = this.#planner.plan(singleRow, { needed: new Set(), filters: [] });
      const [plan, old] = this.#planner.withColumns(nothing, args);
      const condition = and(args.map((value, at) => applyOperator('=', value, old[at])));
      const partner = { plan, outerIds: [...referencedColumns(...args)] };
      return [{ kind: 'require', condition, partner }];
    }
    if (isVolatileRelation(relation)) return undefined;
    const [callee] = operators;
    const sides = [args[0], columns[0]];
    const condition = {
      kind: 'call',
      syntax: 'operator',
      type: callee.returns,
      callee,
      args: sides,
    } as const;
    return [this.#withPartner({ kind: 'filter', input: relation, condition })];
  }

  #withPartner(search: Filter): Recheck {
    const { condition } = search;
    const request = { needed: referencedColumns(condition), filters: [], limit: 1 };
    const partner = { plan: this.#planner.plan(search, request), outerIds: freeColumns(search) };
    return { kind: 'require', condition, partner };
  }

  #isCorrelated(relation: Relation): boolean {
    return freeColumns(relation).some((id) => this.#own.has(id));
  }
}

/** A column that is not NULL in any row of something in FROM. */
function presenceOf(relation: Relation): ColumnId | undefined {
  if (relation.kind === 'scan') return relation.keyId;
  if (relation.kind === 'extend') return relation.columns.at(-1)?.id;
  return relation.kind === 'join' && relation.type !== 'full'
    ? presenceOf(relation.left)
    : undefined;
}

/** Leaves out the columns that nothing reads, which must not get the chance to fail. */
function pruned(steps: readonly Recheck[], needed: Set<ColumnId>): Recheck[] {
  const kept: Recheck[] = [];
  for (const step of steps.toReversed()) {
    if (step.kind === 'optional') {
      if (step.presence !== undefined) needed.add(step.presence);
      kept.push({ ...step, steps: pruned(step.steps, needed) });
    } else if (step.kind === 'require' || needed.has(step.id)) {
      const read = referencedColumns(step.kind === 'require' ? step.condition : step.expression);
      for (const id of read) needed.add(id);
      kept.push(step);
    }
  }
  return kept.toReversed();
}
