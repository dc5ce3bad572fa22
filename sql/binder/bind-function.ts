import type { FuncCall } from '@pgsql/types';
import { SqlError, unsupported } from '../errors.ts';
import { orderedSetNames } from '../functions/ordered-sets.ts';
import { routinesNamed } from '../functions/registry.ts';
import { resolveFunction } from '../functions/resolve.ts';
import type {
  AggregateRoutine,
  Resolved,
  ScalarRoutine,
  SetRoutine,
} from '../functions/routine.ts';
import { overArray } from '../functions/variadic.ts';
import { anyType, float8Type, recordType, textType, unknownType } from '../types/builtin.ts';
import { arrayOf, findType } from '../types/registry.ts';
import { noModifier } from '../types/type.ts';
import { isForBuiltIn, ownFunctionsFor, resolveAmongOwn } from '../user-functions/bind-call.ts';
import { bindAll, bindCondition, bindExpression } from './bind-expression.ts';
import { recordOf } from './bind-record.ts';
import { bindWindowCall } from './bind-window.ts';
import { positionalArguments } from './call-arguments.ts';
import { castArguments, castTo, coerce, requireOrdering, settled, sharedFields } from './coerce.ts';
import {
  calleeIdentity,
  constant,
  isVolatile,
  referencedColumns,
  withoutImplicitCasts,
} from './expression-tools.ts';
import type { ColumnId, Expression } from './expression.ts';
import { sameSortKey, sortKey } from './ordering.ts';
import { idsOf } from './relation-tools.ts';
import type { AggregateCall } from './relation.ts';
import { inClause, isOuterColumn, type Scope } from './scope.ts';
import { bodies, builtinName, rejectUnknown } from './syntax.ts';

const aggregateSyntax = {
  agg_star: (name: string) => `${name}(*)`,
  agg_distinct: () => 'DISTINCT',
  agg_order: () => 'ORDER BY',
  agg_filter: () => 'FILTER',
} as const;

/** Resolves the call's name and casts its arguments. */
export function resolveCall(
  name: string,
  given: readonly Expression[],
  location?: number,
): { callee: Resolved; args: Expression[] } {
  const types = given.map((argument) => argument.type);
  if (name === 'unnest' && types.length === 1 && types[0] === unknownType) {
    // PostgreSQL has it for more than arrays, and so cannot choose.
    throw new SqlError('42725', 'function unnest(unknown) is not unique', {
      hint: 'Could not choose a best candidate function. You might need to add explicit type casts.',
      location,
    });
  }
  const callee = resolveFunction(name, types, location);
  return withColumns(callee, castArguments(given, callee.parameters));
}

function withColumns(
  callee: Resolved,
  args: Expression[],
): { callee: Resolved; args: Expression[] } {
  // `json_populate_record` and its relatives give the columns of their first argument.
  const populates =
    callee.routine.kind === 'set' && !callee.own && callee.parameters[0] === recordType;
  return { callee: populates ? { ...callee, columns: args[0].fields } : callee, args };
}

/** Undefined if the user has no function of that name. */
function resolveIfOwn(
  node: FuncCall,
  scope: Scope,
  inFrom: boolean,
): { callee: Resolved; args: Expression[] } | undefined {
  const functions = ownFunctionsFor(node, scope.statement.session);
  if (functions.length === 0 || isForBuiltIn(node, functions)) return undefined;
  const [only, ...more] = node.args ?? [];
  const isLiteral = only && more.length === 0 && 'A_Const' in only && only.A_Const.sval;
  if (isLiteral && !('frozen' in node) && findType(builtinName(node.funcname))) return undefined;
  const { callee, args } = resolveAmongOwn(node, functions, scope, inFrom);
  return withColumns(callee, args);
}

/** Binds the arguments too. Undefined for VARIADIC, and for what may be a cast that is written as a call. */
export function resolveWritten(
  node: FuncCall,
  scope: Scope,
  inFrom = false,
): { callee: Resolved; args: Expression[] } | undefined {
  const own = resolveIfOwn(node, scope, inFrom);
  if (own) return own;
  const name = builtinName(node.funcname);
  if (node.func_variadic || (node.args?.length === 1 && findType(name))) return undefined;
  return resolveCall(name, bindAll(positionalArguments(node), scope), node.location);
}

