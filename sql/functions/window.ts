/** The functions that only a window can run. Aggregates run in windows too. */
import { SqlError } from '../errors.ts';
import {
  anyCompatibleType,
  anyElementType,
  float8Type,
  int4Type,
  int8Type,
} from '../types/builtin.ts';
import type { SqlType, Value } from '../types/type.ts';
import { register } from './registry.ts';
import type { WindowPartition, WindowRoutine } from './routine.ts';

function define(
  name: string,
  parameters: SqlType[],
  returns: SqlType,
  compute: WindowRoutine['compute'],
): void {
  register({
    kind: 'window',
    name,
    parameters,
    returns,
    volatility: 'immutable',
    strict: false,
    compute,
  });
}

define('row_number', [], int8Type, (_, row) => row + 1);
define('rank', [], int8Type, (partition, row) => partition.peersOf(row).start + 1);
define('dense_rank', [], int8Type, (partition, row) => partition.peersOf(row).number + 1);
define(
  'percent_rank',
  [],
  float8Type,
  (partition, row) => partition.peersOf(row).start / Math.max(partition.size - 1, 1),
);
define(
  'cume_dist',
  [],
  float8Type,
  (partition, row) => partition.peersOf(row).end / partition.size,
);

function positive(value: number, name: string, code: string): number {
  if (value > 0) return value;
  throw new SqlError(code, `argument of ${name} must be greater than zero`);
}

define('ntile', [int4Type], int4Type, (partition, row) => {
  const given = partition.argument(0, 0) as number | null;
  if (given === null) return null;
  const buckets = positive(given, 'ntile', '22014');
  // The first buckets take one row more than the others.
  const small = Math.floor(partition.size / buckets);
  const largeBuckets = partition.size % buckets;
  const rowsInLarge = largeBuckets * (small + 1);
  if (row < rowsInLarge) return Math.floor(row / (small + 1)) + 1;
  return largeBuckets + Math.floor((row - rowsInLarge) / small) + 1;
});

for (const [name, direction] of [
  ['lag', -1],
  ['lead', 1],
] as const) {
  const overloads = [
    [anyElementType],
    [anyElementType, int4Type],
    [anyCompatibleType, int4Type, anyCompatibleType],
  ];
  for (const parameters of overloads) {
    define(name, parameters, parameters[0], (partition, row) => {
      const offset = parameters.length > 1 ? (partition.argument(1, row) as number | null) : 1;
      if (offset === null) return null;
      const other = row + direction * offset;
      if (other >= 0 && other < partition.size) return partition.argument(0, other);
      return parameters.length > 2 ? partition.argument(2, row) : null;
    });
  }
}

function nthValue(partition: WindowPartition, row: number, nth: number): Value {
  let skipped = nth - 1;
  for (const { start, end } of partition.frameOf(row)) {
    if (skipped < end - start) return partition.argument(0, start + skipped);
    skipped -= end - start;
  }
  return null;
}

define('first_value', [anyElementType], anyElementType, (partition, row) =>
  nthValue(partition, row, 1),
);
define('last_value', [anyElementType], anyElementType, (partition, row) => {
  const last = partition.frameOf(row).at(-1);
  return last ? partition.argument(0, last.end - 1) : null;
});
define('nth_value', [anyElementType, int4Type], anyElementType, (partition, row) => {
  const nth = partition.argument(1, row) as number | null;
  return nth === null ? null : nthValue(partition, row, positive(nth, 'nth_value', '22016'));
});
