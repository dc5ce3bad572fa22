/** The operators and functions of ranges. */
import { SqlError } from '../errors.ts';
import { boolType, textType } from '../types/builtin.ts';
import {
  bracketsOf,
  type Edge,
  type Edges,
  isFilled,
  type Range,
  type RangeType,
  rangeTypes,
} from '../types/range.ts';
import type { SqlType, Value } from '../types/type.ts';
import { defineOptional, defineScalar, nullable } from './define.ts';

export function holds({ compareEdges: order }: RangeType, range: Range, value: Value): boolean {
  const edge = { value, isAbove: false };
  return isFilled(range) && order(range[0], edge) <= 0 && order(edge, range[1]) < 0;
}

export function overlapOf(
  { compareEdges: order, between }: RangeType,
  left: Range,
  right: Range,
): Range {
  if (!isFilled(left) || !isFilled(right)) return [];
  return between(
    order(left[0], right[0]) >= 0 ? left[0] : right[0],
    order(left[1], right[1]) <= 0 ? left[1] : right[1],
  );
}

export function placementsOf({
  compareEdges: order,
}: RangeType): Record<string, (left: Edges, right: Edges) => boolean> {
  return {
    '&&': (left, right) => order(left[0], right[1]) < 0 && order(right[0], left[1]) < 0,
    '<<': (left, right) => order(left[1], right[0]) <= 0,
    '>>': (left, right) => order(right[1], left[0]) <= 0,
    '&<': (left, right) => order(left[1], right[1]) <= 0,
    '&>': (left, right) => order(right[0], left[0]) <= 0,
    '-|-': (left, right) => order(left[1], right[0]) === 0 || order(right[1], left[0]) === 0,
  };
}

function defineTests(type: RangeType): void {
  const order = type.compareEdges;
  const contains = (whole: Range, part: Range): boolean =>
    !isFilled(part) ||
    (isFilled(whole) && order(whole[0], part[0]) <= 0 && order(part[1], whole[1]) <= 0);
  defineScalar('@>', [type, type], boolType, (_, whole, part) => contains(whole, part));
  defineScalar('<@', [type, type], boolType, (_, part, whole) => contains(whole, part));
  defineScalar('@>', [type, type.subtype], boolType, (_, range, value) =>
    holds(type, range, value),
  );
  defineScalar('<@', [type.subtype, type], boolType, (_, value, range) =>
    holds(type, range, value),
  );

  for (const [sign, test] of Object.entries(placementsOf(type))) {
    defineScalar(
      sign,
      [type, type],
      boolType,
      (_, left, right) => isFilled(left) && isFilled(right) && test(left, right),
    );
  }
}

function notContiguous(operation: string): SqlError {
  return new SqlError('22000', `result of range ${operation} would not be contiguous`);
}

function defineCombinations(type: RangeType): void {
  const { compareEdges: order, between } = type;
  const lesser = (one: Edge, other: Edge): Edge => (order(one, other) < 0 ? one : other);
  const greater = (one: Edge, other: Edge): Edge => (order(one, other) > 0 ? one : other);
  const merged = (left: Range, right: Range): Range => {
    if (!isFilled(left) || !isFilled(right)) return isFilled(left) ? left : right;
    return [lesser(left[0], right[0]), greater(left[1], right[1])];
  };
  defineScalar('range_merge', [type, type], type, (_, left, right) => merged(left, right));
  defineScalar('+', [type, type], type, (_, left, right) => {
    const hasGap =
      isFilled(left) &&
      isFilled(right) &&
      order(lesser(left[1], right[1]), greater(left[0], right[0])) < 0;
    if (hasGap) throw notContiguous('union');
    return merged(left, right);
  });
  defineScalar('*', [type, type], type, (_, left, right) => overlapOf(type, left, right));
  defineScalar('-', [type, type], type, (_, left, right) => {
    if (!isFilled(left) || !isFilled(right)) return left;
    const below = between(left[0], lesser(right[0], left[1]));
    const above = between(greater(right[1], left[0]), left[1]);
    if (isFilled(below) && isFilled(above)) throw notContiguous('difference');
    return isFilled(below) ? below : above;
  });
}

function checkBrackets(brackets: string | null): string {
  if (brackets === null) {
    throw new SqlError('22000', 'range constructor flags argument must not be null');
  }
  if (/^[[(][\])]$/.test(brackets)) return brackets;
  throw new SqlError('42601', 'invalid range bound flags', {
    hint: 'Valid values are "[]", "[)", "(]", and "()".',
  });
}

export function defineBounds<T extends Value>(
  type: SqlType<T>,
  subtype: SqlType,
  spanOf: (value: T) => Range,
): void {
  const define = (name: string, returns: SqlType, read: (range: Range) => Value): void =>
    defineScalar(name, [type as SqlType], returns, (_, value) => read(spanOf(value as T)));
  define('isempty', boolType, (range) => !isFilled(range));
  for (const [at, side] of ['lower', 'upper'].entries()) {
    define(side, subtype, (range) => range.at(at)?.value ?? null);
    define(`${side}_inf`, boolType, (range) => range.at(at)?.value === null);
    define(
      `${side}_inc`,
      boolType,
      (range) => isFilled(range) && '[]'.includes(bracketsOf(range)[at]),
    );
  }
}

for (const type of rangeTypes) {
  const { subtype } = type;
  defineOptional(
    type.name,
    [subtype, subtype],
    [textType],
    type,
    (_, lower, upper, brackets = '[)') => type.fromBounds(lower, upper, checkBrackets(brackets)),
    nullable,
  );
  defineBounds(type, subtype, (range) => range);
  defineTests(type);
  defineCombinations(type);
}
