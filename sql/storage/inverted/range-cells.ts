/**
 * Terms for ranges. The number line is cut into cells, at several levels that each have cells 16 times
 * as wide as the level below. A range is filed at the few cells that cover it on the lowest level where
 * few do, and under every wider cell that holds one of those. Two ranges can overlap only if a cell of
 * one is a cell of the other, or lies within it. This is part of the on-disk format.
 */
import { Decimal } from '../../types/decimal.ts';
import { type Multirange, spanOf } from '../../types/multirange.ts';
import type { Edge, Range, RangeType } from '../../types/range.ts';
import type { Value } from '../../types/type.ts';

const fanOut = 16;
const topLevel = 9;
const cellsMax = 4;
/** All that lies further out counts as one place, so that the top level has `cellsMax` cells. */
const placeMax = (cellsMax / 2) * fanOut ** topLevel;

/** From one place on the number line to another. */
export type Stretch = readonly [low: number, high: number];

/** Never falls as the value rises. Timestamps count in seconds. */
function placeOf({ subtype }: RangeType, { value, isAbove }: Edge): number {
  const number =
    value instanceof Decimal ? value.toNumber() : Number(value ?? (isAbove ? Infinity : -Infinity));
  return subtype.name.startsWith('timestamp') ? number / 1e6 : number;
}

/** The empty range has none. */
export function stretchOf(type: RangeType, range: Range): Stretch | undefined {
  return range.length === 0 ? undefined : [placeOf(type, range[0]), placeOf(type, range[1])];
}

/** The names of the stretch's own cells, and of the wider ones that hold them. */
function cellsOf(stretch: Stretch | undefined): { own: string[]; wider: string[] } {
  const cells = { own: [] as string[], wider: [] as string[] };
  if (!stretch) return cells;
  const [low, high] = stretch.map((place) =>
    place < placeMax ? Math.max(Math.floor(place), -placeMax) : placeMax - 1,
  );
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

export function cellTerms(stretch: Stretch | undefined): string[] {
  const { own, wider } = cellsOf(stretch);
  return [...own.map(at), ...wider.map(under)];
}

/** A stretch that overlaps this one has at least one of these terms. */
export function overlapTerms(stretch: Stretch | undefined): string[] {
  const { own, wider } = cellsOf(stretch);
  return [...own.map(under), ...own.map(at), ...wider.map(at)];
}

/** An operand may be a range, a multirange or a single value. */
export function asRange(operand: Value): Range {
  if (Array.isArray(operand)) {
    return Array.isArray(operand[0])
      ? spanOf(operand as Multirange)
      : (operand as unknown as Range);
  }
  return [
    { value: operand, isAbove: false },
    { value: operand, isAbove: true },
  ];
}
