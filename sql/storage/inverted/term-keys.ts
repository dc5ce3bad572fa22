/**
 * What stands for a term in an index entry. This is part of the on-disk format. Two terms may have the
 * same key, which only costs a search more rows to test.
 */
import { crc32 } from 'node:zlib';
import type { Key } from '../../../engine/bytes.ts';
import { idBytes } from '../../catalog/stored-form.ts';
import { toUtf8 } from '../../types/unicode.ts';

const spelledBytesMax = 32;
/** No text has this byte. */
export const spellingEnd = '\0';

export function digestOf(term: string): Key {
  return idBytes(crc32(term));
}

/** Keeps the terms with one beginning next to each other. In an entry, `spellingEnd` follows it. */
export function spellingOf(term: string): Key {
  return toUtf8(term).slice(0, spelledBytesMax);
}
