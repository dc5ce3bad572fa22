/**
 * Terms for ranges. The number line is cut into cells, at several levels that each have cells 16 times
 * as wide as the level below. A range is filed at the few cells that cover it on the lowest level where
 * few do, and under every wider cell that holds one of those. Two ranges can overlap only if a cell of
 * one is a cell of the other, or lies within it. This is part of the on-disk format.
 */
import { Decimal } from '../../types/decimal.ts';
import type { Edge, Range, RangeType } from '../../types/range.ts';
import type { Value } from '../../types/type.ts';

const fanOut = 16;
const topLevel = 9;
const cellsMax = 4;
/** All that lies further out counts as one place, so that the top level has `cellsMax` cells. */
const placeMax = (cellsMax / 2) * fanOut ** topLevel;

/** Never falls as the value rises. Timestamps count in seconds. */
function placeOf({ subtype }: RangeType, { value, isAbove }: Edge): number {
  const number =
    value instanceof Decimal ? value.toNumber() : Number(value ?? (isAbove ? Infinity : -Infinity));
  const place = Math.floor(subtype.name.startsWith('timestamp') ? number / 1e6 : number);
  return place < placeMax ? Math.max(place, -placeMax) : placeMax - 1;
}

/** The names of the range's own cells, and of the wider ones that hold them. */
function cellsOf(type: RangeType, range: Range): { own: string[]; wider: string[] } {
  const cells = { own: [] as string[], wider: [] as string[] };
  if (range.length === 0) return cells;
  const [low, high] = range.map((edge) => placeOf(type, edge));
  for (let level = 0; level <= topLevel; level++) {
    const [first, last] = [low, high].map((place) => Math.floor(place / fanOut ** level));
    if (last - first >= cellsMax) continue;
    const names = cells.own.length === 0 ? cells.own : cells.wider;
    for (let cell = first; cell <= last; cell++) names.push(`${level} ${cell}`);
  }
  return cells;
}

const at = (cell: string): string => `at ${cell}`;
const under = (cell: string): string => `under ${cell}`;

export function rangeTerms(type: RangeType, range: Range): string[] {
  const { own, wider } = cellsOf(type, range);
  return [...own.map(at), ...wider.map(under)];
}

/** A range that overlaps this one has at least one of these terms. */
export function overlapTerms(type: RangeType, range: Range): string[] {
  const { own, wider } = cellsOf(type, range);
  return [...own.map(under), ...own.map(at), ...wider.map(at)];
}

/** `@>` takes a range or a single value. */
export function asRange(operand: Value): Range {
  if (Array.isArray(operand)) return operand as unknown as Range;
  return [
    { value: operand, isAbove: false },
    { value: operand, isAbove: true },
  ];
}
