/** The kinds of query: SELECT, VALUES and set operations. */
import type { Node, SelectStmt } from '@pgsql/types';
import { SqlError, unsupported } from '../errors.ts';
import { rowValues } from './bind-record.ts';
import { bindResultOrder, bindSelect } from './bind-select.ts';
import { bindWith } from './bind-with.ts';
import { requireOrdering, unify } from './coerce.ts';
import type { Expression } from './expression.ts';
import { idsOf } from './relation-tools.ts';
import { refuseLocking } from './row-locking.ts';
import { innerScope, noNames, type Query, type Scope } from './scope.ts';
import { items, locationOf, rejectUnknown, unsupportedNode } from './syntax.ts';

/** A longer chain of unions becomes a balanced tree, which the stack can hold. */
const chainMax = 16;

const selectFields = [
  'distinctClause',
  'targetList',
  'fromClause',
  'whereClause',
  'groupClause',
  'groupDistinct',
  'havingClause',
  'valuesLists',
  'sortClause',
  'limitOffset',
  'limitCount',
  'limitOption',
  'windowClause',
  'lockingClause',
  'withClause',
  'op',
  'all',
  'larg',
  'rarg',
];

export function bindQuery(node: Node | undefined, outer: Scope): Query {
  if (!node) throw unsupported('an empty query');
  if (!('SelectStmt' in node)) throw unsupportedNode(node);
  return bindSelectStatement(node.SelectStmt, outer);
}

export function bindSelectStatement(select: SelectStmt, outer: Scope): Query {
  rejectUnknown(select, selectFields, 'SELECT');
  outer.statement.visitQuery(select);
  const scope = bindWith(select.withClause, outer);
  if (select.valuesLists) {
    refuseLocking(select, 'VALUES');
    return bindResultOrder(select, bindValues(select.valuesLists, scope), scope);
  }
  if (!select.larg || !select.rarg) return bindSelect(select, scope);
  refuseLocking(select, 'UNION/INTERSECT/EXCEPT');
  const queries = sidesOf(select).map((side) => bindSelectStatement(side, scope));
  return bindResultOrder(select, balanced(select, withCommonTypes(queries), scope), scope);
}

/** The operands of a set operation. */
export function sidesOf(select: SelectStmt): SelectStmt[] {
  const chain = unionChain(select);
  return chain.length > chainMax ? chain : ([select.larg, select.rarg] as SelectStmt[]);
}

/** The queries of `a UNION b UNION c ...`, which the parser nests as deep as they are many. */
function unionChain(select: SelectStmt): SelectStmt[] {
  const chain: SelectStmt[] = [];
  let link = select;
  while (link.op === 'SETOP_UNION' && link.all === select.all && link.larg && link.rarg) {
    const { op: _op, all: _all, larg, rarg, limitOption: _limitOption, ...clauses } = link;
    if (link !== select && Object.keys(clauses).length > 0) break;
    chain.push(rarg);
    link = larg;
  }
  return [link, ...chain.toReversed()];
}

/** In a chain, so that no pair of untyped literals becomes text before it meets the others. */
function withCommonTypes(queries: Query[]): Query[] {
  if (queries.length === 2) return queries;
  for (const query of queries) requireSameWidth(queries[0], query, 'UNION');
  const unified = queries[0].columns.map((_, at) =>
    unify(
      queries.map(({ columns }) => columns[at].expression),
      'UNION',
      undefined,
    ),
  );
  return queries.map(({ relation, columns }, index) => ({
    relation,
    columns: columns.map(({ name }, at) => ({ name, expression: unified[at].args[index] })),
  }));
}

function balanced(select: SelectStmt, queries: readonly Query[], scope: Scope): Query {
  if (queries.length === 1) return queries[0];
  const middle = queries.length >> 1;
  const [left, right] = [queries.slice(0, middle), queries.slice(middle)];
  return combine(select, balanced(select, left, scope), balanced(select, right, scope), scope);
}

/** The items of each row of VALUES, which must all be as long. */
export function valuesRows(lists: readonly Node[]): Node[][] {
  const rows = lists.map(items);
  requireSameLength(rows, (row) => locationOf(row[0]));
  return rows;
}

export function requireSameLength<Row extends readonly unknown[]>(
  rows: readonly Row[],
  locate?: (row: Row) => number | undefined,
): void {
  const uneven = rows.find((row) => row.length !== rows[0].length);
  if (!uneven) return;
  throw new SqlError('42601', 'VALUES lists must all be the same length', {
    location: locate?.(uneven),
  });
}

function bindValues(lists: readonly Node[], outer: Scope): Query {
  const scope = innerScope(outer, noNames, 'VALUES');
  const given = valuesRows(lists).map((row) => rowValues(row, scope));
  requireSameLength(given);
  const unified = given[0].map((_, index) =>
    unify(
      given.map((row) => row[index]),
      'VALUES',
      undefined,
    ),
  );
  const references = unified.map((column) => scope.statement.newColumn(column));
  const rows = given.map((_, index) => unified.map((column) => column.args[index]));
  return {
    relation: { kind: 'values', tuples: rows, ids: idsOf(references) },
    columns: references.map((expression, index) => ({ name: `column${index + 1}`, expression })),
  };
}

export function requireSameWidth(
  left: Query,
  right: Query,
  construct: string,
  location?: number,
): void {
  if (left.columns.length === right.columns.length) return;
  throw new SqlError('42601', `each ${construct} query must have the same number of columns`, {
    location,
  });
}

function combine(select: SelectStmt, left: Query, right: Query, { statement }: Scope): Query {
  const operation =
    select.op === 'SETOP_UNION' ? 'union' : select.op === 'SETOP_EXCEPT' ? 'except' : 'intersect';
  const construct = operation.toUpperCase();
  const all = select.all ?? false;
  requireSameWidth(left, right, construct, locationOf(select.rarg?.targetList?.[0]));
  const unified = left.columns.map(({ expression }, index) =>
    unify([expression, right.columns[index].expression], construct, undefined),
  );
  const columns = unified.map((column) => statement.newColumn(column));
  if (operation !== 'union' || !all)
    for (const { type } of columns) requireOrdering(type, 'equality');
  const side = (index: number): Expression[] => unified.map((column) => column.args[index]);
  return {
    relation: {
      kind: 'setOperation',
      operation,
      all,
      left: statement.project(left.relation, side(0)),
      right: statement.project(right.relation, side(1)),
      columns,
    },
    columns: left.columns.map(({ name }, index) => ({ name, expression: columns[index] })),
  };
}
