import type { FuncCall, Node, SelectStmt, WindowDef } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { int8Type, intervalType, numericType, timeType } from '../types/builtin.ts';
import { noModifier } from '../types/type.ts';
import { bindAll, bindCondition, bindExpression } from './bind-expression.ts';
import { applyOperator } from './bind-operator.ts';
import {
  castTo,
  coerce,
  requireOrdering,
  requireType,
  settled,
  sharedFields,
  unify,
} from './coerce.ts';
import { referencedColumns } from './expression-tools.ts';
import type { ColumnReference, Expression } from './expression.ts';
import { sameSortKey, sortKey } from './ordering.ts';
import type { Frame, FrameBound, Relation, SortKey, WindowCall } from './relation.ts';
import { inClause, type Scope } from './scope.ts';
import { bodies, locationOf } from './syntax.ts';

/** A call with its window, before its inputs have become columns. */
export interface WindowUse {
  readonly call: WindowCall<Expression>;
  readonly partition: readonly Expression[];
  readonly order: readonly SortKey<Expression>[];
}

export interface Windows {
  readonly uses: WindowUse[];
  readonly named: readonly WindowDef[];
  /** Each call as it was written, and its result. */
  readonly results: Map<FuncCall, Expression>;
  /** Set past the select list, whose calls ORDER BY and DISTINCT ON may repeat. */
  readonly mayRepeat?: boolean;
}

const usesPerStep = 256;

/** The parser's frame option bits. Each bound's end bit is its start bit doubled. */
export const frameOption = {
  written: 0x1,
  rows: 0x4,
  groups: 0x8,
  between: 0x10,
  currentRow: 0x200,
  preceding: 0x800,
  excludeRow: 0x8000,
  excludeGroup: 0x10000,
  excludeTies: 0x20000,
};

export function windowsOf(select: SelectStmt): Windows {
  const named = bodies(select.windowClause, 'WindowDef');
  for (const [index, { name, location }] of named.entries()) {
    if (named.findIndex((other) => other.name === name) === index) continue;
    throw new SqlError('42P20', `window "${name}" is already defined`, { location });
  }
  return { uses: [], named, results: new Map() };
}

export function bindWindowCall(
  node: FuncCall,
  callee: WindowCall['callee'],
  args: readonly Expression[],
  outer: Scope,
): Expression {
  const { location, over = {} } = node;
  const { windows, statement } = outer;
  if (!windows) {
    throw new SqlError('42P20', `window functions are not allowed in ${outer.clause}`, {
      location,
    });
  }
  for (const [earlier, result] of windows.mayRepeat ? windows.results : []) {
    statement.spend(1);
    if (statement.slots.sameSyntax(earlier, node)) return result;
  }
  const read = referencedColumns(...args);
  statement.spend(windows.uses.length / usesPerStep);
  if (windows.uses.some(({ call }) => read.has(call.id))) {
    throw new SqlError('42P20', 'window function calls cannot be nested', { location });
  }
  const refused =
    (node.agg_distinct && 'DISTINCT is not implemented for window functions') ||
    (node.agg_order && 'aggregate ORDER BY is not implemented for window functions') ||
    (node.agg_filter &&
      callee.routine.kind === 'window' &&
      'FILTER is not implemented for non-aggregate window functions');
  if (refused) throw new SqlError('0A000', refused, { location });

  const scope = { ...inClause(outer, 'window definitions'), aggregates: outer.aggregates };
  const definition = over.name
    ? findWindow(over.name, windows.named, location)
    : inherit(over, windows.named);
  const partition = bindAll(definition.partitionClause, scope).map(settled);
  for (const key of partition) requireOrdering(key.type, 'equality', location);
  const order = bodies(definition.orderClause, 'SortBy').map((by) =>
    sortKey(by, settled(bindExpression(by.node, scope))),
  );
  const filter = node.agg_filter && bindCondition(node.agg_filter, scope, 'FILTER');
  const column = {
    ...statement.newColumn({ type: callee.returns, args }),
    fields: sharedFields(callee.returns, args),
  };
  const frame = bindFrame(definition, order, scope);
  windows.uses.push({ call: { id: column.id, callee, args, filter, frame }, partition, order });
  windows.results.set(node, column);
  return column;
}

function findWindow(name: string, named: readonly WindowDef[], location?: number): WindowDef {
  const index = named.findIndex((definition) => definition.name === name);
  if (index < 0) throw new SqlError('42704', `window "${name}" does not exist`, { location });
  return inherit(named[index], named.slice(0, index));
}

function inherit(definition: WindowDef, named: readonly WindowDef[]): WindowDef {
  const { refname, location } = definition;
  if (!refname) return definition;
  const base = findWindow(refname, named, location);
  const refused =
    (definition.partitionClause && `cannot override PARTITION BY clause of window "${refname}"`) ||
    (definition.orderClause &&
      base.orderClause &&
      `cannot override ORDER BY clause of window "${refname}"`) ||
    ((base.frameOptions ?? 0) & frameOption.written &&
      `cannot copy window "${refname}" because it has a frame clause`);
  if (refused) throw new SqlError('42P20', refused, { location });
  return {
    ...definition,
    partitionClause: base.partitionClause,
    orderClause: definition.orderClause ?? base.orderClause,
  };
}

