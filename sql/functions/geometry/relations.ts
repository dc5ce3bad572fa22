/** How shapes lie to each other. Most tests have the tolerance, and some do not, as in PostgreSQL. */
import { noteWork } from '../../overrun.ts';
import { boolType } from '../../types/builtin.ts';
import { compareFloats } from '../../types/float.ts';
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
  boxAround,
  boxAroundCircle,
  isAtMost,
  isBelow,
  isNear,
  isSamePoint,
  type Point,
  type Segment,
  tolerance,
} from '../../types/plane.ts';
import { findType } from '../../types/registry.ts';
import type { SqlType, Value } from '../../types/type.ts';
import { defineAbsent, defineScalar } from '../define.ts';
import { boxArea, boxHolds, circleArea, distance, encloses, segmentLength } from './measures.ts';

function defineTest<T extends Value>(
  sign: string,
  type: SqlType<T>,
  holds: (left: T, right: T) => boolean,
): void {
  const any: SqlType = type;
  defineScalar(sign, [any, any], boolType, (_, left, right) => holds(left as T, right as T));
}

function defineContainment<Whole extends Value, Part extends Value>(
  wholeType: SqlType<Whole>,
  partType: SqlType<Part>,
  holds: (whole: Whole, part: Part) => boolean,
): void {
  const [outer, inner]: SqlType[] = [wholeType, partType];
  defineScalar('@>', [outer, inner], boolType, (_, a, b) => holds(a as Whole, b as Part));
  defineScalar('<@', [inner, outer], boolType, (_, b, a) => holds(a as Whole, b as Part));
}

type NumberTest = (a: number, b: number) => boolean;

/** For each axis: is before, is after, does not extend after, does not extend before. */
const placementSigns = [
  ['<<', '>>', '&<', '&>'],
  ['<<|', '|>>', '&<|', '|&>'],
];

function definePlacements<T extends Value>(
  type: SqlType<T>,
  extentOf: (shape: T) => Box,
  below: NumberTest = isBelow,
  atMost: NumberTest = isAtMost,
): void {
  for (const [axis, [before, after, notAfter, notBefore]] of placementSigns.entries()) {
    const high = (shape: T): number => extentOf(shape)[0][axis];
    const low = (shape: T): number => extentOf(shape)[1][axis];
    defineTest(before, type, (left, right) => below(high(left), low(right)));
    defineTest(after, type, (left, right) => below(high(right), low(left)));
    if ((type as SqlType) === pointType) continue;
    defineTest(notAfter, type, (left, right) => atMost(high(left), high(right)));
    defineTest(notBefore, type, (left, right) => atMost(low(right), low(left)));
  }
}

definePlacements(pointType, (point) => [point, point]);
definePlacements(boxType, (box) => box);
definePlacements(circleType, boxAroundCircle);
definePlacements(
  polygonType,
  boxAround,
  (a, b) => a < b,
  (a, b) => a <= b,
);

/** These comparisons are of size alone, so they are no order that a key could have. */
function defineSizeTests<T extends Value>(type: SqlType<T>, sizeOf: (shape: T) => number): void {
  defineTest('<', type, (left, right) => isBelow(sizeOf(left), sizeOf(right)));
  defineTest('>', type, (left, right) => isBelow(sizeOf(right), sizeOf(left)));
  defineTest('<=', type, (left, right) => isAtMost(sizeOf(left), sizeOf(right)));
  defineTest('>=', type, (left, right) => isAtMost(sizeOf(right), sizeOf(left)));
  if ((type as SqlType) === lsegType) return;
  defineTest('=', type, (left, right) => isNear(sizeOf(left), sizeOf(right)));
}

defineSizeTests(boxType, boxArea);
defineSizeTests(circleType, circleArea);
defineSizeTests(lsegType, segmentLength);
defineSizeTests(pathType, ({ points }) => points.length);
defineTest(
  '<>',
  circleType,
  (left, right) => Math.abs(circleArea(left) - circleArea(right)) > tolerance,
);

const haveSameEnds = (left: Segment, right: Segment): boolean =>
  left.every((end, at) => isSamePoint(end, right[at]));

