/** Making shapes: from numbers, from other shapes, and by moving them. */
import { SqlError } from '../../errors.ts';
import { noteAllocation } from '../../memory.ts';
import { checkElementCount, elementBytes, mapElements } from '../../types/array-value.ts';
import { float8Type, int4Type } from '../../types/builtin.ts';
import { invalidParameter } from '../../types/errors.ts';
import {
  boxType,
  circleType,
  lineBetween,
  lineType,
  lsegType,
  pathType,
  pointType,
  polygonType,
} from '../../types/geometry.ts';
import {
  boxAround,
  boxAroundCircle,
  type Circle,
  isNear,
  type Point,
  type Polygon,
} from '../../types/plane.ts';
import type { SqlType, Value } from '../../types/type.ts';
import { defineCast } from '../casts.ts';
import { defineScalar } from '../define.ts';
import { addFloats as add, divideFloats, multiplyFloats as times } from '../float-math.ts';
import type { CastContext } from '../routine.ts';
import { cornersOf, distance, hypotenuse, middleOf } from './measures.ts';

const twoPoints = [pointType, pointType] as const;

defineScalar('point', [float8Type, float8Type], pointType, (_, x, y): Point => [x, y]);
defineScalar('lseg', twoPoints, lsegType, (_, ...ends) => ends);
defineScalar('box', twoPoints, boxType, (_, ...corners) => boxAround(corners));
defineScalar('line', twoPoints, lineType, (_, ...points) => lineBetween(points, '22023'));
defineScalar('circle', [pointType, float8Type], circleType, (_, center, radius) => ({
  center,
  radius,
}));
defineScalar('bound_box', [boxType, boxType], boxType, (_, one, other) =>
  boxAround([...one, ...other]),
);
defineScalar('diagonal', [boxType], lsegType, (_, box) => box);
defineScalar('pclose', [pathType], pathType, (_, { points }) => ({ points, isClosed: true }));
defineScalar('popen', [pathType], pathType, (_, { points }) => ({ points, isClosed: false }));

function meanOf(points: Polygon): Point {
  const [x, y] = [0, 1].map((axis) => points.reduce((sum, point) => add(sum, point[axis]), 0));
  return [x / points.length, y / points.length];
}

function regularPolygon(count: number, { center: [x, y], radius }: Circle): Polygon {
  if (isNear(radius, 0)) {
    throw new SqlError('0A000', 'cannot convert circle with radius zero to polygon');
  }
  if (count < 2) throw invalidParameter('must request at least 2 points');
  checkElementCount(count);
  noteAllocation(elementBytes * count);
  const step = (2 * Math.PI) / count;
  return Array.from({ length: count }, (_, at) => [
    x - radius * Math.cos(step * at),
    y + radius * Math.sin(step * at),
  ]);
}

defineScalar('polygon', [int4Type, circleType], polygonType, (_, count, circle) =>
  regularPolygon(count, circle),
);

/** A cast, and a function that is named after its result. */
function defineConversion<From extends Value, To extends Value>(
  from: SqlType<From>,
  to: SqlType<To>,
  context: CastContext,
  convert: (shape: From) => NoInfer<To>,
  ...otherNames: string[]
): void {
  defineCast(from, to, context, (_, shape) => convert(shape));
  for (const name of [to.name, ...otherNames]) {
    defineScalar(name, [from as SqlType], to as SqlType, (_, shape) => convert(shape as From));
  }
}

defineConversion(boxType, pointType, 'explicit', middleOf, '@@', 'center');
defineConversion(circleType, pointType, 'explicit', ({ center }) => center, '@@', 'center');
defineConversion(lsegType, pointType, 'explicit', middleOf, '@@');
defineConversion(polygonType, pointType, 'explicit', meanOf, '@@');
defineConversion(pointType, boxType, 'assignment', (point) => boxAround([point]));
defineConversion(polygonType, boxType, 'explicit', boxAround);
defineConversion(circleType, boxType, 'explicit', ({ center, radius }) =>
  boxAround(boxAroundCircle({ center, radius: radius / Math.SQRT2 })),
);
defineConversion(boxType, lsegType, 'explicit', (box) => box);
defineConversion(boxType, circleType, 'explicit', (box) => ({
  center: middleOf(box),
  radius: distance(middleOf(box), box[0]),
}));
defineConversion(polygonType, circleType, 'explicit', (points) => {
  const center = meanOf(points);
  const sum = points.reduce((total, point) => add(total, distance(point, center)), 0);
  return { center, radius: sum / points.length };
});
defineConversion(polygonType, pathType, 'assignment', (points) => ({ points, isClosed: true }));
defineConversion(boxType, polygonType, 'assignment', cornersOf);
defineConversion(circleType, polygonType, 'explicit', (circle) => regularPolygon(12, circle));
defineConversion(pathType, polygonType, 'assignment', ({ points, isClosed }) => {
  if (isClosed) return points;
  throw invalidParameter('open path cannot be converted to polygon');
});

/** Points are complex numbers, so `*` and `/` turn and scale. */
const moves: Record<string, (point: Point, by: Point) => Point> = {
  '+': ([x, y], [byX, byY]) => [add(x, byX), add(y, byY)],
  '-': ([x, y], [byX, byY]) => [add(x, -byX), add(y, -byY)],
  '*': ([x, y], [byX, byY]) => [
    add(times(x, byX), -times(y, byY)),
    add(times(x, byY), times(y, byX)),
  ],
  '/'(point, [byX, byY]) {
    const [x, y] = moves['*'](point, [byX, -byY]);
    const square = add(times(byX, byX), times(byY, byY));
    return [divideFloats(x, square), divideFloats(y, square)];
  },
};
for (const [sign, move] of Object.entries(moves)) {
  defineScalar(sign, twoPoints, pointType, (_, point, by) => move(point, by));
  defineScalar(sign, [boxType, pointType], boxType, (_, box, by) =>
    boxAround(box.map((corner) => move(corner, by))),
  );
  defineScalar(sign, [pathType, pointType], pathType, (_, { points, isClosed }, by) => ({
    points: mapElements(points, (point) => move(point, by)),
    isClosed,
  }));
  const scale = sign === '*' ? times : sign === '/' ? divideFloats : undefined;
  defineScalar(sign, [circleType, pointType], circleType, (_, { center, radius }, by) => ({
    center: move(center, by),
    radius: scale?.(radius, hypotenuse(...by)) ?? radius,
  }));
}

defineScalar('+', [pathType, pathType], pathType, (_, one, other) => {
  if (one.isClosed || other.isClosed) return null;
  const count = one.points.length + other.points.length;
  checkElementCount(count);
  noteAllocation(8 * count);
  return { points: one.points.concat(other.points), isClosed: false };
});
