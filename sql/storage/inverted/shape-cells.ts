/**
 * Terms for shapes: the cells of their bounding box. This is part of the on-disk format.
 */
import {
  type Box,
  boxAround,
  boxAroundCircle,
  type Circle,
  type Point,
  type Polygon,
  tolerance,
} from '../../types/plane.ts';
import type { Extent } from './range-cells.ts';

export type Shape = Point | Polygon | Circle;

/** In degrees of latitude, the smallest cell is about 100 metres. */
const cellsPerUnit = 1024;

function boundsOf(shape: Shape): Box {
  if ('radius' in shape) return boxAround(boxAroundCircle(shape));
  return boxAround(typeof shape[0] === 'number' ? [shape as Point] : (shape as Polygon));
}

/** A little wider than the shape, since operators have a tolerance. */
export function shapeExtent(shape: Shape): Extent {
  const [high, low] = boundsOf(shape);
  const margin = tolerance * (1 + 1e-6 * Math.max(...[...high, ...low].map(Math.abs)));
  // With NaN or an infinity anywhere, the shape may meet any other.
  return [0, 1].map((axis) =>
    Number.isFinite(margin)
      ? [(low[axis] - margin) * cellsPerUnit, (high[axis] + margin) * cellsPerUnit]
      : [-Infinity, Infinity],
  );
}
