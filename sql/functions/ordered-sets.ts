/** The aggregates that take WITHIN GROUP. Each is a function of its group's values, sorted. */
import { SqlError } from '../errors.ts';
import type { SqlArray } from '../types/array-value.ts';
import { anyArrayType, anyElementType, float8Type, intervalType } from '../types/builtin.ts';
import type { Interval } from '../types/interval.ts';
import { orderingOf } from '../types/ordering.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType, Value } from '../types/type.ts';
import { addIntervals, negateInterval, scaleInterval } from './datetime-math.ts';
import { defineGeneric, defineScalar } from './define.ts';

export const orderedSetNames = new Set(['mode', 'percentile_cont', 'percentile_disc']);

/** `sorted` is not empty. */
type Percentile = (fraction: number, sorted: readonly Value[]) => Value;

function present(array: SqlArray): Value[] {
  return array.elements.filter((value) => value !== null);
}

function definePercentile(
  name: string,
  element: SqlType,
  array: SqlType<SqlArray>,
  percentile: Percentile,
): void {
  const at = (fraction: number, sorted: Value[]): Value => {
    if (!(fraction >= 0 && fraction <= 1))
      throw new SqlError('22003', `percentile value ${fraction} is not between 0 and 1`);
    return sorted.length > 0 ? percentile(fraction, sorted) : null;
  };
  defineScalar(name, [float8Type, array], element, (_, fraction, values) =>
    at(fraction, present(values)),
  );
  defineScalar(name, [arrayOf(float8Type), array], array, (_, fractions, values) => {
    const sorted = present(values);
    return sorted.length > 0 ? fractions.map((fraction) => at(fraction as number, sorted)) : null;
  });
}

function interpolating<T extends Value>(
  between: (low: T, high: T, share: number) => T,
): Percentile {
  return (fraction, sorted) => {
    const position = fraction * (sorted.length - 1);
    const [low, high] = [Math.floor(position), Math.ceil(position)];
    return low === high
      ? sorted[low]
      : between(sorted[low] as T, sorted[high] as T, position - low);
  };
}

definePercentile(
  'percentile_disc',
  anyElementType,
  anyArrayType,
  (fraction, sorted) => sorted[Math.max(Math.ceil(fraction * sorted.length) - 1, 0)],
);
definePercentile(
  'percentile_cont',
  float8Type,
  arrayOf(float8Type),
  interpolating<number>((low, high, share) => low + share * (high - low)),
);
definePercentile(
  'percentile_cont',
  intervalType,
  arrayOf(intervalType),
  interpolating<Interval>((low, high, share) =>
    addIntervals(
      low,
      scaleInterval(addIntervals(high, negateInterval(low)), (part) => part * share),
    ),
  ),
);

defineGeneric('mode', [anyArrayType], anyElementType, ({ returns }) => {
  const { compare } = orderingOf(returns);
  return (_, values) => {
    const sorted = present(values);
    let best: { value: Value; count: number } = { value: null, count: 0 };
    for (let start = 0, end = 0; start < sorted.length; start = end) {
      while (end < sorted.length && compare(sorted[start], sorted[end]) === 0) end++;
      if (end - start > best.count) best = { value: sorted[start], count: end - start };
    }
    return best.value;
  };
});
