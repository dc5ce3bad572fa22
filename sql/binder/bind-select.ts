import type { Node, SelectStmt } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { bindCondition, bindExpression } from './bind-expression.ts';
import { bindFrom } from './bind-from.ts';
import { expandStar } from './bind-record.ts';
import { mapWindowUse, windowed, windowsOf, type WindowUse } from './bind-window.ts';
import { requireOrdering, settled } from './coerce.ts';
import { defaultColumnName } from './column-name.ts';
import { alwaysTrue, isVolatile, referencedColumns } from './expression-tools.ts';
import type { ColumnReference, Expression } from './expression.ts';
import { bindGroupBy, type GroupBy, type GroupingCall } from './grouping-sets.ts';
import { Grouping } from './grouping.ts';
import { bindLimit, bindSortKeys, bindTargetReference } from './ordering.ts';
import type { AggregateCall, Relation, SetCall, SortKey } from './relation.ts';
import { lockedScans, lockingClausesFor, refuseLocking } from './row-locking.ts';
import {
  findColumn,
  inClause,
  innerScope,
  useColumn,
  type NamedColumn,
  type Query,
  type Scope,
} from './scope.ts';
import { bodies, locationOf, names } from './syntax.ts';

const targetsMax = 1664;

/** A SELECT between grouping and sorting. Sort and DISTINCT keys may be the targets' very objects. */
interface Selection {
  readonly relation: Relation;
  readonly targets: readonly NamedColumn[];
  readonly windows: readonly WindowUse[];
  readonly setCalls: readonly SetCall[];
  readonly order: readonly SortKey<Expression>[];
  readonly distinct: readonly Expression[] | undefined;
}

export function bindSelect(select: SelectStmt, outer: Scope): Query {
  const from = bindFrom(select.fromClause, outer, {
    locking: (name) => lockingClausesFor(select, name),
  });
  const aggregates: AggregateCall<Expression>[] = [];
  const setCalls: SetCall[] = [];
  const groupings: GroupingCall[] = [];
  const windows = windowsOf(select);
  const scope = { ...innerScope(outer, from, 'SELECT'), aggregates, groupings, setCalls, windows };
  const targets = bindTargets(select.targetList, scope);
  const condition = bindCondition(select.whereClause, inClause(scope, 'WHERE'), 'WHERE');
  const having = bindCondition(
    select.havingClause,
    { ...inClause(scope, 'HAVING'), aggregates },
    'HAVING',
  );
  const sortScope = { ...scope, windows: { ...windows, mayRepeat: true } };
  const order = bindSortKeys(select, targets, sortScope);
  const groups = bindGroups(select, targets, scope);
  const distinct = bindDistinct(select, targets, order, sortScope);

  const relation = filtered(from.relation, condition);
  let selection: Selection = {
    relation,
    targets,
    windows: windows.uses,
    setCalls,
    order,
    distinct,
  };
  if (windows.uses.length > 0) refuseLocking(select, 'window functions');
  if (distinct) refuseLocking(select, 'DISTINCT clause');
  if (select.groupClause) refuseLocking(select, 'GROUP BY clause');
  if (select.havingClause) refuseLocking(select, 'HAVING clause');
  if (aggregates.length > 0) refuseLocking(select, 'aggregate functions');
  if (setCalls.length > 0) refuseLocking(select, 'set-returning functions in the target list');
  if (select.groupClause || select.havingClause || aggregates.length + groupings.length > 0) {
    selection = grouped(selection, groups, aggregates, having, scope);
  }
  const { sortKeys, ...query } = arranged(selection, scope);
  const locked = lockedScans(select, from);
  if (locked.length === 0) return limited(select, query, sortKeys, scope);
  // The targets are computed after locking, from the newest rows.
  const lock = { kind: 'lock', input: query.relation, targets: locked } as const;
  return limited(select, { relation: lock, columns: targets }, sortKeys, scope);
}

