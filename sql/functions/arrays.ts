/** Operators and functions on arrays. */
import { SqlError } from '../errors.ts';
import { KeySet } from '../executor/key-map.ts';
import { noteAllocation } from '../memory.ts';
import {
  checkElementCount,
  type Dimension,
  elementCount,
  sameDimensions,
  SqlArray,
} from '../types/array-value.ts';
import {
  anyArrayType,
  anyCompatibleArrayType,
  anyCompatibleType,
  anyElementType,
  boolType,
  int4Type,
  textType,
} from '../types/builtin.ts';
import { orderingOf } from '../types/ordering.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType, Value } from '../types/type.ts';
import { defineGeneric, defineScalar, defineSet, nullable } from './define.ts';
import type { Signature } from './routine.ts';

const intArrayType = arrayOf(int4Type);

function elementType({ parameters }: Signature): SqlType {
  return parameters[0].element as SqlType;
}

function lowerBoundOf(array: SqlArray): number {
  return array.dimensions[0]?.lowerBound ?? 1;
}

function incompatible(detail: string): SqlError {
  return new SqlError('2202E', 'cannot concatenate incompatible arrays', { detail });
}

/** Either array may be one sub-array of the other. */
function concatenate(left: SqlArray | null, right: SqlArray | null): SqlArray | null {
  if (!left || !right) return left ?? right;
  const [leftRank, rightRank] = [left.dimensions.length, right.dimensions.length];
  if (leftRank === 0 || rightRank === 0) return leftRank === 0 ? right : left;
  if (Math.abs(leftRank - rightRank) > 1) {
    throw incompatible(
      `Arrays of ${leftRank} and ${rightRank} dimensions are not compatible for concatenation.`,
    );
  }
  const [[outer, ...inner], other] =
    leftRank < rightRank
      ? [right.dimensions, left.dimensions]
      : [left.dimensions, right.dimensions];
  const level = leftRank === rightRank;
  if (!sameDimensions(inner, level ? other.slice(1) : other)) {
    throw incompatible(
      `Arrays with differing ${level ? 'element ' : ''}dimensions are not compatible for concatenation.`,
    );
  }
  const length = outer.length + (level ? other[0].length : 1);
  return new SqlArray(left.elements.concat(right.elements), [{ ...outer, length }, ...inner]);
}

function extend(array: SqlArray | null, grow: (elements: readonly Value[]) => Value[]): SqlArray {
  const base = array ?? SqlArray.empty;
  if (base.dimensions.length > 1)
    throw new SqlError('22000', 'argument must be empty or one-dimensional array');
  return SqlArray.of(grow(base.elements), lowerBoundOf(base));
}

const [compatibleArray, compatible] = [anyCompatibleArrayType, anyCompatibleType];
for (const name of ['||', 'array_cat']) {
  defineScalar(
    name,
    [compatibleArray, compatibleArray],
    compatibleArray,
    (_, a, b) => concatenate(a, b),
    nullable,
  );
}
for (const name of ['||', 'array_append']) {
  defineScalar(
    name,
    [compatibleArray, compatible],
    compatibleArray,
    (_, array, value) => extend(array, (elements) => [...elements, value]),
    nullable,
  );
}
for (const name of ['||', 'array_prepend']) {
  defineScalar(
    name,
    [compatible, compatibleArray],
    compatibleArray,
    (_, value, array) => extend(array, (elements) => [value, ...elements]),
    nullable,
  );
}

/** Up to here, searching an array is faster than hashing it. */
const searchedLengthMax = 16;

/** Gives a test for membership in an array. It hashes a long array once, however often it is asked. */
function membership(signature: Signature): (array: SqlArray) => (value: Value) => boolean {
  const ordering = orderingOf(elementType(signature));
  const { compare, hashKey } = ordering;
  const tests = new WeakMap<SqlArray, (value: Value) => boolean>();
  return (array) => {
    const { elements } = array;
    if (elements.length <= searchedLengthMax) {
      return (value) =>
        value !== null && elements.some((one) => one !== null && compare(one, value) === 0);
    }
    let test = tests.get(array);
    if (!test) {
      const keys = KeySet.of(elements, ordering);
      test = (value) => value !== null && keys.has(hashKey(value));
      tests.set(array, test);
    }
    return test;
  };
}

const twoArrays = [anyArrayType, anyArrayType] as const;
defineGeneric('@>', twoArrays, boolType, (signature) => {
  const within = membership(signature);
  return (_, whole, part) => part.elements.every(within(whole));
});
defineGeneric('<@', twoArrays, boolType, (signature) => {
  const within = membership(signature);
  return (_, part, whole) => part.elements.every(within(whole));
});
defineGeneric('&&', twoArrays, boolType, (signature) => {
  const within = membership(signature);
  return (_, a, b) =>
    a.elements.length < b.elements.length ? a.elements.some(within(b)) : b.elements.some(within(a));
});

defineGeneric('width_bucket', [compatible, compatibleArray], int4Type, ({ parameters }) => {
  const { compare } = orderingOf(parameters[0], 'a comparison function');
  return (_, value, { dimensions, elements }) => {
    if (dimensions.length > 1)
      throw new SqlError('2202E', 'thresholds must be one-dimensional array');
    if (elements.includes(null))
      throw new SqlError('22004', 'thresholds array must not contain NULLs');
    return elements.findLastIndex((threshold) => compare(threshold, value) <= 0) + 1;
  };
});

