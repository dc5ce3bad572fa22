/**
 * Bytes held in a string, one byte to a character. Strings compare bytewise with `<`, serve as
 * `Map` keys and cost far less to allocate and slice than a `Buffer`.
 */
export type Bytes = string;

export type Key = Bytes;

/** The keys from `start` up to, but not including, `end`. */
export interface Span {
  readonly start: Key;
  readonly end: Key;
}

/** The smallest key above `key`. */
export function keyAfter(key: Key): Key {
  return key + '\x00';
}

/** The smallest key above all that begin with `prefix`, which must hold a byte below 0xff. */
export function prefixEnd(prefix: Key): Key {
  let last = prefix.length - 1;
  while (prefix.charCodeAt(last) === 0xff) last--;
  return prefix.slice(0, last) + String.fromCharCode(prefix.charCodeAt(last) + 1);
}

export function prefixSpan(prefix: Key): Span {
  return { start: prefix, end: prefixEnd(prefix) };
}