/** Targets are computed after LIMIT, except that the rows which OFFSET skips have their effects. */
function limited(select: SelectStmt, query: Query, order: SortKey[], scope: Scope): Query {
  const targets = select.limitOffset ? query.columns.map((column) => column.expression) : [];
  const early = targets.filter(isVolatile);
  const { relation, columns } = scope.statement.project(query.relation, early);
  return {
    relation: bindLimit(select, relation, order, scope),
    columns: query.columns.map((column) => ({
      ...column,
      expression: columns[early.indexOf(column.expression)] ?? column.expression,
    })),
  };
}

export function filtered(input: Relation, condition: Expression): Relation {
  return condition === alwaysTrue ? input : { kind: 'filter', input, condition };
}

export function bindTargets(nodes: readonly Node[] | undefined, scope: Scope): NamedColumn[] {
  const targets = bodies(nodes, 'ResTarget').flatMap(({ name, val, location }): NamedColumn[] => {
    const all = expandStar(val, scope);
    if (all) return all;
    if (!val || !('ColumnRef' in val)) {
      const expression = bindExpression(val, scope);
      return [{ name: name ?? defaultColumnName(val), expression }];
    }
    const column = findColumn(scope, names(val.ColumnRef.fields), location);
    return [
      { ...column, name: name ?? column.name, expression: useColumn(scope, column, location) },
    ];
  });
  if (targets.length <= targetsMax) return targets;
  throw new SqlError('54011', `target lists can have at most ${targetsMax} entries`);
}

function bindGroups(select: SelectStmt, targets: NamedColumn[], scope: Scope): GroupBy {
  const groupScope = { ...scope, clause: 'GROUP BY', aggregates: undefined, windows: undefined };
  const bindKey = (node: Node): Expression => {
    const key = bindTargetReference(node, targets, groupScope, 'GROUP BY');
    const location = locationOf(node);
    const read = referencedColumns(key);
    const aggregate = scope.aggregates?.find((call) => read.has(call.id));
    if (aggregate) {
      throw new SqlError('42803', 'aggregate functions are not allowed in GROUP BY', {
        location: aggregate.location,
      });
    }
    if (scope.windows?.uses.some(({ call }) => read.has(call.id))) {
      throw new SqlError('42P20', 'window functions are not allowed in GROUP BY', { location });
    }
    if (scope.groupings?.some((call) => read.has(call.column.id))) {
      throw new SqlError('42803', 'grouping operations are not allowed in GROUP BY', { location });
    }
    requireOrdering(key.type, 'equality', location);
    return key;
  };
  return bindGroupBy(select, bindKey, scope);
}

function bindDistinct(
  { distinctClause, sortClause }: SelectStmt,
  targets: NamedColumn[],
  order: readonly SortKey<Expression>[],
  scope: Scope,
): Expression[] | undefined {
  if (!distinctClause) return undefined;
  // The parser marks plain DISTINCT with one empty node.
  const whole = Object.keys(distinctClause[0]).length === 0;
  if (whole) {
    for (const [index, target] of targets.entries()) {
      targets[index] = { ...target, expression: settled(target.expression) };
    }
  }
  const keys = whole
    ? targets.map((target) => target.expression)
    : distinctClause.map((node) => bindTargetReference(node, targets, scope, 'DISTINCT ON'));
  for (const key of keys) requireOrdering(key.type, 'equality');
  const isKey = ({ key }: SortKey<Expression>): boolean =>
    keys.some((other) => scope.statement.same(key, other));
  const stranger = order.findIndex((by) => !isKey(by));
  if (stranger < 0) return keys;
  if (whole) {
    const message = 'for SELECT DISTINCT, ORDER BY expressions must appear in select list';
    const location = locationOf(bodies(sortClause, 'SortBy')[stranger].node);
    throw new SqlError('42P10', message, { location });
  }
  const leading = order.slice(0, stranger);
  const late = keys.findIndex((key) => !leading.some((by) => scope.statement.same(by.key, key)));
  if (late < 0) return keys;
  const message = 'SELECT DISTINCT ON expressions must match initial ORDER BY expressions';
  throw new SqlError('42P10', message, { location: locationOf(distinctClause[late]) });
}

