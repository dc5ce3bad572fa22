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

/** A copy that is no slice of another string, which is smaller to keep and faster to read. */
export function detached(bytes: Bytes): Bytes {
  return [bytes.slice(0, 1), bytes.slice(1)].join('');
}

/** A first byte above this one says how many more belong to the key's prefix. */
export const longPrefixByte = 0xf0;

/** What the keys of one table or index begin with, and no others. */
export function prefixOf(key: Key): Key {
  return key.slice(0, 1 + Math.max(key.charCodeAt(0) - longPrefixByte, 0));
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

/** Holds every key, because none begins with 0xff. */
export const allKeys: Span = { start: '', end: '\xff' };

export function compareKeys(a: Key, b: Key): number {
  return a < b ? -1 : a === b ? 0 : 1;
}

export function spanContains(span: Span, key: Key): boolean {
  return key >= span.start && key < span.end;
}

export function spansOverlap(a: Span, b: Span): boolean {
  return a.start < b.end && b.start < a.end;
}

/** What is left of `span` for a scan that has just passed `key`. */
export function spanPast(span: Span, key: Key, reverse: boolean): Span {
  return reverse ? { start: span.start, end: key } : { start: keyAfter(key), end: span.end };
}
