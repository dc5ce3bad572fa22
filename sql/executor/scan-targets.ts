/** Turns the ranges of an index, and the values that they compare with, into what to read. */
import { prefixEnd, prefixSpan, type Key, type Span } from '../../engine/bytes.ts';
import type { IndexKey } from '../catalog/descriptors.ts';
import { noteAllocation } from '../memory.ts';
import type { KeyRange } from '../planner/plan.ts';
import { encodeKeyPart, nonNullSpan } from '../storage/keys.ts';
import type { SqlArray } from '../types/array-value.ts';
import type { Row } from '../types/type.ts';

/** A whole key, which costs one `get`, or a span to scan. */
export type Target = Key | Span;

export function targetsOf(
  ranges: readonly KeyRange[],
  prefix: Key,
  keys: readonly IndexKey[],
  unique: boolean,
  reverse: boolean,
): (values: Row) => Target[] {
  const [{ matches }] = ranges;
  const pinpoint =
    unique &&
    ranges.length === 1 &&
    matches.length === keys.length &&
    matches.every(({ kind }) => kind !== 'null');
  if (ranges.length === 1 && matches.every(({ kind }) => kind === 'value')) {
    return (values) => {
      let base = prefix;
      for (let at = 0; at < matches.length; at++) {
        if (values[at] === null) return [];
        base += encodeKeyPart(values[at], keys[at]);
      }
      return [pinpoint ? base : boundedSpan(base, ranges[0], values, keys)];
    };
  }
  if (ranges.length === 1 && ranges[0].bounds.length === 0) {
    return (values) => {
      const sorted = basesOf(ranges[0], values, prefix, keys).toSorted();
      const bases = sorted.filter((base, at) => at === 0 || base !== sorted[at - 1]);
      if (reverse) bases.reverse();
      return pinpoint ? bases : bases.map((base) => prefixSpan(base));
    };
  }
  return (values) => {
    let taken = 0;
    const spans = ranges.flatMap((range) => {
      const own = values.slice(taken, (taken += range.matches.length + range.bounds.length));
      return basesOf(range, own, prefix, keys).map((base) => boundedSpan(base, range, own, keys));
    });
    const targets = union(spans).map((span) => (pinpoint ? span.start : span));
    return reverse ? targets.toReversed() : targets;
  };
}

/** What the keys that fit the range's matches begin with. */
function basesOf(
  { matches }: KeyRange,
  values: Row,
  prefix: Key,
  keys: readonly IndexKey[],
): Key[] {
  let bases = [prefix];
  for (const [at, { kind }] of matches.entries()) {
    const given =
      kind === 'array' ? ((values[at] as SqlArray | null)?.elements ?? []) : [values[at]];
    const parts = given
      .filter((value) => value !== null || kind === 'null')
      .map((value) => encodeKeyPart(value, keys[at]));
    noteAllocation(128 * bases.length * parts.length);
    const longer: Key[] = [];
    for (const base of bases) for (const part of parts) longer.push(base + part);
    bases = longer;
  }
  return bases;
}

/** May be empty. */
function boundedSpan(
  base: Key,
  { matches, bounds }: KeyRange,
  values: Row,
  keys: readonly IndexKey[],
): Span {
  if (bounds.length === 0) return prefixSpan(base);
  const key = keys[matches.length];
  let { start, end } = nonNullSpan(base);
  for (let at = 0; at < bounds.length; at++) {
    const limit = values[matches.length + at];
    if (limit === null) return { start, end: start };
    const edge = base + encodeKeyPart(limit, key);
    const isStart = (bounds[at].side === 'lower') !== key.descending;
    const cut = isStart === bounds[at].inclusive ? edge : prefixEnd(edge);
    if (isStart && cut > start) start = cut;
    if (!isStart && cut < end) end = cut;
  }
  return { start, end };
}

/** Sorted, not empty and not overlapping. Spans that only touch stay apart. */
function union(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  const sorted = spans.toSorted((one, other) => (one.start < other.start ? -1 : 1));
  for (const { start, end } of sorted) {
    const last = merged.at(-1);
    if (start >= end) continue;
    if (!last || start >= last.end) merged.push({ start, end });
    else if (end > last.end) merged[merged.length - 1] = { start: last.start, end };
  }
  return merged;
}
