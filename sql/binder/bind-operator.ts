import type { A_Expr, Node } from '@pgsql/types';
import { schemaPrefix } from '../catalog/deparse.ts';
import { SqlError } from '../errors.ts';
import { resolveOperator } from '../functions/resolve.ts';
import type { Resolved, ScalarRoutine } from '../functions/routine.ts';
import { boolType, unknownType } from '../types/builtin.ts';
import { bindAll, bindExpression } from './bind-expression.ts';
import { bindIn } from './bind-in.ts';
import { rowValues } from './bind-record.ts';
import { bindRowSubquery } from './bind-subquery.ts';
import { castArguments } from './coerce.ts';
import { and, constant, isNull, not, or } from './expression-tools.ts';
import type { Expression, OperatorForm } from './expression.ts';
import { withRepeatedValue } from './repeated-value.ts';
import type { Scope } from './scope.ts';
import { builtinName, items } from './syntax.ts';
import { requireArrayOf } from './type-name.ts';
import { bindUpsertTest } from './upsert-test.ts';

export function bindOperator(node: A_Expr, scope: Scope): Expression {
  const { kind = 'AEXPR_OP', lexpr, rexpr, location } = node;
  const name = builtinName(node.name);
  switch (kind) {
    case 'AEXPR_OP':
    case 'AEXPR_LIKE':
    case 'AEXPR_ILIKE':
    case 'AEXPR_SIMILAR':
      return bindBinary(name, lexpr, rexpr, scope, location);
    case 'AEXPR_OP_ANY':
    case 'AEXPR_OP_ALL': {
      const [value, array] = [bindExpression(lexpr, scope), bindExpression(rexpr, scope)];
      return quantify(kind === 'AEXPR_OP_ANY' ? 'any' : 'all', name, value, array, location);
    }
    case 'AEXPR_DISTINCT':
      return bindDistinct(node, scope);
    case 'AEXPR_NOT_DISTINCT':
      return not(bindDistinct(node, scope));
    case 'AEXPR_NULLIF': {
      const [left, right] = [bindExpression(lexpr, scope), bindExpression(rexpr, scope)];
      const form = equalityForm('nullIf', left, right, location);
      return spelledOut(
        { ...form, type: form.args[0].type, modifier: form.args[0].modifier },
        scope,
      );
    }
    case 'AEXPR_IN':
      return bindIn(name, node, scope);
    case 'AEXPR_BETWEEN':
    case 'AEXPR_NOT_BETWEEN':
    case 'AEXPR_BETWEEN_SYM':
    case 'AEXPR_NOT_BETWEEN_SYM': {
      const inside = bindBetween(node, kind.endsWith('SYM'), scope);
      return kind.includes('NOT') ? not(inside) : inside;
    }
  }
}

function bindBetween(
  { lexpr, rexpr, location }: A_Expr,
  symmetric: boolean,
  scope: Scope,
): Expression {
  const test = <Bound>(
    [low, high]: Bound[],
    compare: (sign: string, bound: Bound) => Expression,
  ): Expression => {
    const forward = and([compare('>=', low), compare('<=', high)]);
    return symmetric ? or([forward, and([compare('>=', high), compare('<=', low)])]) : forward;
  };
  if (rowParts(lexpr))
    return test(items(rexpr), (sign, bound) => bindBinary(sign, lexpr, bound, scope, location));
  return withRepeatedValue(bindExpression(lexpr, scope), scope, (value) =>
    test(bindAll(items(rexpr), scope), (sign, bound) =>
      applyOperator(sign, value, bound, location),
    ),
  );
}

export function applyOperator(
  name: string,
  left: Expression | undefined,
  right: Expression,
  location?: number,
): Expression {
  const callee = resolveOperator(name, left?.type, right.type, location);
  const args = castArguments(left ? [left, right] : [right], callee.parameters);
  return { kind: 'call', syntax: 'operator', type: callee.returns, callee, args };
}

export function rowParts(node: Node | undefined): Node[] | undefined {
  return node && 'RowExpr' in node ? (node.RowExpr.args ?? []) : undefined;
}

export function requireBoolean(operator: Resolved<ScalarRoutine>, location?: number): void {
  if (operator.returns === boolType) return;
  const message = `operator ${operator.routine.name} must return type boolean here`;
  throw new SqlError('42804', message, { location });
}

