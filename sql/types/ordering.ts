/** Ordering the parts of arrays and records, whose types are only known at run time. */
import type { Key } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { compareBytes } from './bytea.ts';
import type { Ordering, SqlType, Value } from './type.ts';

export function orderingOf(type: SqlType, need = 'an equality operator'): Ordering {
  if (type.ordering) return type.ordering;
  const { displayName } = type.element ?? type;
  throw new SqlError('42883', `could not identify ${need} for type ${displayName}`);
}

export function compareNullsLast(ordering: Ordering, left: Value, right: Value): number {
  if (left === null || right === null) return Number(left === null) - Number(right === null);
  return ordering.compare(left, right);
}

/** Never begins with a zero byte, which leaves that to end a list of parts. */
export function encodeNullsLast(ordering: Ordering, value: Value): Key {
  return value === null ? '\x02' : `\x01${ordering.encodeKey(value)}`;
}

/** For a type whose values are no quicker to compare than their keys. */
export function orderingByKey<T extends Value>(encodeKey: (value: T) => Key): Ordering<T> {
  return {
    compare: (left, right) => compareBytes(encodeKey(left), encodeKey(right)),
    hashKey: encodeKey,
    encodeKey,
  };
}
