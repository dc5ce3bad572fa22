/**
 * Terms for ranges. The number line is cut into cells, at several levels that each have cells 16 times
 * as wide as the level below. A range is filed at the few cells that cover it on the lowest level where
 * few do, and under every wider cell that holds one of those. Two ranges can overlap only if a cell of
 * one is a cell of the other, or lies within it. The plane is cut likewise, along both axes. This is
 * part of the on-disk format.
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

/** For each axis, the lowest and the highest place. What is empty has no axes. */
export type Extent = readonly (readonly [low: number, high: number])[];

/** Never falls as the value rises. Timestamps count in seconds. */
function placeOf({ subtype }: RangeType, { value, isAbove }: Edge): number {
  const number =
    value instanceof Decimal ? value.toNumber() : Number(value ?? (isAbove ? Infinity : -Infinity));
  return subtype.name.startsWith('timestamp') ? number / 1e6 : number;
}

export function rangeExtent(type: RangeType, range: Range): Extent {
  return range.length === 0 ? [] : [[placeOf(type, range[0]), placeOf(type, range[1])]];
}

function cellAt(place: number, level: number): number {
  const whole = place < placeMax ? Math.max(Math.floor(place), -placeMax) : placeMax - 1;
  return Math.floor(whole / fanOut ** level);
}

/** The names of the extent's own cells, and of the wider ones that hold them. */
function cellsOf(extent: Extent): { own: string[]; wider: string[] } {
  const cells = { own: [] as string[], wider: [] as string[] };
  for (let level = 0; level <= topLevel && extent.length > 0; level++) {
    let names = [String(level)];
    for (const [low, high] of extent) {
      const [first, last] = [cellAt(low, level), cellAt(high, level)];
      const longer: string[] = [];
      for (let cell = first; cell <= last && last - first < cellsMax; cell++) {
        for (const name of names) longer.push(`${name} ${cell}`);
      }
      names = longer;
    }
    (cells.own.length === 0 ? cells.own : cells.wider).push(...names);
  }
  return cells;
}

const at = (cell: string): string => `at ${cell}`;
const under = (cell: string): string => `under ${cell}`;

export function cellTerms(extent: Extent): string[] {
  const { own, wider } = cellsOf(extent);
  return [...own.map(at), ...wider.map(under)];
}

/** An extent that overlaps this one has at least one of these terms. */
export function overlapTerms(extent: Extent): string[] {
  const { own, wider } = cellsOf(extent);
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