function bindFrame(
  definition: WindowDef,
  order: readonly SortKey<Expression>[],
  scope: Scope,
): Frame<Expression> {
  const { frameOptions: bits = 0, location } = definition;
  const unit = bits & frameOption.rows ? 'rows' : bits & frameOption.groups ? 'groups' : 'range';
  if (unit === 'groups' && order.length === 0) {
    throw new SqlError('42P20', 'GROUPS mode requires an ORDER BY clause', { location });
  }
  const bound = (node: Node | undefined, scale: number): FrameBound<Expression> => {
    if (bits & (frameOption.currentRow * scale)) return { kind: 'current' };
    if (!node) return { kind: 'unbounded' };
    const kind = bits & (frameOption.preceding * scale) ? 'preceding' : 'following';
    const construct = unit.toUpperCase();
    const given = bindExpression(node, inClause(scope, `window ${construct}`));
    if (referencedColumns(given).size > 0) {
      throw new SqlError('42P10', `argument of ${construct} must not contain variables`, {
        location: locationOf(node),
      });
    }
    if (unit !== 'range')
      return { kind, offset: requireType(given, int8Type, construct, locationOf(node)) };
    if (order.length === 1) return rangeBound(kind, given, order[0], location);
    const message = 'RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column';
    throw new SqlError('42P20', message, { location });
  };
  const exclusions = [
    [frameOption.excludeRow, 'row'],
    [frameOption.excludeGroup, 'group'],
    [frameOption.excludeTies, 'ties'],
  ] as const;
  const exclude = exclusions.find(([bit]) => bits & bit)?.[1];
  return {
    unit,
    exclude,
    start: bound(definition.startOffset, 1),
    end: bound(definition.endOffset, 2),
  };
}

/** The edge is the row's sort key moved by the offset, in a type that both can be compared in. */
function rangeBound(
  kind: 'preceding' | 'following',
  given: Expression,
  { key, descending }: SortKey<Expression>,
  location: number | undefined,
): FrameBound<Expression> {
  const { category, displayName } = key.type;
  if (!'NDT'.includes(category) || key.type.name === 'money') {
    const message = `RANGE with offset PRECEDING/FOLLOWING is not supported for column type ${displayName}`;
    throw new SqlError('0A000', message, { location });
  }
  const isInteger = category === 'N' && key.type.ordering === int8Type.ordering;
  const type = isInteger ? int8Type : category === 'N' ? key.type : intervalType;
  const offset = coerce(given, type, noModifier, 'implicit');
  if (!offset) {
    const message = `RANGE with offset PRECEDING/FOLLOWING is not supported for column type ${displayName} and offset type ${given.type.displayName}`;
    throw new SqlError('0A000', message, { location });
  }
  // The edge may lie beyond the range of bigint, or beyond midnight.
  const wider = key.type === int8Type ? numericType : key.type === timeType && intervalType;
  const start = wider ? castTo(key, wider) : key;
  const moved = applyOperator((kind === 'preceding') === descending ? '+' : '-', start, offset);
  const [subject, edge] = unify([start, moved], 'RANGE', location).args;
  return { kind, offset, range: { subject, edge } };
}

export function mapWindowUse<To>(
  { call, partition, order }: WindowUse,
  map: (expression: Expression) => To,
): { call: WindowCall<To>; partition: To[]; order: SortKey<To>[] } {
  const bound = ({ kind, offset, range }: FrameBound<Expression>): FrameBound<To> => ({
    kind,
    offset: offset && map(offset),
    range: range && { subject: map(range.subject), edge: map(range.edge) },
  });
  const frame = { ...call.frame, start: bound(call.frame.start), end: bound(call.frame.end) };
  return {
    call: { ...call, args: call.args.map(map), filter: call.filter && map(call.filter), frame },
    partition: partition.map(map),
    order: order.map((by) => ({ ...by, key: map(by.key) })),
  };
}

/** One sort and one pass for each set of calls that agree on partition and order. */
export function windowed(input: Relation, uses: readonly WindowUse[], scope: Scope): Relation {
  if (uses.length === 0) return input;
  const { statement } = scope;
  // Each pass carries the columns of all the others.
  statement.spend(uses.length);
  const keysOf = <Key>(use: {
    partition: readonly Key[];
    order: readonly SortKey<Key>[];
  }): SortKey<Key>[] => [
    ...use.partition.map((key) => ({ key, descending: false, nullsFirst: false })),
    ...use.order,
  ];
  const wanted = keysOf(uses[0]);
  const alike = uses.filter((use) => {
    const keys = keysOf(use);
    return (
      use.partition.length === uses[0].partition.length &&
      keys.length === wanted.length &&
      keys.every((by, at) => sameSortKey(by, wanted[at], scope))
    );
  });
  // The calls share the first one's keys.
  const sharing = alike.map(({ call }) => ({ ...uses[0], call }));
  const inputs = new Set<Expression>();
  for (const use of sharing) mapWindowUse(use, (expression) => inputs.add(expression));
  const { relation, columns } = statement.project(input, [...inputs]);
  const columnOf = new Map([...inputs].map((expression, at) => [expression, columns[at]]));
  const bound = sharing.map((use) =>
    mapWindowUse(use, (expression) => columnOf.get(expression) as ColumnReference),
  );
  const done = new Set(alike);
  const [{ partition, order }] = bound;
  const sorted: Relation =
    wanted.length > 0 ? { kind: 'sort', input: relation, keys: keysOf(bound[0]) } : relation;
  const window = {
    kind: 'window',
    input: sorted,
    partition,
    order,
    calls: bound.map((use) => use.call),
  } as const;
  return windowed(
    window,
    uses.filter((use) => !done.has(use)),
    scope,
  );
}
