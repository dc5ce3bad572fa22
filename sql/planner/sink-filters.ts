/** Moves conditions into relations that work on groups of rows, where they drop whole groups. */
import {
  and,
  hasSubquery,
  isVolatile,
  referencedColumns,
  rewrite,
} from '../binder/expression-tools.ts';
import type { ColumnReference, Expression } from '../binder/expression.ts';
import { definedColumns, idsOf, isVolatileRelation } from '../binder/relation-tools.ts';
import type { Distinct, Projection, Relation, SetOperation, Window } from '../binder/relation.ts';

type Grouping = Window | Distinct | SetOperation;

/** The relation with some of `filters` inside it, and those that must still be applied above. */
export function sinkFilters(
  relation: Grouping,
  filters: readonly Expression[],
): [Grouping, readonly Expression[]] {
  if (filters.length === 0 || isVolatileRelation(relation)) return [relation, filters];
  // As in PostgreSQL, a condition never gets the chance to fail on a row that EXCEPT removes.
  if ('operation' in relation && relation.operation === 'except') return [relation, filters];
  const own = definedColumns(relation);
  const keys = idsOf(groupKeys(relation));
  const sunk = filters.filter(
    (filter) =>
      !isVolatile(filter) &&
      !hasSubquery(filter) &&
      [...referencedColumns(filter)].every((id) => keys.includes(id) || !own.has(id)),
  );
  if (sunk.length === 0) return [relation, filters];
  return [withCondition(relation, and(sunk)), filters.filter((filter) => !sunk.includes(filter))];
}

function groupKeys(relation: Grouping): readonly ColumnReference[] {
  if (relation.kind === 'window') return relation.partition;
  return relation.kind === 'distinct' ? relation.keys : relation.columns;
}

function filtered(input: Relation, condition: Expression): Relation {
  return { kind: 'filter', input, condition };
}

function withCondition(relation: Grouping, condition: Expression): Grouping {
  if (relation.kind !== 'setOperation') {
    return { ...relation, input: filtered(relation.input, condition) };
  }
  const ids = idsOf(relation.columns);
  const narrowed = ({ relation: side, columns }: Projection): Projection => {
    const own = rewrite(condition, (part) =>
      part.kind === 'column' ? columns[ids.indexOf(part.id)] : undefined,
    );
    return { relation: filtered(side, own), columns };
  };
  return { ...relation, left: narrowed(relation.left), right: narrowed(relation.right) };
}