function bindVariadic(
  name: string,
  given: Expression[],
  scope: Scope,
  location?: number,
): Expression {
  const last = given[given.length - 1];
  const array = last.resolve?.(arrayOf(textType)) ?? last;
  const { element } = array.type;
  if (!element) throw new SqlError('42804', 'VARIADIC argument must be an array', { location });
  const { callee, args } = resolveCall(
    name,
    [...given.slice(0, -1), constant(element, null)],
    location,
  );
  const { routine } = callee;
  if (
    routine.kind !== 'scalar' ||
    !routine.variadic ||
    routine.parameters.length !== given.length
  ) {
    throw new SqlError('42883', `function ${name} with a VARIADIC argument here does not exist`, {
      location,
    });
  }
  if (scope.refuseSubqueries) throw unsupported(`VARIADIC in ${scope.refuseSubqueries}`, location);
  const values = castTo(array, arrayOf(callee.parameters[given.length - 1]));
  return {
    kind: 'call',
    syntax: 'function',
    type: callee.returns,
    callee: overArray({ ...callee, routine }, values.type),
    args: [...args.slice(0, -1), values],
    variadic: true,
  };
}

export function bindFunctionCall(node: FuncCall, scope: Scope): Expression {
  const { location } = node;
  if (node.agg_within_group || orderedSetNames.has(builtinName(node.funcname)))
    return bindOrderedSet(node, scope);
  const clauses = node.func_variadic
    ? ['func_variadic']
    : ['over', ...Object.keys(aggregateSyntax)];
  rejectUnknown(node, ['funcname', 'args', 'funcformat', 'frozen', ...clauses], 'a function call');
  const name = builtinName(node.funcname);
  const own = resolveIfOwn(node, scope, false);
  if (own) return bindResolved(node, own, scope);
  const given = bindAll(positionalArguments(node), scope);
  if (node.func_variadic) return bindVariadic(name, given, scope, location);
  // `point('(1,2)')` is a cast too, though there are functions of that name.
  const mayCast =
    given.length === 1 &&
    ('SX'.includes(given[0].type.category) || routinesNamed(name).length === 0);
  const asType = mayCast ? findType(name) : undefined;
  const asCast = asType && coerce(given[0], asType, noModifier, 'explicit');
  if (asCast) return asCast;

  refuseUntypedParameters(name, given, scope, location);
  return bindResolved(node, resolveCall(name, given, location), scope);
}

function bindResolved(
  node: FuncCall,
  { callee, args }: { callee: Resolved; args: Expression[] },
  scope: Scope,
): Expression {
  const { location } = node;
  const name = builtinName(node.funcname);
  const { routine } = callee;
  if (node.over) {
    if (routine.kind === 'aggregate' || routine.kind === 'window') {
      return bindWindowCall(node, { ...callee, routine }, args, scope);
    }
    const message = `OVER specified, but ${name} is not a window function nor an aggregate function`;
    throw new SqlError('42809', message, { location });
  }
  if (routine.kind === 'window') {
    throw new SqlError('42809', `window function ${name} requires an OVER clause`, { location });
  }
  if (routine.kind === 'aggregate') return bindAggregate(node, { ...callee, routine }, args, scope);
  for (const [field, describe] of Object.entries(aggregateSyntax)) {
    if (!(field in node)) continue;
    const message = `${describe(name)} specified, but ${name} is not an aggregate function`;
    throw new SqlError('42809', message, { location });
  }
  if (routine.kind === 'set') return bindSetCall({ ...callee, routine }, args, scope, location);
  const type = callee.returns;
  const fields = callee.own ? callee.columns : sharedFields(type, args);
  const keywords = node.funcformat === 'COERCE_SQL_SYNTAX' || undefined;
  return {
    kind: 'call',
    syntax: 'function',
    keywords,
    type,
    fields,
    callee: { ...callee, routine },
    args,
  };
}