function grouped(
  selection: Selection,
  groupBy: GroupBy,
  aggregates: readonly AggregateCall<Expression>[],
  having: Expression,
  scope: Scope,
): Selection {
  const keyColumns = referencedColumns(...groupBy.keys);
  const early = selection.setCalls.filter((call) => keyColumns.has(call.ids[0]));
  const grouping = new Grouping(expanded(selection.relation, early), groupBy, aggregates, scope);
  const rewrite = (expression: Expression): Expression => grouping.rewrite(expression);
  const targets = selection.targets.map((one) => ({ ...one, expression: rewrite(one.expression) }));
  const order = selection.order.map((by) => ({ ...by, key: rewrite(by.key) }));
  const distinct = selection.distinct?.map(rewrite);
  const setCalls = selection.setCalls
    .filter((call) => !early.includes(call))
    .map((call) => ({ ...call, args: call.args.map(rewrite) }));
  const windows = selection.windows.map((use) => mapWindowUse(use, rewrite));
  const condition = rewrite(having);
  const relation = filtered(grouping.relation(), condition);
  return { relation, targets, order, distinct, windows, setCalls };
}

/** Calls run side by side, except that one whose argument is another's result runs after it. */
export function expanded(input: Relation, calls: readonly SetCall[]): Relation {
  if (calls.length === 0) return input;
  const nested = calls.filter((call) => {
    const read = referencedColumns(...call.args);
    return calls.some((other) => read.has(other.ids[0]));
  });
  const ready = calls.filter((call) => !nested.includes(call));
  return expanded({ kind: 'expand', input, calls: ready }, nested);
}

/** Sorts and removes duplicates. Targets that neither step needs are left for after LIMIT. */
function arranged(selection: Selection, scope: Scope): Query & { sortKeys: SortKey[] } {
  const { targets, windows, setCalls, order, distinct } = selection;
  const keys = [...new Set([...order.map((by) => by.key), ...(distinct ?? [])])];
  const input = expanded(windowed(selection.relation, windows, scope), setCalls);
  const projection = scope.statement.project(input, keys);
  const columnOf = (key: Expression): ColumnReference => projection.columns[keys.indexOf(key)];
  const sort = (rows: Relation, by: readonly SortKey<Expression>[]): Relation =>
    by.length === 0
      ? rows
      : { kind: 'sort', input: rows, keys: by.map((one) => ({ ...one, key: columnOf(one.key) })) };
  let { relation } = projection;
  if (
    distinct &&
    order.every((by) => distinct.includes(by.key)) &&
    targets.every((target) => distinct.includes(target.expression))
  ) {
    // Duplicates are wholly alike here, so it does not matter which one is kept.
    const unique = { kind: 'distinct', input: relation, keys: distinct.map(columnOf) } as const;
    relation = sort({ ...unique, adjacent: false }, order);
  } else if (distinct) {
    const unordered = distinct.filter((key) => !order.some((by) => by.key === key));
    const full = [
      ...order,
      ...unordered.map((key) => ({ key, descending: false, nullsFirst: false })),
    ];
    relation = {
      kind: 'distinct',
      input: sort(relation, full),
      keys: distinct.map(columnOf),
      adjacent: true,
    };
  } else relation = sort(relation, order);
  const columns = targets.map((target) =>
    keys.includes(target.expression)
      ? { ...target, expression: columnOf(target.expression) }
      : target,
  );
  return { relation, columns, sortKeys: order.map((by) => ({ ...by, key: columnOf(by.key) })) };
}

/** ORDER BY and LIMIT over the result of VALUES or of a set operation. */
export function bindResultOrder(select: SelectStmt, query: Query, outer: Scope): Query {
  const scope = innerScope(outer, { sources: [], columns: query.columns }, 'ORDER BY');
  const targets = [...query.columns];
  const order = bindSortKeys(select, targets, scope);
  if (select.larg && order.some((by) => !targets.some((target) => target.expression === by.key))) {
    throw new SqlError('0A000', 'invalid UNION/INTERSECT/EXCEPT ORDER BY clause', {
      detail: 'Only result column names can be used, not expressions or functions.',
    });
  }
  const selection = {
    relation: query.relation,
    targets,
    order,
    windows: [],
    setCalls: [],
    distinct: undefined,
  };
  const { relation, columns, sortKeys } = arranged(selection, scope);
  return { relation: bindLimit(select, relation, sortKeys, scope), columns };
}
