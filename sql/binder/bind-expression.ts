import type {
  A_ArrayExpr,
  A_Indirection,
  BoolExpr,
  BooleanTest,
  CaseExpr,
  CollateClause,
  Node,
  NullTest,
  TypeCast,
} from '@pgsql/types';
import { castToDomain } from '../catalog/domains.ts';
import { SqlError, unsupported } from '../errors.ts';
import { extensionOfType } from '../functions/extension-members.ts';
import { rowIsNotNull, rowIsNull } from '../functions/row-tests.ts';
import { boolType, recordType, textType } from '../types/builtin.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import { bindFunctionCall } from './bind-function.ts';
import { applyOperator, bindOperator } from './bind-operator.ts';
import { bindRow, bindValueFor, rowValues, selectField, wholeRow } from './bind-record.ts';
import { bindSubquery } from './bind-subquery.ts';
import { castTo, requireOrdering, requireType, settled, unify } from './coerce.ts';
import { and, argumentsOf, constant, isNull, not, or } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { bindGroupingCall } from './grouping-sets.ts';
import { withRepeatedValue } from './repeated-value.ts';
import { castToRowType, relationNamedBy } from './row-types.ts';
import { findColumn, findSource, useColumn, type Scope } from './scope.ts';
import { bindSubscripts } from './subscripts.ts';
import { bodies, builtinName, located, locationOf, names, unsupportedNode } from './syntax.ts';
import { bindTypeOrDomain, requireArrayOf } from './type-name.ts';
import { bindValueFunction, valueFunctionName } from './value-functions.ts';
import { bindLiteral } from './views.ts';

export function bindExpression(node: Node | undefined, scope: Scope): Expression {
  const { slots } = scope.statement;
  if (!node) return slots.literal({ isnull: true });
  scope.statement.visitExpression(node);
  if ('A_Const' in node) return bindLiteral(node.A_Const, scope.statement);
  if ('ParamRef' in node) {
    const { number = 0, location } = node.ParamRef;
    const { parameters } = scope.statement;
    if (!parameters) return slots.parameter(number, location);
    if (parameters[number - 1]) return parameters[number - 1];
    throw new SqlError('42P02', `there is no parameter $${number}`, { location });
  }
  if ('ColumnRef' in node) {
    const { fields = [], location } = node.ColumnRef;
    if (fields.some((field) => 'A_Star' in field)) {
      return wholeRow(findSource(scope, names(fields).slice(0, -1), location), scope, location);
    }
    return useColumn(scope, findColumn(scope, names(fields), location), location);
  }
  if ('A_Expr' in node) return bindOperator(node.A_Expr, scope);
  if ('BoolExpr' in node) return bindBoolean(node.BoolExpr, scope);
  if ('TypeCast' in node) return bindCast(node.TypeCast, scope);
  if ('FuncCall' in node) return bindFunctionCall(node.FuncCall, scope);
  if ('SQLValueFunction' in node) {
    const written = node.SQLValueFunction;
    const precision = written.op?.endsWith('_N') ? `(${written.typmod ?? 0})` : '';
    const spelling = valueFunctionName(written).toUpperCase() + precision;
    return { ...bindValueFunction(written), spelling };
  }
  if ('NullTest' in node) return bindNullTest(node.NullTest, scope);
  if ('BooleanTest' in node) return bindBooleanTest(node.BooleanTest, scope);
  if ('CaseExpr' in node) return bindCase(node.CaseExpr, scope);
  if ('SubLink' in node) return bindSubquery(node.SubLink, scope);
  if ('A_ArrayExpr' in node) return bindArray(node.A_ArrayExpr, scope);
  if ('GroupingFunc' in node) return bindGroupingCall(node.GroupingFunc, scope);
  if ('A_Indirection' in node) return bindIndirection(node.A_Indirection, scope);
  if ('RowExpr' in node) return bindRow(node.RowExpr.args ?? [], scope);
  if ('CollateClause' in node) return bindCollate(node.CollateClause, scope);
  if ('CoalesceExpr' in node) {
    const { args, location } = node.CoalesceExpr;
    const branches = bindAll(args, scope);
    return { kind: 'coalesce', ...unify(branches, 'COALESCE', location) };
  }
  if ('MinMaxExpr' in node) {
    const { op, args, location } = node.MinMaxExpr;
    const kind = op === 'IS_LEAST' ? 'least' : 'greatest';
    const unified = unify(bindAll(args, scope), kind.toUpperCase(), location);
    requireOrdering(unified.type, 'ordering', location);
    return { kind, ...unified };
  }
  if ('SetToDefault' in node) {
    throw new SqlError('42601', 'DEFAULT is not allowed in this context', {
      location: locationOf(node),
    });
  }
  throw unsupportedNode(node);
}

