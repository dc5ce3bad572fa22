/**
 * GROUPING SETS, ROLLUP and CUBE. Each input row is repeated once for each set, with the set's
 * number as one more key and NULL for the keys that the set lacks. One aggregation does the rest.
 */
import type { GroupingFunc, Node, SelectStmt } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { resolveFunction } from '../functions/resolve.ts';
import type { Resolved, SetRoutine } from '../functions/routine.ts';
import { SqlArray } from '../types/array-value.ts';
import { boolType, int4Type } from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType, Value } from '../types/type.ts';
import { bindAll } from './bind-expression.ts';
import { alwaysTrue, constant, or } from './expression-tools.ts';
import type { ColumnId, ColumnReference, Expression } from './expression.ts';
import { idsOf } from './relation-tools.ts';
import type { Aggregate, Projection, Relation } from './relation.ts';
import { inClause, type Scope } from './scope.ts';
import type { StatementContext } from './statement-context.ts';
import { locationOf } from './syntax.ts';

/** Each set lists positions in `keys`. A plain GROUP BY is one set of them all. */
export interface GroupBy {
  readonly keys: readonly Expression[];
  readonly sets: readonly (readonly number[])[];
}

/** A use of `GROUPING(...)`, whose column is replaced once the sets are known. */
export interface GroupingCall {
  readonly column: ColumnReference;
  readonly args: readonly Expression[];
  readonly location?: number;
}

const setsMax = 4096;
const groupingArgumentsMax = 31;

function checkSetCount(count: number): void {
  if (count > setsMax)
    throw new SqlError('54001', `too many grouping sets present (maximum ${setsMax})`);
}

function product(factors: number[][][]): number[][] {
  checkSetCount(factors.reduce((count, sets) => count * sets.length, 1));
  return factors.reduce(
    (sets, factor) => sets.flatMap((set) => factor.map((more) => [...set, ...more])),
    [[]],
  );
}

export function bindGroupBy(
  { groupClause = [], groupDistinct }: SelectStmt,
  bindKey: (node: Node) => Expression,
  { statement }: Scope,
): GroupBy {
  const keys: Expression[] = [];
  const positionsOf = (node: Node): number[] => {
    if ('RowExpr' in node && node.RowExpr.row_format === 'COERCE_IMPLICIT_CAST')
      return (node.RowExpr.args ?? []).flatMap(positionsOf);
    const key = bindKey(node);
    const known = keys.findIndex((other) => statement.same(other, key));
    return [known >= 0 ? known : keys.push(key) - 1];
  };
  const setsOf = (node: Node): number[][] => {
    if (!('GroupingSet' in node)) return [positionsOf(node)];
    const { kind, content = [] } = node.GroupingSet;
    if (kind === 'GROUPING_SET_SETS') return content.flatMap(setsOf);
    const units = content.map(positionsOf);
    if (kind === 'GROUPING_SET_CUBE') return product(units.map((unit) => [unit, []]));
    checkSetCount(units.length + 1);
    return Array.from({ length: units.length + 1 }, (_, dropped) =>
      units.slice(0, units.length - dropped).flat(),
    );
  };
  const sets = product(groupClause.map(setsOf));
  if (!groupDistinct) return { keys, sets };
  const byMembers = new Map(sets.map((set) => [[...new Set(set)].toSorted().join(), set]));
  return { keys, sets: [...byMembers.values()] };
}

export function bindGroupingCall(
  { args: nodes = [], location }: GroupingFunc,
  scope: Scope,
): Expression {
  const { aggregates, groupings, statement } = scope;
  if (!aggregates || !groupings)
    throw new SqlError('42803', `grouping operations are not allowed in ${scope.clause}`, {
      location,
    });
  if (nodes.length > groupingArgumentsMax)
    throw new SqlError('54023', 'GROUPING must have fewer than 32 arguments', { location });
  const args = bindAll(nodes, inClause(scope, 'GROUPING'));
  const same = groupings.find(
    (call) =>
      call.args.length === args.length &&
      call.args.every((one, at) => statement.same(one, args[at])),
  );
  if (same) return same.column;
  const column = statement.newColumn({ type: int4Type, name: 'GROUPING()' });
  groupings.push({ column, args, location: locationOf(nodes[0]) });
  return column;
}

