/** Sizes of shapes and distances between them. */
import { float8Type, int4Type } from '../../types/builtin.ts';
import {
  boxType,
  circleType,
  lineType,
  lsegType,
  pathType,
  pointType,
  polygonType,
} from '../../types/geometry.ts';
import {
  type Box,
  type Circle,
  isNear,
  type Path,
  type Point,
  type Polygon,
  type Segment,
  slopeOf,
} from '../../types/plane.ts';
import type { SqlType, Value } from '../../types/type.ts';
import { defineScalar } from '../define.ts';
import { addFloats, finite, multiplyFloats } from '../float-math.ts';

/** Scaled by the longer side, as in PostgreSQL. `Math.hypot` rounds differently. */
export function hypotenuse(x: number, y: number): number {
  if (Math.abs(x) === Infinity || Math.abs(y) === Infinity) return Infinity;
  const [long, short] = [Math.max(Math.abs(x), Math.abs(y)), Math.min(Math.abs(x), Math.abs(y))];
  const ratio = short / long;
  return short === 0 ? long : finite(long * Math.sqrt(1 + ratio * ratio), long);
}

export function distance([x, y]: Point, [otherX, otherY]: Point): number {
  return hypotenuse(addFloats(x, -otherX), addFloats(y, -otherY));
}

export function middleOf([[x, y], [otherX, otherY]]: Segment): Point {
  return [addFloats(x, otherX) / 2, addFloats(y, otherY) / 2];
}

const sideOf = ([high, low]: Box, axis: number): number => addFloats(high[axis], -low[axis]);
export const boxArea = (box: Box): number => multiplyFloats(sideOf(box, 0), sideOf(box, 1));
export const circleArea = ({ radius }: Circle): number =>
  multiplyFloats(multiplyFloats(radius, radius), Math.PI);
export const segmentLength = ([start, end]: Segment): number => distance(start, end);

export function cornersOf([[right, top], [left, bottom]]: Box): Polygon {
  return [
    [left, bottom],
    [left, top],
    [right, top],
    [right, bottom],
  ];
}

/** Combines a number from each edge. The edge that closes the path comes first. */
function overEdges(
  { points, isClosed }: Path,
  measure: (edge: Segment) => number,
  combine: (one: number, other: number) => number,
): number {
  let result: number | undefined;
  for (let at = isClosed ? 0 : 1; at < points.length; at++) {
    const own = measure([points.at(at - 1) as Point, points[at]]);
    result = result === undefined ? own : combine(result, own);
  }
  return result ?? 0;
}

/** -1, 0 or 1, with the tolerance. */
const sideOfZero = (value: number): number => (isNear(value, 0) ? 0 : value > 0 ? 1 : -1);

/** For an edge that reaches the x axis, on which side of the origin it does so: -1, 0 or 1. */
function sideOfMeeting([fromX, fromY]: Point, [toX, toY]: Point): number {
  const [start, end] = [sideOfZero(fromX), sideOfZero(toX)];
  if (isNear(toY, 0)) return end;
  if (isNear(fromY, 0) || (start !== 0 && end !== -start)) return start;
  return start === 0 && end < 0
    ? end
    : -sideOfZero(toY) * sideOfZero((toX - fromX) * toY - (toY - fromY) * toX);
}

/** How far an edge rises through the positive x axis, in half crossings. NaN if the origin is on it. */
function winding(from: Point, to: Point): number {
  const rise = sideOfZero(to[1]) - sideOfZero(from[1]);
  if (rise === 0) {
    const isAlongAxis = isNear(to[1], 0);
    return isAlongAxis && sideOfZero(from[0]) * sideOfZero(to[0]) <= 0 ? NaN : 0;
  }
  const side = sideOfMeeting(from, to);
  return side === 0 ? NaN : side > 0 ? rise : 0;
}

/** The outline counts as inside. */
export function encloses(points: Polygon, [x, y]: Point): boolean {
  const around = ([[fromX, fromY], [toX, toY]]: Segment): number =>
    winding([fromX - x, fromY - y], [toX - x, toY - y]);
  return overEdges({ points, isClosed: true }, around, (one, other) => one + other) !== 0;
}

