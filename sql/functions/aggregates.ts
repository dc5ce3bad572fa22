/** The general-purpose aggregates. */
import { SqlError } from '../errors.ts';
import { noteValue } from '../memory.ts';
import { checkElementCount, sameDimensions, SqlArray } from '../types/array-value.ts';
import * as types from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import { checkLength } from '../types/errors.ts';
import { checkInt8, type Int8, narrow } from '../types/integer.ts';
import type { Numeric } from '../types/numeric.ts';
import { orderingOf } from '../types/ordering.ts';
import type { Ordering, SqlType, Value } from '../types/type.ts';

import { integerTypes, toFloat4 } from './conversions.ts';
import { addIntervals, divideInterval } from './datetime-math.ts';
import { defineAggregate, nullable } from './define.ts';
import { addFloats } from './float-math.ts';
import { addMoney } from './money.ts';
import { divideNumerics } from './numeric-math.ts';
import type { Accumulator } from './routine.ts';
import { Count, IntegerSum, NumericSum } from './sums.ts';

const { boolType, float4Type, float8Type, int8Type, intervalType, numericType } = types;

/** Combines values two at a time. Over no rows it gives NULL. */
class Fold<T extends Value> implements Accumulator {
  readonly #combine: (state: T, value: T) => T;
  readonly #finish: ((state: T, count: number) => Value) | undefined;
  #state: T | null = null;
  #count = 0;

  constructor(combine: (state: T, value: T) => T, finish?: (state: T, count: number) => Value) {
    this.#combine = combine;
    this.#finish = finish;
  }

  add(value: T): void {
    this.#state = this.#state === null ? value : this.#combine(this.#state, value);
    this.#count++;
  }

  result(): Value {
    return this.#state === null || !this.#finish
      ? this.#state
      : this.#finish(this.#state, this.#count);
  }
}

export function defineFold<T extends Value>(
  name: string,
  type: SqlType<T>,
  returns: SqlType,
  combine: (state: T, value: T) => NoInfer<T>,
  finish?: (state: T, count: number) => Value,
): void {
  defineAggregate(name, [type as SqlType], returns, () => new Fold(combine, finish));
}

function mean(sum: Numeric, count: number): Numeric {
  return divideNumerics(sum, Decimal.of(count));
}

defineAggregate('count', [], int8Type, () => new Count());
defineAggregate('count', [types.anyType], int8Type, () => new Count());
defineAggregate('regr_count', [float8Type, float8Type], int8Type, () => new Count());

for (const [type] of integerTypes) {
  if (type === int8Type)
    defineAggregate('sum', [type], numericType, () => new IntegerSum(Decimal.of));
  else defineAggregate('sum', [type], int8Type, () => new IntegerSum(checkInt8));
  defineAggregate(
    'avg',
    [type],
    numericType,
    () => new IntegerSum((sum, count) => mean(Decimal.of(sum), count)),
  );
  defineFold('bit_and', type, type, (a, b): Int8 => narrow(BigInt(a) & BigInt(b)));
  defineFold('bit_or', type, type, (a, b): Int8 => narrow(BigInt(a) | BigInt(b)));
  defineFold('bit_xor', type, type, (a, b): Int8 => narrow(BigInt(a) ^ BigInt(b)));
}

defineFold('sum', float4Type, float4Type, (a, b) => toFloat4(a + b));
defineFold('sum', float8Type, float8Type, addFloats);
defineFold('avg', float4Type, float8Type, addFloats, (sum, count) => sum / count);
defineFold('avg', float8Type, float8Type, addFloats, (sum, count) => sum / count);
defineAggregate('sum', [numericType], numericType, () => new NumericSum((sum) => sum));
defineAggregate('avg', [numericType], numericType, () => new NumericSum(mean));
defineFold('sum', types.moneyType, types.moneyType, addMoney);
defineFold('sum', intervalType, intervalType, addIntervals);
defineFold('avg', intervalType, intervalType, addIntervals, divideInterval);
defineFold('bool_and', boolType, boolType, (a, b) => a && b);
defineFold('every', boolType, boolType, (a, b) => a && b);
defineFold('bool_or', boolType, boolType, (a, b) => a || b);

