/**
 * Where rows and index entries are stored. This is part of the on-disk format.
 *
 *   row                   table prefix, primary key parts (or a generated key)  ->  all columns
 *   unique index entry    index prefix, key parts                               ->  row suffix
 *   other index entry     index prefix, key parts, row suffix                   ->  row suffix
 *
 * The row suffix is the row's key without the table prefix. NULLs are all distinct, so a unique
 * index's entry with a NULL part takes the third form.
 *
 * A prefix is the byte 0x10 + n for a keyspace n below 0xe0. Otherwise it is 0xf0 + the count of
 * n's bytes, then those bytes, highest first. A part is one marker byte and, unless it is NULL, the
 * type's key encoding, with every bit inverted in a descending key. Keys that begin with 0xfe hold
 * a transaction's working data and never outlive it.
 */
import { type Key, longPrefixByte, prefixSpan, type Span } from '../../engine/bytes.ts';
import type { IndexKey } from '../catalog/descriptors.ts';
import { complement } from '../types/integer.ts';
import type { Ordering, Value } from '../types/type.ts';

const firstPrefixByte = 0x10;

export const scratchPrefix = '\xfe';

const nullFirst = '\x00';
export const notNull = '\x01';
const nullLast = '\x02';

export function keyspacePrefix(keyspace: number): Key {
  if (keyspace < longPrefixByte - firstPrefixByte) {
    return String.fromCharCode(firstPrefixByte + keyspace);
  }
  let digits = '';
  for (let rest = keyspace; rest > 0; rest = Math.floor(rest / 256)) {
    digits = String.fromCharCode(rest % 256) + digits;
  }
  return String.fromCharCode(longPrefixByte + digits.length) + digits;
}

export function keyspaceSpan(keyspace: number): Span {
  return prefixSpan(keyspacePrefix(keyspace));
}

/** Sorts as the index does, and is never a prefix of another value's part. */
export function encodeKeyPart(value: Value, key: IndexKey): Key {
  if (value === null) return key.nullsFirst ? nullFirst : nullLast;
  const encoded = (key.expression.type.ordering as Ordering).encodeKey(value);
  return notNull + (key.descending ? complement(encoded) : encoded);
}

/** The keys that begin with `prefix` and whose next part is not NULL. */
export function nonNullSpan(prefix: Key): Span {
  return { start: prefix + notNull, end: prefix + nullLast };
}
