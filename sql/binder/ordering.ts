/** ORDER BY, LIMIT and the rules by which a clause refers to the select list. */
import type { Node, SelectStmt, SortBy } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { int8Type } from '../types/builtin.ts';
import { bindExpression } from './bind-expression.ts';
import { requireOrdering, requireType, settled } from './coerce.ts';
import { referencedColumns } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { definedColumns } from './relation-tools.ts';
import type { Relation, SortKey } from './relation.ts';
import { inClause, type NamedColumn, type Scope } from './scope.ts';
import { bodies, builtinName, locationOf, names } from './syntax.ts';

export function sortKey(by: SortBy, key: Expression): SortKey<Expression> {
  requireOrdering(key.type, 'ordering', locationOf(by.node));
  const operator = by.useOp && builtinName(by.useOp);
  if (operator && operator !== '<' && operator !== '>') {
    throw new SqlError('42809', `operator ${operator} is not a valid ordering operator`, {
      location: by.location,
    });
  }
  const descending = by.sortby_dir === 'SORTBY_DESC' || operator === '>';
  const nullsFirst =
    by.sortby_nulls === 'SORTBY_NULLS_DEFAULT'
      ? descending
      : by.sortby_nulls === 'SORTBY_NULLS_FIRST';
  return { key, descending, nullsFirst };
}

export function sameSortKey(
  one: SortKey<Expression>,
  other: SortKey<Expression>,
  { statement }: Scope,
): boolean {
  return (
    one.descending === other.descending &&
    one.nullsFirst === other.nullsFirst &&
    statement.same(one.key, other.key)
  );
}

/**
 * Binds an item of ORDER BY, GROUP BY or DISTINCT ON, which may be the position or the name of a
 * target. An item that equals a target is returned as that very expression.
 */
export function bindTargetReference(
  node: Node | undefined,
  targets: NamedColumn[],
  scope: Scope,
  clause: 'ORDER BY' | 'GROUP BY' | 'DISTINCT ON',
): Expression {
  let index = targetIndex(node, targets, scope, clause);
  if (index < 0) {
    const key = settled(bindExpression(node, scope));
    index = targets.findIndex((target) => scope.statement.same(target.expression, key));
    if (index < 0) return key;
  }
  targets[index] = { ...targets[index], expression: settled(targets[index].expression) };
  return targets[index].expression;
}

function targetIndex(
  node: Node | undefined,
  targets: readonly NamedColumn[],
  scope: Scope,
  clause: string,
): number {
  const location = locationOf(node);
  if (node && 'A_Const' in node) {
    if (!node.A_Const.ival) {
      throw new SqlError('42601', `non-integer constant in ${clause}`, { location });
    }
    const position = node.A_Const.ival.ival ?? 0;
    if (position >= 1 && position <= targets.length) return position - 1;
    const message = `${clause} position ${position} is not in select list`;
    throw new SqlError('42P10', message, { location });
  }
  const path = node && 'ColumnRef' in node ? names(node.ColumnRef.fields) : [];
  if (path.length !== 1) return -1;
  if (clause === 'GROUP BY' && scope.columns.some((column) => column.name === path[0])) return -1;
  const [first, ...others] = targets.filter((target) => target.name === path[0]);
  if (others.some((other) => !scope.statement.same(other.expression, first.expression))) {
    throw new SqlError('42702', `${clause} "${path[0]}" is ambiguous`, { location });
  }
  return targets.indexOf(first);
}

export function bindSortKeys(
  select: SelectStmt,
  targets: NamedColumn[],
  scope: Scope,
): SortKey<Expression>[] {
  return bodies(select.sortClause, 'SortBy').map((by) =>
    sortKey(by, bindTargetReference(by.node, targets, scope, 'ORDER BY')),
  );
}

export function bindLimit(
  select: SelectStmt,
  input: Relation,
  order: readonly SortKey[],
  scope: Scope,
): Relation {
  if (!select.limitCount && !select.limitOffset) return input;
  const ties = select.limitOption === 'LIMIT_OPTION_WITH_TIES' ? order : undefined;
  if (
    ties &&
    select.limitCount &&
    'A_Const' in select.limitCount &&
    select.limitCount.A_Const.isnull
  ) {
    throw new SqlError('2201W', 'row count cannot be null in FETCH FIRST ... WITH TIES clause');
  }
  const bound = (node: Node | undefined, clause: string): Expression => {
    const location = locationOf(node);
    const value = bindExpression(node, inClause(scope, clause));
    if ([...referencedColumns(value)].some((id) => definedColumns(input).has(id))) {
      throw new SqlError('42P10', `argument of ${clause} must not contain variables`, { location });
    }
    return requireType(value, int8Type, clause, location);
  };
  const offset = bound(select.limitOffset, 'OFFSET');
  return { kind: 'limit', input, offset, count: bound(select.limitCount, 'LIMIT'), ties };
}