class Extreme implements Accumulator {
  readonly #ordering: Ordering;
  readonly #direction: 1 | -1;
  readonly #keepsFirst: boolean;
  #best: Value = null;

  constructor(ordering: Ordering, direction: 1 | -1, keepsFirst: boolean) {
    this.#ordering = ordering;
    this.#direction = direction;
    this.#keepsFirst = keepsFirst;
  }

  add(value: Value): void {
    const gain =
      this.#best === null ? 1 : this.#ordering.compare(value, this.#best) * this.#direction;
    if (gain > 0 || (gain === 0 && !this.#keepsFirst)) this.#best = value;
  }

  result(): Value {
    return this.#best;
  }
}

const withExtremes: SqlType[] = [
  types.int2Type,
  types.int4Type,
  int8Type,
  types.oidType,
  float4Type,
  float8Type,
  numericType,
  types.moneyType,
  types.textType,
  types.bpcharType,
  types.dateType,
  types.timeType,
  types.timetzType,
  types.inetType,
  types.citextType,
  types.tidType,
  types.timestampType,
  types.timestamptzType,
  intervalType,
  types.anyArrayType,
  types.anyEnumType,
];
for (const type of withExtremes) {
  for (const [name, direction] of [
    ['min', -1],
    ['max', 1],
  ] as const) {
    // Of equal values that print differently, PostgreSQL keeps the last, except for char(n).
    const keepsFirst = type === types.bpcharType;
    defineAggregate(
      name,
      [type],
      type,
      ({ returns }) =>
        new Extreme(orderingOf(returns, 'a comparison function'), direction, keepsFirst),
    );
  }
}

/** Joined so many at a time, pieces leave one flat string instead of an object each. */
const joinedPiecesMax = 512;

class Joiner implements Accumulator {
  #joined = '';
  #pieces: string[] | undefined;
  #length = 0;

  add(value: string | null, delimiter: string | null): void {
    if (value === null) return;
    const before = (this.#pieces && delimiter) ?? '';
    checkLength((this.#length += before.length + value.length));
    if ((this.#pieces ??= []).push(before, value) >= joinedPiecesMax) this.result();
  }

  result(): string | null {
    if (!this.#pieces) return null;
    this.#joined += noteValue(this.#pieces.join(''));
    this.#pieces = [];
    return this.#joined;
  }
}

for (const type of [types.textType, types.byteaType]) {
  defineAggregate('string_agg', [type, type], type, () => new Joiner(), nullable);
}

/** Gathers every input, NULL included, and gives NULL over no rows. */
export function collector<T>(
  take: (...args: Value[]) => T,
  finish: (items: T[]) => Value,
): Accumulator {
  const items: T[] = [];
  return {
    add: (...args) => checkElementCount(items.push(take(...args))),
    result: () => (items.length === 0 ? null : finish(items.slice())),
  };
}

defineAggregate(
  'array_agg',
  [types.anyNonArrayType],
  types.anyArrayType,
  () => collector((value) => value, SqlArray.of),
  nullable,
);
defineAggregate(
  'array_agg',
  [types.anyArrayType],
  types.anyArrayType,
  () => {
    let first: SqlArray | undefined;
    return collector((value) => {
      const array = value as SqlArray | null;
      if (array === null) throw new SqlError('22004', 'cannot accumulate null arrays');
      if (!first && array.elements.length === 0)
        throw new SqlError('2202E', 'cannot accumulate empty arrays');
      if (!sameDimensions((first ??= array).dimensions, array.dimensions)) {
        throw new SqlError('2202E', 'cannot accumulate arrays of different dimensionality');
      }
      return array;
    }, SqlArray.stack);
  },
  nullable,
);
