/**
 * An enum value is a short sort key, not its label. Keys never change, so adding or renaming a label
 * touches no row, and values compare without the catalog. Labels are looked up through the session.
 */
import { SqlError } from '../errors.ts';
import type { FormatContext, Ordering, SqlType } from '../types/type.ts';
import { decodeUtf8 } from '../types/unicode.ts';

const lowestDigit = 0x20;
const digitLimit = 0x7f;

export function makeEnumType(oid: number): SqlType<string> {
  const input = (label: string, { types }: FormatContext): string => {
    const key = types?.enumKey(oid, label);
    if (key !== undefined) return key;
    throw new SqlError('22P02', `invalid input value for enum ${types?.nameOf(oid)}: "${label}"`);
  };
  const output = (key: string, { types }: FormatContext): string => {
    const label = types?.enumLabel(oid, key);
    if (label !== undefined) return label;
    // Another node has added the label, and used it, while this statement was running.
    throw new SqlError('40001', 'could not serialize access due to a concurrent change of an enum');
  };
  const ordering: Ordering<string> = {
    compare: (left, right) => (left === right ? 0 : left < right ? -1 : 1),
    hashKey: (key) => key,
    encodeKey: (key) => `${key}\0`,
  };
  return {
    oid,
    name: '',
    displayName: '',
    category: 'E',
    preferred: false,
    length: 4,
    input,
    output,
    receive: (bytes, context) => (context ? input(decodeUtf8(bytes), context) : bytes.toString()),
    send: (key, context) => Buffer.from(context ? output(key, context) : key),
    ordering,
  };
}

/** A key that sorts between the two. It never ends in the lowest digit, so there is always room. */
export function keyBetween(low = '', high?: string): string {
  let prefix = '';
  for (let bound = high, i = 0; ; i++) {
    const below = low.charCodeAt(i) || lowestDigit;
    const above = bound?.charCodeAt(i) ?? digitLimit;
    if (above - below > 1) {
      // Most labels are appended, and small steps keep their keys short.
      return prefix + String.fromCharCode(high === undefined ? below + 1 : (below + above) >> 1);
    }
    prefix += String.fromCharCode(below);
    if (above > below) bound = undefined;
  }
}