/** A function that takes any type, such as `concat`, cannot decide the type of a parameter. */
function refuseUntypedParameters(
  name: string,
  given: readonly Expression[],
  { statement }: Scope,
  location: number | undefined,
): void {
  if (!given.some(({ kind, type }) => kind === 'parameter' && type === unknownType)) return;
  const types = given.map(({ type }) => type);
  const { parameters } = resolveFunction(name, types, location).routine;
  for (const [at, value] of given.entries()) {
    if ((parameters[at] ?? parameters.at(-1)) === anyType)
      statement.slots.requireTyped(value, location);
  }
}

/** `f(x) WITHIN GROUP (ORDER BY y)` is `f(x, array_agg(y ORDER BY y))`. */
function bindOrderedSet(node: FuncCall, scope: Scope): Expression {
  const { funcname, args: direct, agg_order, agg_filter, location } = node;
  const name = builtinName(funcname);
  if (!orderedSetNames.has(name)) throw unsupported(`WITHIN GROUP with ${name}`, location);
  if (!node.agg_within_group) {
    throw new SqlError('42809', `WITHIN GROUP is required for ordered-set aggregate ${name}`, {
      location,
    });
  }
  rejectUnknown(
    node,
    ['funcname', 'args', 'funcformat', 'agg_order', 'agg_filter', 'agg_within_group'],
    `a call of ${name}`,
  );
  const values = bodies(agg_order, 'SortBy').map((by) => {
    const value = settled(bindExpression(by.node, scope));
    if (value.type.element) throw unsupported(`${name} over arrays`, location);
    const { callee, args } = resolveCall('array_agg', [value], location);
    return bindAggregate(
      { agg_order, agg_filter, location },
      callee as Resolved<AggregateRoutine>,
      args,
      scope,
    );
  });
  const fractions = bindAll(direct, scope).map((one) => one.resolve?.(float8Type) ?? one);
  const { callee, args } = resolveCall(name, [...fractions, ...values], location);
  return {
    kind: 'call',
    syntax: 'function',
    type: callee.returns,
    callee: callee as Resolved<ScalarRoutine>,
    args,
  };
}

/** Such a function, `json_to_record` for one, is told its columns by the query. */
export function needsColumnList({
  routine,
  own,
  returns,
  columns = routine.columns,
}: Resolved): boolean {
  return routine.kind === 'set' && (own ? returns : routine.returns) === recordType && !columns;
}

function bindSetCall(
  resolved: Resolved<SetRoutine>,
  args: Expression[],
  scope: Scope,
  location: number | undefined,
): Expression {
  if (!scope.setCalls) {
    const message = `set-returning functions are not allowed in ${scope.clause}`;
    throw new SqlError('0A000', message, { location });
  }
  // A function of the user's gives its rows whole.
  const callee = resolved.own ? { ...resolved, columns: undefined } : resolved;
  if (needsColumnList(callee) && !callee.own) {
    throw new SqlError(
      '0A000',
      'function returning record called in context that cannot accept type record',
    );
  }
  const outputs = callee.columns ??
    callee.routine.columns ?? [{ name: callee.routine.name, type: callee.returns }];
  // GROUP BY or ORDER BY may repeat a call of the select list, and then means the same rows.
  const earlier = scope.setCalls.find(
    (call) =>
      calleeIdentity(call.callee) === calleeIdentity(callee) &&
      sameExpressions(call.args, args, scope) &&
      !args.some(isVolatile),
  );
  const columns = outputs.map((output, at) => {
    const column = scope.statement.newColumn(output);
    return earlier ? { ...column, id: earlier.ids[at] } : column;
  });
  if (!earlier) scope.setCalls.push({ callee, args, ids: idsOf(columns) });
  if (columns.length === 1 && !callee.columns)
    return {
      ...columns[0],
      fields: callee.own ? resolved.columns : sharedFields(callee.returns, args),
    };
  const row = recordOf(outputs.map(({ name }, at) => ({ name, expression: columns[at] })));
  // `json_populate_record` gives the type of its first argument.
  const base =
    !callee.own && callee.parameters[0] === recordType && withoutImplicitCasts(args[0]).type;
  return base && base.fields ? castTo(row, base) : row;
}

function isOuter(scope: Scope, id: ColumnId): boolean {
  for (let level = scope.parent; level; level = level.parent) {
    if (level.aggregates?.some((call) => call.id === id)) return true;
  }
  return isOuterColumn(scope, id);
}

