/** The operators and functions of multiranges. A range among their operands counts as a multirange. */
import { SqlError } from '../errors.ts';
import { boolType } from '../types/builtin.ts';
import {
  type Multirange,
  type MultirangeType,
  multirangeTypes,
  spanOf,
  unite,
} from '../types/multirange.ts';
import { type Edge, type Edges, isFilled, type Range, type RangeType } from '../types/range.ts';
import type { SqlType, Value } from '../types/type.ts';
import { collector, defineFold } from './aggregates.ts';
import { defineCast } from './casts.ts';
import { defineAggregate, defineScalar, defineSet, nullable, variadic } from './define.ts';
import { defineBounds, holds, overlapOf, placementsOf } from './ranges.ts';

const listOf = (range: Range): Multirange => (isFilled(range) ? [range] : []);

function intersection(type: RangeType, left: Multirange, right: Multirange): Multirange {
  const shared: Range[] = [];
  for (let [one, other] = [0, 0]; one < left.length && other < right.length;) {
    shared.push(overlapOf(type, left[one], right[other]));
    if (type.compareEdges(left[one][1], right[other][1]) < 0) one++;
    else other++;
  }
  return unite(type, shared);
}

function difference(type: RangeType, left: Multirange, right: Multirange): Multirange {
  const edges = [{ value: null, isAbove: false }, ...right.flat(), { value: null, isAbove: true }];
  const gaps = Array.from({ length: right.length + 1 }, (_, at) =>
    type.between(edges[2 * at], edges[2 * at + 1]),
  );
  return intersection(type, left, gaps.filter(isFilled));
}

/** The first of the ranges that goes on beyond the edge. */
function firstBeyond(type: RangeType, ranges: Multirange, edge: Edge): Edges | undefined {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (type.compareEdges(ranges[middle][1], edge) > 0) high = middle;
    else low = middle + 1;
  }
  return ranges.at(low);
}

function defineTests(type: MultirangeType): void {
  const { rangeType } = type;
  const order = rangeType.compareEdges;
  const contains = (whole: Multirange, part: Multirange): boolean =>
    part.every(([start, end]) => {
      const around = firstBeyond(rangeType, whole, start);
      return around && order(around[0], start) <= 0 && order(end, around[1]) <= 0;
    });
  const overlaps = (few: Multirange, many: Multirange): boolean =>
    few.some(([start, end]) => {
      const next = firstBeyond(rangeType, many, start);
      return next && order(next[0], end) < 0;
    });
  const tests: Record<string, (left: Multirange, right: Multirange) => boolean> = {};
  for (const [sign, test] of Object.entries(placementsOf(rangeType))) {
    tests[sign] = (left, right) =>
      left.length > 0 && right.length > 0 && test(spanOf(left) as Edges, spanOf(right) as Edges);
  }
  tests['&&'] = (left, right) =>
    left.length < right.length ? overlaps(left, right) : overlaps(right, left);
  tests['@>'] = contains;
  tests['<@'] = (part, whole) => contains(whole, part);
  for (const [sign, test] of Object.entries(tests)) {
    defineScalar(sign, [type, type], boolType, (_, left, right) => test(left, right));
    defineScalar(sign, [type, rangeType], boolType, (_, left, right) => test(left, listOf(right)));
    defineScalar(sign, [rangeType, type], boolType, (_, left, right) => test(listOf(left), right));
  }
  const has = (ranges: Multirange, value: Value): boolean =>
    holds(rangeType, firstBeyond(rangeType, ranges, { value, isAbove: false }) ?? [], value);
  defineScalar('@>', [type, rangeType.subtype], boolType, (_, ranges, value) => has(ranges, value));
  defineScalar('<@', [rangeType.subtype, type], boolType, (_, value, ranges) => has(ranges, value));
}

for (const type of multirangeTypes) {
  const { rangeType, name } = type;
  defineCast(rangeType, type, 'explicit', (_, range) => listOf(range));
  defineScalar(name, [], type, () => []);
  for (const maker of [name, 'multirange'])
    defineScalar(maker, [rangeType], type, (_, range) => listOf(range));
  defineScalar(
    name,
    [rangeType, rangeType],
    type,
    (_, ...ranges) => {
      if (!ranges.includes(null)) return unite(rangeType, ranges as Range[]);
      throw new SqlError('22004', 'multirange values cannot contain null members');
    },
    { ...variadic, ...nullable },
  );
  defineBounds(type, rangeType.subtype, spanOf);
  defineTests(type);
  defineScalar('+', [type, type], type, (_, left, right) => unite(rangeType, [...left, ...right]));
  defineScalar('*', [type, type], type, (_, left, right) => intersection(rangeType, left, right));
  defineScalar('-', [type, type], type, (_, left, right) => difference(rangeType, left, right));
  defineScalar('range_merge', [type], rangeType, (_, ranges) => spanOf(ranges));
  defineSet('unnest', [type], rangeType, (_, ranges) => ranges);
  for (const input of [type, rangeType] as SqlType[]) {
    const take = (value: Value): Multirange =>
      input === type ? (value as Multirange) : listOf(value as Range);
    defineAggregate('range_agg', [input], type, () =>
      collector(take, (lists) => unite(rangeType, lists.flat())),
    );
  }
  defineFold('range_intersect_agg', type, type, (left, right) =>
    intersection(rangeType, left, right),
  );
  defineFold('range_intersect_agg', rangeType, rangeType, (left, right) =>
    overlapOf(rangeType, left, right),
  );
}