export function bindAll(nodes: readonly Node[] | undefined, scope: Scope): Expression[] {
  return (nodes ?? []).map((node) => bindExpression(node, scope));
}

/** A missing condition holds. */
export function bindCondition(node: Node | undefined, scope: Scope, construct: string): Expression {
  if (!node) return and([]);
  const condition = bindExpression(node, scope);
  if (condition.type === boolType) return condition;
  return requireType(condition, boolType, construct, locationOf(node));
}

function bindBoolean({ boolop, args = [] }: BoolExpr, scope: Scope): Expression {
  const construct = boolop === 'AND_EXPR' ? 'AND' : boolop === 'OR_EXPR' ? 'OR' : 'NOT';
  const conditions = args.map((node) => bindCondition(node, scope, construct));
  if (construct === 'NOT') return not(conditions[0]);
  return construct === 'AND' ? and(conditions) : or(conditions);
}

function bindCast({ arg, typeName = {}, location }: TypeCast, scope: Scope): Expression {
  const { session, recorder } = scope.statement;
  const plain = !typeName.arrayBounds && !typeName.typmods;
  const relation = plain && located(typeName.location, () => relationNamedBy(typeName, session));
  if (relation) return castToRowType(bindRowValue(arg, scope), relation, scope, location);
  const { type, modifier, domainId } = bindTypeOrDomain(typeName, session, recorder);
  const value =
    arg && 'A_ArrayExpr' in arg && type.element
      ? bindArray(arg.A_ArrayExpr, scope, type, modifier)
      : bindValueFor(arg, type, scope);
  const cast = castTo(value, type, modifier, location);
  if (domainId !== undefined) return castToDomain(cast, domainId);
  if (modifier !== noModifier || (cast.modifier ?? noModifier) === noModifier) return cast;
  return { kind: 'cast', type, modifier, explicit: true, args: [cast] };
}

/** The literals in `ROW(...)` are left without a type, for a cast to give them theirs. */
function bindRowValue(node: Node | undefined, scope: Scope): Expression {
  if (!node || !('RowExpr' in node)) return bindExpression(node, scope);
  const args = rowValues(node.RowExpr.args ?? [], scope);
  return {
    kind: 'record',
    type: recordType,
    fields: args.map(({ type }) => ({ name: '', type })),
    args,
  };
}

function bindNullTest({ arg, nulltesttype }: NullTest, scope: Scope): Expression {
  const value = bindExpression(arg, scope);
  const isRow = value.type === recordType || value.type.fields;
  if (isRow && (value.kind !== 'record' || value.type.fields || scope.statement.isPrinted)) {
    const routine = nulltesttype === 'IS_NULL' ? rowIsNull : rowIsNotNull;
    const callee = { routine, parameters: [value.type], returns: boolType };
    return { kind: 'call', syntax: 'operator', type: boolType, callee, args: [value] };
  }
  const parts = isRow ? argumentsOf(value) : [value];
  return and(parts.map((part) => (nulltesttype === 'IS_NULL' ? isNull(part) : not(isNull(part)))));
}

