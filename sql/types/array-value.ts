import { SqlError } from '../errors.ts';
import { noteAllocation, noteValue } from '../memory.ts';
import { piecesMax } from './errors.ts';
import type { Value } from './type.ts';

export interface Dimension {
  readonly length: number;
  readonly lowerBound: number;
}

/** Inclusive subscripts; an absent one is the array's own bound. */
export interface SliceBounds {
  readonly lower?: number;
  readonly upper?: number;
}

const dimensionsMax = 6;
/** Roughly, for an element that is an object or a short string. */
export const elementBytes = 64;

/** `elements.map`, for what may make much more than it is given. */
export function mapElements<T, U>(elements: readonly T[], make: (element: T) => U): U[] {
  noteAllocation(8 * elements.length);
  return elements.map((element) => {
    noteAllocation(elementBytes);
    return noteValue(make(element));
  });
}

export function checkDimensionCount(count: number): void {
  if (count <= dimensionsMax) return;
  throw new SqlError(
    '54000',
    `number of array dimensions (${count}) exceeds the maximum allowed (${dimensionsMax})`,
  );
}

export function checkElementCount(count: number): void {
  if (count <= piecesMax) return;
  throw new SqlError('54000', `array size exceeds the maximum allowed (${piecesMax})`);
}

export function elementCount(dimensions: readonly Dimension[]): number {
  return dimensions.reduce((count, { length }) => count * length, dimensions.length > 0 ? 1 : 0);
}

export function sameDimensions(left: readonly Dimension[], right: readonly Dimension[]): boolean {
  return (
    left.length === right.length &&
    left.every((one, i) => one.length === right[i].length && one.lowerBound === right[i].lowerBound)
  );
}

/** An array value. The last subscript varies fastest, and an empty array has no dimensions. */
export class SqlArray {
  static readonly empty = new SqlArray([], []);

  readonly elements: readonly Value[];
  readonly dimensions: readonly Dimension[];

  constructor(elements: readonly Value[], dimensions: readonly Dimension[]) {
    checkElementCount(elements.length);
    if (elements.length >= 64) noteAllocation(16 * elements.length);
    checkDimensionCount(dimensions.length);
    for (const { length, lowerBound } of dimensions) {
      if (lowerBound + length >= 2 ** 31) {
        throw new SqlError('54000', `array lower bound is too large: ${lowerBound}`);
      }
    }
    this.elements = elements;
    this.dimensions = elements.length === 0 ? [] : dimensions;
  }

  static of(elements: readonly Value[], lowerBound = 1): SqlArray {
    return new SqlArray(elements, [{ length: elements.length, lowerBound }]);
  }

  /** `ARRAY[a, b]` of arrays: one more dimension. */
  static stack(subArrays: readonly (SqlArray | null)[]): SqlArray {
    const arrays = subArrays.map((array) => array ?? SqlArray.empty);
    const inner = arrays[0]?.dimensions ?? [];
    if (!arrays.every((array) => sameDimensions(array.dimensions, inner))) {
      throw new SqlError(
        '2202E',
        'multidimensional arrays must have array expressions with matching dimensions',
      );
    }
    const dimensions = [{ length: arrays.length, lowerBound: 1 }, ...inner];
    checkElementCount(elementCount(dimensions));
    const elements: Value[] = [];
    for (const array of arrays) for (const element of array.elements) elements.push(element);
    return new SqlArray(elements, dimensions);
  }

  /** NULL unless there is one subscript for each dimension, within its bounds. */
  at(indexes: readonly number[]): Value {
    const offset = this.offsetOf(indexes);
    return offset === undefined ? null : this.elements[offset];
  }

  offsetOf(indexes: readonly number[]): number | undefined {
    if (indexes.length !== this.dimensions.length) return undefined;
    let offset = 0;
    for (let i = 0; i < indexes.length; i++) {
      const { length, lowerBound } = this.dimensions[i];
      const index = indexes[i] - lowerBound;
      if (index < 0 || index >= length) return undefined;
      offset = offset * length + index;
    }
    return offset;
  }

  slice(bounds: readonly SliceBounds[]): SqlArray {
    if (bounds.length > this.dimensions.length) return SqlArray.empty;
    const starts: number[] = [];
    const dimensions = this.dimensions.map(({ length, lowerBound }, i) => {
      const start = Math.max((bounds[i]?.lower ?? -Infinity) - lowerBound, 0);
      const end = Math.min((bounds[i]?.upper ?? Infinity) - lowerBound + 1, length);
      starts.push(start);
      return { length: Math.max(end - start, 0), lowerBound: 1 };
    });
    const elements: Value[] = [];
    const gather = (depth: number, outer: number): void => {
      if (depth === dimensions.length) return void elements.push(this.elements[outer]);
      const first = outer * this.dimensions[depth].length + starts[depth];
      for (let at = 0; at < dimensions[depth].length; at++) gather(depth + 1, first + at);
    };
    if (dimensions.length > 0) gather(0, 0);
    return new SqlArray(elements, dimensions);
  }

  /** Converts every element that is not NULL. */
  map(convert: (element: Value) => Value): SqlArray {
    const elements = mapElements(this.elements, (element) =>
      element === null ? null : convert(element),
    );
    return new SqlArray(elements, this.dimensions);
  }

  /** Builds a nested result from the inside out, with `group` called for each sub-array. */
  nest<T>(leaf: (element: Value) => T, group: (items: T[]) => T): T {
    let items = mapElements(this.elements, leaf);
    for (let depth = this.dimensions.length - 1; depth > 0; depth--) {
      const { length } = this.dimensions[depth];
      const inner = items;
      items = Array.from({ length: inner.length / length }, (_, i) =>
        group(inner.slice(i * length, (i + 1) * length)),
      );
    }
    return group(items);
  }

  /** `[1:2][0:3]` */
  formatBounds(): string {
    return this.dimensions
      .map(({ length, lowerBound }) => `[${lowerBound}:${lowerBound + length - 1}]`)
      .join('');
  }
}
