/** Building, searching and comparing expressions. */
import { findCast } from '../functions/casts.ts';
import type { OwnCall, Resolved, Routine } from '../functions/routine.ts';
import { boolType } from '../types/builtin.ts';
import { noModifier, type SqlType, type Value } from '../types/type.ts';
import type { ColumnId, Constant, Expression } from './expression.ts';
import { freeColumns, isVolatileRelation } from './relation-tools.ts';

export function constant(type: SqlType, value: Value): Constant {
  return { kind: 'constant', type, value };
}

export const alwaysTrue: Expression = constant(boolType, true);

export function and(conditions: readonly Expression[]): Expression {
  const args = conditions.flatMap(conjuncts);
  return args.length > 1 ? { kind: 'and', type: boolType, args } : (args[0] ?? alwaysTrue);
}

export function or(args: readonly Expression[]): Expression {
  return args.length > 1 ? { kind: 'or', type: boolType, args } : args[0];
}

export function not(condition: Expression): Expression {
  return { kind: 'not', type: boolType, args: [condition] };
}

export function isNull(value: Expression): Expression {
  return { kind: 'isNull', type: boolType, args: [value] };
}

export function conjuncts(condition: Expression): Expression[] {
  if (condition.kind === 'constant' && condition.value === true) return [];
  return condition.kind === 'and' ? condition.args.flatMap(conjuncts) : [condition];
}

export function argumentsOf(expression: Expression): readonly Expression[] {
  return 'args' in expression ? expression.args : [];
}

/** Visits parents first. Does not enter a subquery's relation. */
export function walk(expression: Expression, visit: (part: Expression) => void): void {
  visit(expression);
  for (const argument of argumentsOf(expression)) walk(argument, visit);
}

/** How many nodes it has, not counting those in a subquery's relation. */
export function sizeOf(expression: Expression): number {
  return argumentsOf(expression).reduce((size, part) => size + sizeOf(part), 1);
}

export function contains(expression: Expression, test: (part: Expression) => boolean): boolean {
  return test(expression) || argumentsOf(expression).some((part) => contains(part, test));
}

export function hasSubquery(expression: Expression): boolean {
  return contains(expression, (part) => part.kind === 'subquery');
}

/** Replaces the outermost parts for which `replace` gives something. */
export function rewrite(
  expression: Expression,
  replace: (part: Expression) => Expression | undefined,
): Expression {
  const replacement = replace(expression);
  if (replacement) return replacement;
  if (!('args' in expression)) return expression;
  const args = expression.args.map((part) => rewrite(part, replace));
  if (args.every((part, index) => part === expression.args[index])) return expression;
  return { ...expression, args } as Expression;
}

/** Includes the outer columns that subqueries read. */
export function referencedColumns(...expressions: readonly Expression[]): Set<ColumnId> {
  const ids = new Set<ColumnId>();
  for (const expression of expressions) addReferencedColumns(expression, ids);
  return ids;
}

export function addReferencedColumns(expression: Expression, ids: Set<ColumnId>): void {
  walk(expression, (part) => {
    if (part.kind === 'column') ids.add(part.id);
    if (part.kind === 'subquery') for (const id of freeColumns(part.relation)) ids.add(id);
  });
}

export function ownVolatility(expression: Expression): Routine['volatility'] {
  if (expression.kind === 'call') return expression.callee.routine.volatility;
  if ('operator' in expression) return expression.operator.routine.volatility;
  if (expression.kind === 'cast') {
    const from = expression.args[0].type;
    return findCast(from, expression.type, 'explicit')?.volatility ?? 'immutable';
  }
  if (expression.kind !== 'subquery') return 'immutable';
  return isVolatileRelation(expression.relation) ? 'volatile' : 'stable';
}

/** Undefined unless it is a call of one of the user's functions. */
export function ownCallOf(expression: Expression): OwnCall | undefined {
  return expression.kind === 'call' ? expression.callee.own : undefined;
}

export function ownCallsIn(expressions: readonly (Expression | undefined)[]): Resolved[] {
  const callees: Resolved[] = [];
  for (const expression of expressions) {
    if (expression)
      walk(
        expression,
        (part) => part.kind === 'call' && part.callee.own && callees.push(part.callee),
      );
  }
  return callees;
}

export function hasBuiltInEffects(expression: Expression): boolean {
  return contains(expression, (part) => !ownCallOf(part) && ownVolatility(part) === 'volatile');
}

/** Equal for two calls of one function that pass their arguments alike. */
export function calleeIdentity({ routine, own }: Resolved): unknown {
  return own ? [own.id, ...own.positions].join() : routine;
}

export function isImmutable(expression: Expression): boolean {
  return !contains(expression, (part) => ownVolatility(part) !== 'immutable');
}

export function isVolatile(expression: Expression): boolean {
  return contains(expression, (part) => ownVolatility(part) === 'volatile');
}

/** Looks through casts that change neither the value nor its order, as varchar to text. */
export function withoutRelabeling(expression: Expression): Expression {
  if (expression.kind !== 'cast' || (expression.modifier ?? noModifier) !== noModifier) {
    return expression;
  }
  const [inner] = expression.args;
  const same =
    inner.type === expression.type || findCast(inner.type, expression.type, 'explicit')?.keepsOrder;
  return same ? withoutRelabeling(inner) : expression;
}

/** The expression as it was written, before the binder fitted it to its place. */
export function withoutImplicitCasts(expression: Expression): Expression {
  const implicit = expression.kind === 'cast' && !expression.explicit;
  return implicit ? withoutImplicitCasts(expression.args[0]) : expression;
}

/** Decides whether two constants, parameters or subqueries are equal in every run of the plan. */
export type SameLeaf = (left: Expression, right: Expression) => boolean;

export function sameExpression(left: Expression, right: Expression, sameLeaf: SameLeaf): boolean {
  if (left === right) return true;
  if (left.type !== right.type) return false;
  if (left.kind === 'constant' || left.kind === 'parameter') return sameLeaf(left, right);
  if (left.kind !== right.kind) return false;
  if (identity(left) !== identity(right) && !(left.kind === 'subquery' && sameLeaf(left, right))) {
    return false;
  }
  const rightArgs = argumentsOf(right);
  const leftArgs = argumentsOf(left);
  return (
    leftArgs.length === rightArgs.length &&
    leftArgs.every((part, index) => sameExpression(part, rightArgs[index], sameLeaf))
  );
}

/** What tells apart nodes of one kind and type, besides their arguments. */
function identity(expression: Expression): unknown {
  if (expression.kind === 'column') return expression.id;
  if (expression.kind === 'call') return calleeIdentity(expression.callee);
  if (expression.kind === 'cast') return expression.modifier ?? noModifier;
  if (expression.kind === 'subquery')
    return expression.columns[expression.pick ?? 0] ?? expression.relation;
  return 'operator' in expression ? expression.operator.routine : undefined;
}
