/** The values of the geometric types, and the arithmetic that their input and operators share. */
import { compareFloats } from './float.ts';

export type Point = readonly [x: number, y: number];
export type Segment = readonly [Point, Point];
export type Box = readonly [high: Point, low: Point];
/** The points where `ax + by + c = 0`. */
export type Line = readonly [a: number, b: number, c: number];
export type Polygon = readonly Point[];

export interface Path {
  readonly points: readonly Point[];
  readonly isClosed: boolean;
}

export interface Circle {
  readonly center: Point;
  readonly radius: number;
}

/** Numbers that are this close count as equal. NaN fails each of these tests. */
export const tolerance = 1e-6;
export const isNear = (a: number, b: number): boolean => a === b || Math.abs(a - b) <= tolerance;
export const isBelow = (a: number, b: number): boolean => a + tolerance < b;
export const isAtMost = (a: number, b: number): boolean => a <= b + tolerance;

export function isSamePoint(one: Point, other: Point): boolean {
  const isExact = [...one, ...other].some(Number.isNaN);
  return one.every((own, axis) =>
    isExact ? compareFloats(own, other[axis]) === 0 : isNear(own, other[axis]),
  );
}

/** The smallest box that holds the points. */
export function boxAround(points: readonly Point[]): Box {
  const corner = (sign: number): Point =>
    points.reduce(([x, y], [otherX, otherY]) => [
      sign * compareFloats(otherX, x) > 0 ? otherX : x,
      sign * compareFloats(otherY, y) > 0 ? otherY : y,
    ]);
  return [corner(1), corner(-1)];
}

export function boxAroundCircle({ center: [x, y], radius }: Circle): Box {
  return [
    [x + radius, y + radius],
    [x - radius, y - radius],
  ];
}

export function slopeOf([x, y]: Point, [otherX, otherY]: Point): number {
  if (isNear(x, otherX)) return Infinity;
  return isNear(y, otherY) ? 0 : (y - otherY) / (x - otherX);
}

export function lineThrough(one: Point, other: Point): Line {
  const [[x, y], slope] = [one, slopeOf(one, other)];
  if (Math.abs(slope) === Infinity) return [-1, 0, x];
  return slope === 0 ? [0, -1, y] : [slope, -1, y - slope * x + 0];
}