/** The one of `values` that belongs to the set numbered `set`. */
function bySet(type: SqlType, values: Value[], set: Expression | undefined): Expression {
  if (!set) return constant(type, values[0]);
  return { kind: 'subscript', type, args: [constant(arrayOf(type), SqlArray.of(values)), set] };
}

/** One bit for each argument, set where the row's grouping set lacks it. */
export function groupingMask(
  { args, location }: GroupingCall,
  { keys, sets }: GroupBy,
  set: Expression | undefined,
  statement: StatementContext,
): Expression {
  const positions = args.map((one) => keys.findIndex((key) => statement.same(key, one)));
  if (positions.includes(-1)) {
    throw new SqlError(
      '42803',
      'arguments to GROUPING must be grouping expressions of the associated query level',
      { location },
    );
  }
  const masks = sets.map((members) =>
    positions.reduce((mask, position) => mask * 2 + Number(!members.includes(position)), 0),
  );
  return bySet(int4Type, masks, set);
}

/** Adds a row of NULLs, so that an empty set has its group even if there is no input. */
function withFillerRow({ relation, columns }: Projection, statement: StatementContext): Projection {
  const fresh = (): ColumnReference[] => columns.map((column) => statement.newColumn(column));
  const [fillers, merged] = [fresh(), fresh()];
  const values: Relation = {
    kind: 'values',
    tuples: [columns.map(({ type }) => constant(type, null))],
    ids: idsOf(fillers),
  };
  const [left, right] = [
    { relation, columns },
    { relation: values, columns: fillers },
  ];
  return {
    relation: { kind: 'setOperation', operation: 'union', all: true, left, right, columns: merged },
    columns: merged,
  };
}

/** The same aggregation for each of `sets`. The last of its groups is the set's number. */
export function overSets(
  { input, groups, calls }: Aggregate,
  sets: GroupBy['sets'],
  statement: StatementContext,
): Aggregate {
  const used = [
    ...groups,
    ...calls.flatMap(({ args, filter, order }) => [
      ...args,
      ...(filter ? [filter] : []),
      ...order.map(({ key }) => key),
    ]),
  ];
  const source = statement.project(input, [
    alwaysTrue,
    ...new Map(used.map((column) => [column.id, column])).values(),
  ]);
  const filled = withFillerRow(source, statement);
  const renamed = new Map<ColumnId, ColumnReference>(
    source.columns.map(({ id }, at) => [id, filled.columns[at]]),
  );
  const after = ({ id }: ColumnReference): ColumnReference => renamed.get(id) as ColumnReference;
  const [isReal] = filled.columns;
  const set = statement.newColumn({ type: int4Type, name: 'grouping set' });
  const callee = resolveFunction('generate_series', [int4Type, int4Type]) as Resolved<SetRoutine>;
  const numbering = {
    callee,
    args: [constant(int4Type, 1), constant(int4Type, sets.length)],
    ids: [set.id],
  };
  const repeated: Relation = {
    kind: 'filter',
    input: { kind: 'expand', input: filled.relation, calls: [numbering] },
    condition: or([
      isReal,
      bySet(
        boolType,
        sets.map((members) => members.length === 0),
        set,
      ),
    ]),
  };
  const keys = groups.map((group, position): Expression => {
    const member = bySet(
      boolType,
      sets.map((members) => members.includes(position)),
      set,
    );
    const { type, modifier } = group;
    return { kind: 'case', type, modifier, args: [member, after(group), constant(type, null)] };
  });
  const { relation, columns } = statement.project(repeated, [...keys, set]);
  return {
    kind: 'aggregate',
    input: relation,
    groups: columns,
    carried: [],
    calls: calls.map((call) => ({
      ...call,
      args: call.args.map(after),
      filter: call.filter ? after(call.filter) : isReal,
      order: call.order.map((by) => ({ ...by, key: after(by.key) })),
    })),
  };
}