const measures: Record<string, (dimension: Dimension) => number> = {
  array_length: ({ length }) => length,
  array_lower: ({ lowerBound }) => lowerBound,
  array_upper: ({ length, lowerBound }) => lowerBound + length - 1,
};
for (const [name, measure] of Object.entries(measures)) {
  defineScalar(name, [anyArrayType, int4Type], int4Type, (_, { dimensions }, n) =>
    dimensions[n - 1] ? measure(dimensions[n - 1]) : null,
  );
}
defineScalar('cardinality', [anyArrayType], int4Type, (_, array) => array.elements.length);
defineScalar(
  'array_ndims',
  [anyArrayType],
  int4Type,
  (_, array) => array.dimensions.length || null,
);
defineScalar('array_dims', [anyArrayType], textType, (_, array) => array.formatBounds() || null);
defineSet('unnest', [anyArrayType], anyElementType, (_, array) => array.elements);

function subscripts({ dimensions }: SqlArray, n: number): number[] {
  const { length, lowerBound } = dimensions[n - 1] ?? { length: 0, lowerBound: 1 };
  return Array.from({ length }, (_, i) => lowerBound + i);
}

defineSet('generate_subscripts', [anyArrayType, int4Type], int4Type, (_, array, n) =>
  subscripts(array, n),
);
defineSet(
  'generate_subscripts',
  [anyArrayType, int4Type, boolType],
  int4Type,
  (_, array, n, reverse) => (reverse ? subscripts(array, n).toReversed() : subscripts(array, n)),
);

/** IS NOT DISTINCT FROM for the elements of the first parameter. */
function sameness(signature: Signature): (left: Value, right: Value) => boolean {
  const { compare } = orderingOf(elementType(signature));
  return (left, right) =>
    left === null || right === null ? left === right : compare(left, right) === 0;
}

function flat(array: SqlArray, action: string): readonly Value[] {
  if (array.dimensions.length <= 1) return array.elements;
  throw new SqlError('0A000', `${action} multidimensional arrays is not supported`);
}

function positions(
  signature: Signature,
  limit = Infinity,
): (array: SqlArray, wanted: Value, start?: number) => number[] {
  const same = sameness(signature);
  return (array, wanted, start = -Infinity) => {
    const elements = flat(array, 'searching for elements in');
    const base = lowerBoundOf(array);
    const found: number[] = [];
    for (let at = Math.max(start - base, 0); at < elements.length && found.length < limit; at++) {
      if (same(elements[at], wanted)) found.push(base + at);
    }
    return found;
  };
}

for (const parameters of [
  [compatibleArray, compatible],
  [compatibleArray, compatible, int4Type],
] as const) {
  defineGeneric(
    'array_position',
    parameters,
    int4Type,
    (signature) => {
      const find = positions(signature, 1);
      return (
        _: unknown,
        array: SqlArray | null,
        wanted: Value,
        start: number | null = -Infinity,
      ) => {
        if (array && start === null)
          throw new SqlError('22004', 'initial position must not be null');
        return array && (find(array, wanted, start as number)[0] ?? null);
      };
    },
    nullable,
  );
}
defineGeneric(
  'array_positions',
  [compatibleArray, compatible],
  intArrayType,
  (signature) => {
    const find = positions(signature);
    return (_, array, wanted) => array && SqlArray.of(find(array, wanted));
  },
  nullable,
);
defineGeneric(
  'array_remove',
  [compatibleArray, compatible],
  compatibleArray,
  (signature) => {
    const same = sameness(signature);
    return (_, array, unwanted) =>
      array &&
      SqlArray.of(
        flat(array, 'removing elements from').filter((value) => !same(value, unwanted)),
        lowerBoundOf(array),
      );
  },
  nullable,
);
defineGeneric(
  'array_replace',
  [compatibleArray, compatible, compatible],
  compatibleArray,
  (signature) => {
    const same = sameness(signature);
    return (_, array, from, to) =>
      array &&
      new SqlArray(
        array.elements.map((value) => (same(value, from) ? to : value)),
        array.dimensions,
      );
  },
  nullable,
);
defineScalar('trim_array', [anyArrayType, int4Type], anyArrayType, (_, array, count) => {
  const length = array.dimensions[0]?.length ?? 0;
  if (count < 0 || count > length)
    throw new SqlError('2202E', `number of elements to trim must be between 0 and ${length}`);
  return array.slice([{ upper: lowerBoundOf(array) + length - count - 1 }]);
});

function fill(value: Value, lengths: SqlArray | null, lowerBounds?: SqlArray | null): SqlArray {
  if (lengths === null || lowerBounds === null)
    throw new SqlError('22004', 'dimension array or low bound array cannot be null');
  if (lengths.elements.includes(null) || lowerBounds?.elements.includes(null)) {
    throw new SqlError('22004', 'dimension values cannot be null');
  }
  if (
    lengths.dimensions.length > 1 ||
    (lowerBounds && lowerBounds.elements.length !== lengths.elements.length)
  ) {
    throw new SqlError('2202E', 'wrong number of array subscripts', {
      detail:
        lengths.dimensions.length > 1
          ? 'Dimension array must be one dimensional.'
          : 'Low bound array has different size than dimensions array.',
    });
  }
  const dimensions = lengths.elements.map((length, i) => ({
    length: (length as number) >>> 0,
    lowerBound: (lowerBounds?.elements[i] ?? 1) as number,
  }));
  checkElementCount(elementCount(dimensions));
  noteAllocation(8 * elementCount(dimensions));
  return new SqlArray(Array<Value>(elementCount(dimensions)).fill(value), dimensions);
}

defineScalar(
  'array_fill',
  [anyElementType, intArrayType],
  anyArrayType,
  (_, value, lengths) => fill(value, lengths),
  nullable,
);
defineScalar(
  'array_fill',
  [anyElementType, intArrayType, intArrayType],
  anyArrayType,
  (_, value, lengths, lower) => fill(value, lengths, lower),
  nullable,
);