export function boxHolds([high, low]: Box, point: Point): boolean {
  return point.every((own, axis) => low[axis] <= own && own <= high[axis]);
}

function distanceToSegment([start, end]: Segment, point: Point): number {
  const [alongX, alongY] = [end[0] - start[0], end[1] - start[1]];
  const [offsetX, offsetY] = [point[0] - start[0], point[1] - start[1]];
  const reach = offsetX * alongX + offsetY * alongY;
  if (reach <= 0) return distance(point, start);
  if (reach >= alongX * alongX + alongY * alongY) return distance(point, end);
  if (alongX === 0 || alongY === 0) return Math.abs(alongX === 0 ? offsetX : offsetY);
  return Math.abs(offsetX * alongY - offsetY * alongX) / hypotenuse(alongX, alongY);
}

function distanceToPath(path: Path, point: Point): number {
  return overEdges(path, (edge) => distanceToSegment(edge, point), Math.min);
}

function distanceToPolygon(points: Polygon, point: Point): number {
  return encloses(points, point) ? 0 : distanceToPath({ points, isClosed: true }, point);
}

function defineDistance<A extends Value, B extends Value>(
  one: SqlType<A>,
  other: SqlType<B>,
  measure: (one: A, other: B) => number,
): void {
  const [left, right]: SqlType[] = [one, other];
  defineScalar('<->', [left, right], float8Type, (_, a, b) => measure(a as A, b as B));
  if (left === right) return;
  defineScalar('<->', [right, left], float8Type, (_, b, a) => measure(a as A, b as B));
}

defineDistance(pointType, pointType, distance);
defineDistance(lsegType, pointType, distanceToSegment);
defineDistance(pathType, pointType, distanceToPath);
defineDistance(polygonType, pointType, distanceToPolygon);
defineDistance(
  lineType,
  pointType,
  ([a, b, c], [x, y]) => Math.abs(a * x + b * y + c) / hypotenuse(a, b),
);
defineDistance(boxType, pointType, (box, point) =>
  boxHolds(box, point) ? 0 : distanceToPath({ points: cornersOf(box), isClosed: true }, point),
);
defineDistance(boxType, boxType, (one, other) => distance(middleOf(one), middleOf(other)));
defineDistance(circleType, pointType, ({ center, radius }, point) =>
  Math.max(distance(point, center) - radius, 0),
);
defineDistance(circleType, circleType, (one, other) =>
  Math.max(distance(one.center, other.center) - (one.radius + other.radius), 0),
);
defineDistance(circleType, polygonType, ({ center, radius }, polygon) =>
  Math.max(distanceToPolygon(polygon, center) - radius, 0),
);

defineScalar('slope', [pointType, pointType], float8Type, (_, one, other) => slopeOf(one, other));
defineScalar('width', [boxType], float8Type, (_, box) => sideOf(box, 0));
defineScalar('height', [boxType], float8Type, (_, box) => sideOf(box, 1));
defineScalar('radius', [circleType], float8Type, (_, { radius }) => radius);
defineScalar('diameter', [circleType], float8Type, (_, { radius }) => multiplyFloats(radius, 2));
defineScalar('area', [boxType], float8Type, (_, box) => boxArea(box));
defineScalar('area', [circleType], float8Type, (_, circle) => circleArea(circle));
defineScalar('area', [pathType], float8Type, (_, { points, isClosed }) => {
  const twice = points.reduce((sum, [x, y], at) => {
    const [nextX, nextY] = points[(at + 1) % points.length];
    return addFloats(addFloats(sum, multiplyFloats(x, nextY)), -multiplyFloats(y, nextX));
  }, 0);
  return isClosed ? Math.abs(twice) / 2 : null;
});
for (const name of ['length', '@-@']) {
  defineScalar(name, [lsegType], float8Type, (_, segment) => segmentLength(segment));
  defineScalar(name, [pathType], float8Type, (_, path) =>
    overEdges(path, segmentLength, addFloats),
  );
}
for (const name of ['npoints', '#']) {
  defineScalar(name, [pathType], int4Type, (_, { points }) => points.length);
  defineScalar(name, [polygonType], int4Type, (_, points) => points.length);
}
