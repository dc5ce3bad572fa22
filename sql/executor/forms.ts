/** What each expression that evaluates all its arguments does with their values. */
import type { Call, Cast, Expression, Form, OperatorForm } from '../binder/expression.ts';
import { findCast } from '../functions/casts.ts';
import type { Implementation, ScalarRoutine } from '../functions/routine.ts';
import { noteValue } from '../memory.ts';
import { noteWork } from '../overrun.ts';
import { SqlArray } from '../types/array-value.ts';
import { SqlRecord } from '../types/record.ts';
import { noModifier, type SqlType, type Value } from '../types/type.ts';
import { KeySet } from './key-map.ts';
import { orderingOf } from './row-keys.ts';

export interface Combiner {
  /** Any NULL argument makes the result NULL, without a call. */
  readonly strict: boolean;
  readonly combine: Implementation<Value>;
}

/** Shorter arrays are searched faster than they are hashed. */
const hashedLengthMin = 9;

export function hasBoundedSize({ length, category }: SqlType): boolean {
  return length > 0 || category === 'N';
}

function noted(expression: Call | Cast, combine: Implementation<Value>): Implementation<Value> {
  if (hasBoundedSize(expression.type)) return combine;
  return (execution, ...values) => noteValue(combine(execution, ...values));
}

/** A call must be to a routine that does not block. */
export function combinerOf(expression: Call | Cast | Form | OperatorForm): Combiner {
  const lenient = (combine: Implementation<Value>): Combiner => ({ strict: false, combine });
  const strict = (combine: Implementation<Value>): Combiner => ({ strict: true, combine });
  switch (expression.kind) {
    case 'call': {
      const routine = expression.callee.routine as ScalarRoutine;
      return {
        strict: routine.strict,
        combine: noted(expression, routine.implement(expression.callee)),
      };
    }
    case 'cast':
      return strict(noted(expression, converter(expression)));
    case 'not':
      return strict((_, value) => !value);
    case 'isNull':
      return lenient((_, value) => value === null);
    case 'greatest':
    case 'least': {
      const ordering = orderingOf(expression);
      const sign = expression.kind === 'greatest' ? 1 : -1;
      const better = (best: Value, value: Value): Value =>
        best === null || (value !== null && sign * ordering.compare(value, best) > 0)
          ? value
          : best;
      return lenient((_, ...values) => values.reduce(better));
    }
    case 'record': {
      const names = (expression.type.fields ?? expression.fields ?? []).map(({ name }) => name);
      const types = expression.args.map(({ type }) => type);
      return lenient((_, ...values) => new SqlRecord(names, types, values));
    }
    case 'field':
      return strict((_, record, index) => (record as SqlRecord).values[index as number]);
    case 'subscript':
      if (expression.args[0].type.part) {
        return strict((_, parts, index, ...more) =>
          more.length > 0 ? null : ((parts as Value[])[index as number] ?? null),
        );
      }
      return strict((_, array, ...indexes) => (array as SqlArray).at(indexes as number[]));
    case 'slice':
      return strict((_, array, ...bounds) =>
        (array as SqlArray).slice(
          Array.from({ length: bounds.length / 2 }, (_slot, dimension) => ({
            lower: bounds[2 * dimension] as number,
            upper: bounds[2 * dimension + 1] as number,
          })),
        ),
      );
    case 'any':
    case 'all':
      return lenient(quantifier(expression));
    case 'distinct':
    case 'nullIf': {
      const equals = expression.operator.routine.implement(expression.operator);
      const same: Implementation<Value> = (execution, left, right) =>
        left === null || right === null ? left === right : equals(execution, left, right);
      return expression.kind === 'distinct'
        ? lenient((execution, left, right) => !same(execution, left, right))
        : lenient((execution, left, right) => (same(execution, left, right) ? null : left));
    }
  }
}

export function arrayFrom(args: readonly Expression[], values: Value[]): SqlArray {
  return args[0]?.type.element ? SqlArray.stack(values as SqlArray[]) : SqlArray.of(values);
}

function converter({ type, modifier = noModifier, explicit, args }: Cast): Implementation<Value> {
  const convert = findCast(args[0].type, type, 'explicit')?.convert ?? ((_, value) => value);
  const rule = (type.element ?? type).modifier;
  if (modifier === noModifier || !rule) return convert as Implementation<Value>;
  const fit = (value: Value): Value => rule.apply(value, modifier, explicit);
  return (execution, value) => {
    const converted = convert(execution, value, modifier);
    if (converted === null) return null;
    return type.element ? (converted as SqlArray).map(fit) : fit(converted);
  };
}

function quantifier({ kind, operator, args }: OperatorForm): Implementation<Value> {
  const test = operator.routine.implement(operator);
  // ANY ends at the first element that passes, and ALL at the first that fails.
  const decisive = kind === 'any';
  const isMembership = operator.routine.comparison === (decisive ? '=' : '<>');
  const ordering = orderingOf(args[0]);
  const sets = new WeakMap<SqlArray, KeySet>();
  return (execution, value, operand) => {
    const array = operand as SqlArray | null;
    if (array?.elements.length === 0) return !decisive;
    if (array === null || value === null) return null;
    if (isMembership && array.elements.length >= hashedLengthMin) {
      const set = sets.get(array) ?? KeySet.of(array.elements, ordering);
      sets.set(array, set);
      if (set.has(ordering.hashKey(value))) return decisive;
      return set.has(null) ? null : !decisive;
    }
    let result: Value = !decisive;
    for (const element of array.elements) {
      noteWork(1024);
      const outcome = element === null ? null : test(execution, value, element);
      if (outcome === decisive) return decisive;
      if (outcome === null) result = null;
    }
    return result;
  };
}
