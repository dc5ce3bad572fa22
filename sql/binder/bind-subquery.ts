import type { Node, SubLink } from '@pgsql/types';
import { SqlError, unsupported } from '../errors.ts';
import { resolveOperator } from '../functions/resolve.ts';
import { boolType } from '../types/builtin.ts';
import { bindExpression } from './bind-expression.ts';
import { requireBoolean, rowParts } from './bind-operator.ts';
import { bindQuery } from './bind-query.ts';
import { rowValues } from './bind-record.ts';
import { castArguments, settled } from './coerce.ts';
import { scalarSubqueryNames } from './column-name.ts';
import { not } from './expression-tools.ts';
import type { Expression, Subquery } from './expression.ts';
import type { Query, Scope } from './scope.ts';
import { builtinName } from './syntax.ts';
import { requireArrayOf } from './type-name.ts';

const plain = { kind: 'subquery', args: [], operators: [] } as const;

export function bindSubquery(link: SubLink, scope: Scope): Expression {
  const { subLinkType, operName, testexpr } = link;
  if (subLinkType === 'ALL_SUBLINK' && rowParts(testexpr) && builtinName(operName) === '<>') {
    const asIn = { ...link, subLinkType: 'ANY_SUBLINK', operName: undefined } as const;
    return not(bindSubquery(asIn, scope));
  }
  return { ...bindLink(link, scope), written: link };
}

function bindLink(link: SubLink, scope: Scope): Subquery {
  const { subLinkType, location } = link;
  const query = bindInner(link, scope);
  const results = query.columns.map((column) => settled(column.expression));
  if (subLinkType === 'EXISTS_SUBLINK') {
    return { ...plain, mode: 'exists', type: boolType, relation: query.relation, columns: [] };
  }
  if (subLinkType === 'ANY_SUBLINK' || subLinkType === 'ALL_SUBLINK') {
    return bindQuantified(link, query, results, scope);
  }
  if (results.length !== 1) {
    throw new SqlError('42601', 'subquery must return only one column', { location });
  }
  scalarSubqueryNames.set(link, query.columns[0].name);
  const projection = scope.statement.project(query.relation, results);
  const { type, modifier, fields } = results[0];
  return subLinkType === 'ARRAY_SUBLINK'
    ? { ...plain, ...projection, mode: 'array', type: requireArrayOf(type), modifier, fields }
    : { ...plain, ...projection, mode: 'scalar', type, modifier, fields };
}

function bindQuantified(
  { subLinkType, testexpr, operName, location }: SubLink,
  query: Query,
  results: readonly Expression[],
  scope: Scope,
): Subquery {
  const parts = rowParts(testexpr);
  const values = parts ? rowValues(parts, scope) : [bindExpression(testexpr, scope)];
  if (values.length !== results.length) {
    const excess = values.length < results.length ? 'many' : 'few';
    throw new SqlError('42601', `subquery has too ${excess} columns`, { location });
  }
  const name = operName ? builtinName(operName) : '=';
  if (values.length > 1 && name !== '=') {
    throw unsupported(`comparing a row with a subquery by ${name}`, location);
  }
  const operators = values.map((value, index) =>
    resolveOperator(name, value.type, results[index].type, location),
  );
  for (const operator of operators) requireBoolean(operator, location);
  const sides = (expressions: readonly Expression[], side: number): Expression[] =>
    castArguments(
      expressions,
      operators.map((operator) => operator.parameters[side]),
    );
  return {
    kind: 'subquery',
    mode: subLinkType === 'ANY_SUBLINK' ? 'any' : 'all',
    type: boolType,
    ...scope.statement.project(query.relation, sides(results, 1)),
    args: sides(values, 0),
    operators,
  };
}

/** The columns of a subquery that gives one row, each as a value. Undefined for other nodes. */
export function bindRowSubquery(node: Node | undefined, scope: Scope): Expression[] | undefined {
  if (!node || !('SubLink' in node) || node.SubLink.subLinkType !== 'EXPR_SUBLINK')
    return undefined;
  const query = bindInner(node.SubLink, scope);
  const results = query.columns.map((column) => settled(column.expression));
  const whole = {
    ...plain,
    ...scope.statement.project(query.relation, results),
    mode: 'scalar',
  } as const;
  return results.map(({ type, modifier }, pick) => ({ ...whole, type, modifier, pick }));
}

function bindInner({ subselect, location }: SubLink, scope: Scope): Query {
  if (!scope.refuseSubqueries) return bindQuery(subselect, scope);
  throw new SqlError('0A000', `cannot use subquery in ${scope.refuseSubqueries}`, { location });
}
