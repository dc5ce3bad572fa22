/** What `SET a[i] = v` calls. These routines are not registered, as SQL has no name for them. */
import { SqlError, unsupported } from '../errors.ts';
import { checkElementCount, SqlArray } from '../types/array-value.ts';
import {
  anyArrayType,
  anyElementType,
  float8Type,
  hstoreType,
  int4Type,
  jsonbType,
  pointType,
  textType,
} from '../types/builtin.ts';
import { invalidParameter } from '../types/errors.ts';
import { type Hstore, hstoreOf } from '../types/hstore.ts';
import { checkJsonDepth, checkJsonSize } from '../types/json-scanner.ts';
import {
  isArray,
  isScalar,
  type Jsonb,
  jsonNull,
  makeObject,
  withKey,
} from '../types/jsonb-value.ts';
import { arrayOf } from '../types/registry.ts';
import type { Value } from '../types/type.ts';
import { pathIndex } from './json-access.ts';
import type { ScalarRoutine } from './routine.ts';

function subscriptsOf<T>(list: Value, typeName: string): readonly T[] {
  const { elements } = list as SqlArray;
  if (!elements.includes(null)) return elements as readonly T[];
  throw new SqlError('22004', `${typeName} subscript in assignment must not be null`);
}

/** Only an array of one dimension grows, with NULL in the gap. */
function withElement(array: SqlArray, indexes: readonly number[], value: Value): SqlArray {
  const { dimensions, elements } = array;
  if (dimensions.length === 0)
    return new SqlArray(
      [value],
      indexes.map((lowerBound) => ({ length: 1, lowerBound })),
    );
  if (dimensions.length !== indexes.length)
    throw new SqlError('2202E', 'wrong number of array subscripts');
  const offset = array.offsetOf(indexes);
  if (offset !== undefined) return new SqlArray(elements.with(offset, value), dimensions);
  if (dimensions.length > 1) throw new SqlError('2202E', 'array subscript out of range');
  const [[index], [{ length, lowerBound }]] = [indexes, dimensions];
  const gapLength = index < lowerBound ? lowerBound - index - 1 : index - lowerBound - length;
  checkElementCount(length + gapLength + 1);
  const gap = Array<Value>(gapLength).fill(null);
  return index < lowerBound
    ? SqlArray.of([value, ...gap, ...elements], index)
    : SqlArray.of([...elements, ...gap, value], lowerBound);
}

/** Replaces the elements from `low` to `high` with the first of `values`. */
function withSlice(array: SqlArray, low: number, high: number, values: readonly Value[]): SqlArray {
  const { dimensions, elements } = array;
  if (dimensions.length > 1) throw unsupported('assigning to a slice of several dimensions');
  if (high < low) throw new SqlError('2202E', 'upper bound cannot be less than lower bound');
  if (values.length <= high - low) throw new SqlError('2202E', 'source array too small');
  const oldFirst = dimensions[0]?.lowerBound ?? low;
  const first = Math.min(low, oldFirst);
  const length = Math.max(high + 1, oldFirst + elements.length) - first;
  checkElementCount(length);
  const at = (index: number): Value =>
    index >= low && index <= high ? values[index - low] : (elements[index - oldFirst] ?? null);
  return SqlArray.of(
    Array.from({ length }, (_, offset) => at(first + offset)),
    first,
  );
}

/** What the path lacks is made: an array where the next step is a number, else an object. */
function withMember(
  container: Jsonb | undefined,
  path: readonly string[],
  level: number,
  value: Jsonb,
): Jsonb {
  if (level === path.length) return value;
  checkJsonDepth(level);
  const step = path[level];
  const given = pathIndex(step);
  const old = container ?? (given === undefined ? makeObject([]) : []);
  if (isScalar(old)) {
    throw new SqlError('22023', 'cannot replace existing key', {
      detail: 'The path assumes key is a composite object, but it is a scalar value.',
    });
  }
  if (!isArray(old)) return withKey(old, step, withMember(old.get(step), path, level + 1, value));
  const subject = `path element at position ${level + 1}`;
  if (given === undefined) throw new SqlError('22P02', `${subject} is not an integer: "${step}"`);
  const index = given < 0 ? given + old.length : given;
  if (index < 0) throw invalidParameter(`${subject} is out of range: ${given}`);
  checkJsonSize(index);
  const items = [...old];
  while (items.length < index) items.push(jsonNull);
  items[index] = withMember(old.at(index), path, level + 1, value);
  return items;
}

/** It gives its first argument, changed. Any argument may be NULL. */
function assignment(
  name: string,
  parameters: ScalarRoutine['parameters'],
  assign: ReturnType<ScalarRoutine['implement']>,
): ScalarRoutine {
  return {
    kind: 'scalar',
    name,
    parameters,
    returns: parameters[0],
    volatility: 'immutable',
    strict: false,
    implement: () => assign,
  };
}

export const assignElement = assignment(
  'assign_element',
  [anyArrayType, arrayOf(int4Type), anyElementType],
  (_, array, indexes, value) =>
    withElement(
      (array as SqlArray | null) ?? SqlArray.empty,
      subscriptsOf(indexes, 'array'),
      value,
    ),
);

export const assignCoordinate = assignment(
  'assign_coordinate',
  [pointType, arrayOf(int4Type), float8Type],
  (_, point, indexes, value) => {
    const [axis, ...more] = subscriptsOf<number>(indexes, 'array');
    if (point === null || value === null) return point;
    if (more.length > 0) throw new SqlError('2202E', 'wrong number of array subscripts');
    if (axis !== 0 && axis !== 1) throw new SqlError('2202E', 'array subscript out of range');
    return (point as Value[]).with(axis, value);
  },
);

export const assignPair = assignment(
  'assign_pair',
  [hstoreType, textType, textType],
  (_, pairs, key, value) => {
    if (key === null)
      throw new SqlError('22004', 'hstore subscript in assignment must not be null');
    return hstoreOf([[key as string, value as string | null], ...((pairs as Hstore | null) ?? [])]);
  },
);

export const assignSlice = assignment(
  'assign_slice',
  [anyArrayType, arrayOf(int4Type), anyArrayType],
  (_, array, bounds, values) => {
    const [low, high] = subscriptsOf<number>(bounds, 'array');
    if (values === null) return array;
    return withSlice(
      (array as SqlArray | null) ?? SqlArray.empty,
      low,
      high,
      (values as SqlArray).elements,
    );
  },
);

export const assignMember = assignment(
  'assign_member',
  [jsonbType, arrayOf(textType), jsonbType],
  (_, container, path, value) =>
    withMember(
      (container as Jsonb | null) ?? undefined,
      subscriptsOf(path, 'jsonb'),
      0,
      (value as Jsonb | null) ?? jsonNull,
    ),
);