function bindBooleanTest({ arg, booltesttype = 'IS_TRUE' }: BooleanTest, scope: Scope): Expression {
  const value = bindCondition(arg, scope, booltesttype.replaceAll('_', ' '));
  const test: Expression = booltesttype.endsWith('UNKNOWN')
    ? isNull(value)
    : {
        kind: 'coalesce',
        type: boolType,
        args: [booltesttype.endsWith('TRUE') ? value : not(value), constant(boolType, false)],
      };
  return {
    ...(booltesttype.includes('NOT') ? not(test) : test),
    test: booltesttype.replaceAll('_', ' '),
  };
}

function bindCase(node: CaseExpr, outer: Scope): Expression {
  const scope = { ...outer, clause: outer.setCalls ? 'CASE' : outer.clause, setCalls: undefined };
  const branches = bodies(node.args, 'CaseWhen');
  const subject = node.arg && settled(bindExpression(node.arg, scope));
  const build = (tested: Expression | undefined): Expression => {
    const conditions = branches.map(({ expr, location }) =>
      tested
        ? applyOperator('=', tested, bindExpression(expr, scope), location)
        : bindCondition(expr, scope, 'CASE/WHEN'),
    );
    // The ELSE result comes first when the common type is chosen.
    const results = [node.defresult, ...branches.map((branch) => branch.result)];
    const bound = results.map((result) => bindExpression(result, scope));
    const { type, modifier, fields, args } = unify(bound, 'CASE', locationOf(branches[0].result));
    const pairs = conditions.flatMap((condition, index) => [condition, args[index + 1]]);
    return { kind: 'case', type, modifier, fields, args: [...pairs, args[0]] };
  };
  return subject
    ? withRepeatedValue(subject, scope, build, !extensionOfType(subject.type))
    : build(undefined);
}

function bindArray(
  node: A_ArrayExpr,
  scope: Scope,
  wanted?: SqlType,
  modifier?: number,
): Expression {
  const elements = (node.elements ?? []).map((element) =>
    'A_ArrayExpr' in element
      ? bindArray(element.A_ArrayExpr, scope, wanted, modifier)
      : bindValueFor(element, wanted?.element, scope),
  );
  if (wanted?.element) {
    const type = elements.some((element) => element.type.element) ? wanted : wanted.element;
    const args = elements.map((element) =>
      castTo(element.resolve?.(type, modifier) ?? element, type),
    );
    return { kind: 'array', type: wanted, args };
  }
  if (elements.length === 0) {
    throw new SqlError('42P18', 'cannot determine type of empty array', {
      hint: 'Explicitly cast to the desired type, for example ARRAY[]::integer[].',
      location: node.location,
    });
  }
  const unified = unify(elements, 'ARRAY', node.location);
  return { kind: 'array', ...unified, type: requireArrayOf(unified.type) };
}

function bindIndirection({ arg, indirection = [] }: A_Indirection, scope: Scope): Expression {
  const location = locationOf(arg);
  let value = bindExpression(arg, scope);
  for (let at = 0; at < indirection.length;) {
    const from = at;
    while (at < indirection.length && 'A_Indices' in indirection[at]) at++;
    value =
      at > from
        ? bindSubscripts(value, bodies(indirection.slice(from, at), 'A_Indices'), scope, location)
        : selectField(value, names([indirection[at++]])[0], location);
  }
  return value;
}

/** These all sort by bytes, as everything here does. */
const byteOrderCollations = new Set(['default', 'C', 'POSIX', 'C.utf8', 'C.UTF-8', 'ucs_basic']);

function bindCollate({ arg, collname, location }: CollateClause, scope: Scope): Expression {
  const name = builtinName(collname);
  if (!byteOrderCollations.has(name)) throw unsupported(`collation "${name}"`, location);
  const value = settled(bindExpression(arg, scope));
  if ((value.type.element ?? value.type).category === textType.category)
    return { ...value, collation: name };
  const message = `collations are not supported by type ${value.type.displayName}`;
  throw new SqlError('42804', message, { location });
}