/** Both sides' parts in pairs, if both are row constructors. */
function bindRowPairs(
  { lexpr, rexpr, location }: A_Expr,
  scope: Scope,
): [Expression, Expression][] | undefined {
  const [leftParts, rightParts] = [rowParts(lexpr), rowParts(rexpr)];
  const right =
    leftParts && (rightParts ? rowValues(rightParts, scope) : bindRowSubquery(rexpr, scope));
  if (!right) return undefined;
  const left = rowValues(leftParts, scope);
  if (left.length !== right.length || right.length === 0) {
    throw new SqlError('42601', 'unequal number of entries in row expressions', { location });
  }
  return left.map((part, index) => [part, right[index]]);
}

export function bindBinary(
  name: string,
  lexpr: Node | undefined,
  rexpr: Node | undefined,
  scope: Scope,
  location: number | undefined,
): Expression {
  const outcome = scope.wasUpdated && bindUpsertTest(name, lexpr, rexpr, scope);
  if (outcome) return outcome;
  const pairs = bindRowPairs({ lexpr, rexpr, location }, scope);
  if (pairs) return compareRows(name, pairs, location);
  const left = lexpr && bindExpression(lexpr, scope);
  return applyOperator(name, left, bindExpression(rexpr, scope), location);
}

function compareRows(
  name: string,
  pairs: readonly [Expression, Expression][],
  location: number | undefined,
): Expression {
  const compare = (sign: string, index: number): Expression =>
    applyOperator(sign, ...pairs[index], location);
  if (name === '=') return and(pairs.map((_, index) => compare('=', index)));
  if (name === '<>') return or(pairs.map((_, index) => compare('<>', index)));
  if (!['<', '<=', '>', '>='].includes(name)) {
    const message = `could not determine interpretation of row comparison operator ${name}`;
    throw new SqlError('0A000', message, { location });
  }
  if (pairs.length === 1) return compare(name, 0);
  // The first pair that is not plainly equal decides, so a NULL there makes the result NULL.
  const branches = pairs
    .slice(0, -1)
    .flatMap((pair, index) => [
      or([...pair.map(isNull), compare('<>', index)]),
      compare(name[0], index),
    ]);
  const args = [...branches, compare(name, pairs.length - 1)];
  // The leading bound is redundant, but an index can use it.
  return and([compare(`${name[0]}=`, 0), { kind: 'case', type: boolType, args }]);
}

export function equalityForm(
  kind: 'distinct' | 'nullIf',
  left: Expression,
  right: Expression,
  location: number | undefined,
): OperatorForm {
  const operator = resolveOperator('=', left.type, right.type, location);
  const [first, second] = castArguments([left, right], operator.parameters);
  return { kind, type: boolType, operator, args: [first, second] };
}

/** These forms have no place for the schema of an extension's operator, so they are printed without them. */
function spelledOut(form: OperatorForm, { statement }: Scope): Expression {
  const {
    kind,
    type,
    operator,
    args: [left, right],
  } = form;
  if (!statement.isPrinted || !schemaPrefix(operator.routine, statement.session)) return form;
  const equal = applyOperator('=', left, right);
  if (kind === 'nullIf') return { kind: 'case', type, args: [equal, constant(type, null), left] };
  return not({ kind: 'coalesce', type, args: [equal, and([isNull(left), isNull(right)])] });
}

function bindDistinct(node: A_Expr, scope: Scope): Expression {
  const pairs = bindRowPairs(node, scope) ?? [
    [bindExpression(node.lexpr, scope), bindExpression(node.rexpr, scope)],
  ];
  const isNullLiteral = (side: Expression): boolean =>
    side.kind === 'constant' && side.value === null;
  return or(
    pairs.map(([left, right]) => {
      if (isNullLiteral(right)) return not(isNull(left));
      if (isNullLiteral(left)) return not(isNull(right));
      return spelledOut(equalityForm('distinct', left, right, node.location), scope);
    }),
  );
}

export function quantify(
  kind: 'any' | 'all',
  name: string,
  value: Expression,
  array: Expression,
  location: number | undefined,
): Expression {
  const element = array.type === unknownType ? unknownType : array.type.element;
  if (!element) {
    throw new SqlError('42809', 'op ANY/ALL (array) requires array on right side', { location });
  }
  const operator = resolveOperator(name, value.type, element, location);
  requireBoolean(operator, location);
  const types = [operator.parameters[0], requireArrayOf(operator.parameters[1])];
  const [left, right] = castArguments([value, array], types);
  return { kind, type: boolType, operator, args: [left, right] };
}