defineTest('~=', pointType, isSamePoint);
defineTest('<>', pointType, (left, right) => !isSamePoint(left, right));
defineTest('?|', pointType, (left, right) => isNear(left[0], right[0]));
defineTest('?-', pointType, (left, right) => isNear(left[1], right[1]));
defineTest('~=', boxType, haveSameEnds);
defineTest('=', lsegType, haveSameEnds);
defineTest('<>', lsegType, (left, right) => !haveSameEnds(left, right));
defineTest(
  '~=',
  circleType,
  (left, right) =>
    (Object.is(left.radius, right.radius) || isNear(left.radius, right.radius)) &&
    isSamePoint(left.center, right.center),
);
// The same corners in turn, from any of them and in either direction.
defineTest('~=', polygonType, (left, right) => {
  const matchesFrom = (start: number, step: number): boolean =>
    left.every((corner, at) => {
      noteWork(64);
      return isSamePoint(corner, right.at((start + step * at) % right.length) as Point);
    });
  return (
    left.length === right.length &&
    right.some((_, start) => matchesFrom(start, 1) || matchesFrom(start, -1))
  );
});
defineTest('=', lineType, (left, right) => {
  if ([...left, ...right].some(Number.isNaN)) {
    return left.every((own, at) => compareFloats(own, right[at]) === 0);
  }
  const leading = right.findIndex((own) => !isNear(own, 0));
  const ratio = left[leading] / right[leading];
  return left.every((own, at) => isNear(own, ratio * right[at]));
});

const onBothAxes = (holds: (axis: number) => boolean): boolean => holds(0) && holds(1);
const boxesOverlap = ([high, low]: Box, [otherHigh, otherLow]: Box): boolean =>
  onBothAxes(
    (axis) => isAtMost(low[axis], otherHigh[axis]) && isAtMost(otherLow[axis], high[axis]),
  );

defineTest('&&', boxType, boxesOverlap);
defineTest('&&', circleType, (left, right) =>
  isAtMost(distance(left.center, right.center), left.radius + right.radius),
);
defineScalar('#', [boxType, boxType], boxType, (_, left, right) => {
  if (!boxesOverlap(left, right)) return null;
  return [boxAround([left[0], right[0]])[1], boxAround([left[1], right[1]])[0]] as const;
});

defineContainment(boxType, pointType, boxHolds);
defineContainment(polygonType, pointType, encloses);
defineContainment(
  circleType,
  pointType,
  ({ center, radius }, point) => distance(center, point) <= radius,
);
defineContainment(boxType, boxType, ([high, low], [partHigh, partLow]) =>
  onBothAxes((axis) => isAtMost(partHigh[axis], high[axis]) && isAtMost(low[axis], partLow[axis])),
);
defineContainment(circleType, circleType, (whole, part) =>
  isAtMost(distance(whole.center, part.center), whole.radius - part.radius),
);

defineScalar('isclosed', [pathType], boolType, (_, { isClosed }) => isClosed);
defineScalar('isopen', [pathType], boolType, (_, { isClosed }) => !isClosed);

/** PostgreSQL's other operators, each with its pairs of operands. */
const absent = {
  '<->': 'lseg lseg,line line,path path,polygon polygon,lseg line,line lseg,lseg box,box lseg',
  '@>': 'polygon polygon,path point',
  '<@': 'polygon polygon,point path,point lseg,point line,lseg box,lseg line',
  '&&': 'polygon polygon',
  '#': 'lseg lseg,line line',
  '##': 'point box,point lseg,point line,lseg box,lseg lseg,line lseg',
  '?#': 'box box,lseg lseg,line line,path path,lseg line,lseg box,line box',
  '?-': 'lseg,line',
  '?|': 'lseg,line',
  '?-|': 'lseg lseg,line line',
  '?||': 'lseg lseg,line line',
  '<^': 'point point,box box',
  '>^': 'point point,box box',
};
for (const [sign, forms] of Object.entries(absent)) {
  for (const form of forms.split(',')) {
    defineAbsent(
      sign,
      form.split(' ').map((name) => findType(name) as SqlType),
    );
  }
}