/** An aggregate that reads only an outer query's columns is computed by that query. */
function owningScope(read: readonly ColumnId[], written: Scope): Scope {
  let scope = written;
  while (scope.parent && read.length > 0 && read.every((id) => isOuter(scope, id)))
    scope = scope.parent;
  return scope;
}

function bindAggregate(
  node: FuncCall,
  callee: Resolved<AggregateRoutine>,
  args: Expression[],
  written: Scope,
): Expression {
  const { location } = node;
  const order = bodies(node.agg_order, 'SortBy').map((by) =>
    sortKey(by, settled(bindExpression(by.node, inClause(written, 'aggregate ORDER BY')))),
  );
  const filter =
    node.agg_filter && bindCondition(node.agg_filter, inClause(written, 'FILTER'), 'FILTER');
  const keys = order.map((by) => by.key);
  const read = [...referencedColumns(...args, ...keys, ...(filter ? [filter] : []))];
  const scope = owningScope(read, written);
  const { statement, aggregates } = scope;
  if (!aggregates) {
    const message = `aggregate functions are not allowed in ${scope.clause}`;
    throw new SqlError('42803', message, { location });
  }
  const inner =
    aggregates.find((call) => read.includes(call.id)) ??
    scope.groupings?.find((call) => read.includes(call.column.id));
  if (inner) {
    throw new SqlError('42803', 'aggregate function calls cannot be nested', {
      location: inner.location,
    });
  }
  if (scope.windows?.uses.some(({ call }) => read.includes(call.id))) {
    const message = 'aggregate function calls cannot contain window function calls';
    throw new SqlError('42803', message, { location });
  }
  if (scope.setCalls?.some((call) => read.includes(call.ids[0]))) {
    const message = 'aggregate function calls cannot contain set-returning function calls';
    throw new SqlError('0A000', message, { location });
  }
  if (args.length === 0 && !node.agg_star) {
    const message = `${callee.routine.name}(*) must be used to call a parameterless aggregate function`;
    throw new SqlError('42809', message, { location });
  }
  const distinct = node.agg_distinct ?? false;
  if (distinct) for (const argument of args) requireOrdering(argument.type, 'equality', location);
  const isArgument = (key: Expression): boolean =>
    args.some((one) => statement.same(withoutImplicitCasts(one), withoutImplicitCasts(key)));
  if (distinct && !keys.every(isArgument)) {
    const message =
      'in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list';
    throw new SqlError('42P10', message, { location });
  }
  const call = { callee, args: args.map((one) => onlyIf(filter, one)), distinct, filter, order };
  const id = aggregates.find((other) => sameAggregate(other, call, scope))?.id;
  const fields = sharedFields(callee.returns, args);
  if (id !== undefined) return { kind: 'column', id, type: callee.returns, fields };
  const column = statement.newColumn({
    type: callee.returns,
    name: `${callee.routine.name}()`,
    args,
  });
  aggregates.push({ ...call, id: column.id, location });
  return { ...column, fields };
}

/** An argument that could fail must not be evaluated for the rows that FILTER leaves out. */
function onlyIf(filter: Expression | undefined, value: Expression): Expression {
  if (!filter || !('args' in value)) return value;
  return { kind: 'case', type: value.type, args: [filter, value, constant(value.type, null)] };
}

function sameAggregate(
  one: AggregateCall<Expression>,
  other: Omit<AggregateCall<Expression>, 'id'>,
  scope: Scope,
): boolean {
  return (
    one.callee.routine === other.callee.routine &&
    one.distinct === other.distinct &&
    sameExpressions(one.args, other.args, scope) &&
    sameExpressions(one.filter ? [one.filter] : [], other.filter ? [other.filter] : [], scope) &&
    one.order.length === other.order.length &&
    one.order.every((by, at) => sameSortKey(by, other.order[at], scope))
  );
}

function sameExpressions(
  left: readonly Expression[],
  right: readonly Expression[],
  { statement }: Scope,
): boolean {
  return left.length === right.length && left.every((one, at) => statement.same(one, right[at]));
}
