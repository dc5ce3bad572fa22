/** IN with a list. A long list is hashed or looked up in an index, never tried item by item. */
import type { A_Expr, Node } from '@pgsql/types';
import { commonType, resolveOperator } from '../functions/resolve.ts';
import { boolType, unknownType } from '../types/builtin.ts';
import { findArrayOf } from '../types/registry.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import { bindAll, bindExpression } from './bind-expression.ts';
import { applyOperator, bindBinary, quantify, rowParts } from './bind-operator.ts';
import { castArguments, coerce } from './coerce.ts';
import { and, isVolatile, not, or, referencedColumns } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { idsOf } from './relation-tools.ts';
import { withRepeatedValue } from './repeated-value.ts';
import type { Scope } from './scope.ts';
import { items } from './syntax.ts';

const hashedRowsMin = 16;

/** `name` is `=` for IN and `<>` for NOT IN. */
export function bindIn(name: string, node: A_Expr, scope: Scope): Expression {
  const { lexpr, rexpr, location } = node;
  const combine = name === '=' ? or : and;
  const parts = rowParts(lexpr);
  if (parts) {
    const hashed = bindLongRowList(parts, items(rexpr), scope, location);
    if (hashed) return name === '=' ? hashed : not(hashed);
    return combine(items(rexpr).map((item) => bindBinary(name, lexpr, item, scope, location)));
  }
  const value = bindExpression(lexpr, scope);
  const list = bindAll(items(rexpr), scope);
  const array = arrayOfCommonType(value, list.filter(isFixed));
  const others = array ? list.filter((item) => !isFixed(item)) : list;
  const build = (tested: Expression): Expression =>
    combine([
      ...(array ? [quantify(name === '=' ? 'any' : 'all', name, tested, array, location)] : []),
      ...others.map((item) => applyOperator(name, tested, item, location)),
    ]);
  return others.length + Number(Boolean(array)) > 1
    ? withRepeatedValue(value, scope, build)
    : build(value);
}

function isFixed(item: Expression): boolean {
  return referencedColumns(item).size === 0;
}

function arrayOfCommonType(
  value: Expression,
  list: Expression[],
): (Expression & { kind: 'array' }) | undefined {
  const types = [value, ...list].map((item) => item.type);
  const known = types.filter((type) => type !== unknownType);
  if (list.length < 2 || known.some((type) => type.category !== known[0].category))
    return undefined;
  const element = commonType(types, 'IN');
  const type = element.element ? undefined : findArrayOf(element);
  if (!type) return undefined;
  const args = list.map((item) => coerce(item, element, noModifier, 'implicit'));
  return args.every((item) => item !== undefined) ? { kind: 'array', type, args } : undefined;
}

/** `(a, b) IN ((1, 2), ...)` as a subquery over VALUES. Undefined if the list does not suit that. */
function bindLongRowList(
  parts: readonly Node[],
  list: readonly Node[],
  scope: Scope,
  location: number | undefined,
): Expression | undefined {
  const isRow = (item: Node): boolean => rowParts(item)?.length === parts.length;
  if (
    list.length < hashedRowsMin ||
    scope.refuseSubqueries ||
    scope.statement.isPrinted ||
    parts.length === 0 ||
    !list.every(isRow)
  )
    return undefined;
  const values = bindAll(parts, scope);
  const rows = list.map((item) => bindAll(rowParts(item), scope));
  const arrays = values.flatMap(
    (value, at) =>
      arrayOfCommonType(
        value,
        rows.map((row) => row[at]),
      ) ?? [],
  );
  if (
    arrays.length < values.length ||
    !arrays.every(isFixed) ||
    [...values, ...arrays].some(isVolatile)
  )
    return undefined;
  const operators = values.map((value, at) =>
    resolveOperator('=', value.type, arrays[at].args[0].type, location),
  );
  const typesOf = (side: number): SqlType[] => operators.map(({ parameters }) => parameters[side]);
  const columns = typesOf(1).map((type) => scope.statement.newColumn({ type }));
  const tuples = rows.map((_, row) =>
    castArguments(
      arrays.map(({ args }) => args[row]),
      typesOf(1),
    ),
  );
  const relation = { kind: 'values', tuples, ids: idsOf(columns) } as const;
  const args = castArguments(values, typesOf(0));
  // The test of the first part is redundant, but an index can use it.
  return and([
    quantify('any', '=', values[0], arrays[0], location),
    { kind: 'subquery', mode: 'any', type: boolType, relation, columns, args, operators },
  ]);
}
