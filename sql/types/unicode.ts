/** SQL counts code points and sorts by UTF-8 bytes; JavaScript does both by UTF-16 units. */
import { isUtf8 } from 'node:buffer';
import type { Bytes } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { replaceCharacters } from './escaping.ts';
import { mapCharacters } from './text-builder.ts';

const beyondAscii = /[\u0080-\uffff]/;
const surrogate = /[\ud800-\udfff]/;
const surrogateOrAbove = /[\ud800-\uffff]/;

/** Up to here, a loop is faster than a call into the runtime. */
const loopedLengthMax = 32;

function isAscii(text: string): boolean {
  return !beyondAscii.test(text);
}

export function toUtf8(text: string): Bytes {
  return isAscii(text) ? text : Buffer.from(text).toString('latin1');
}

function sequenceLength(lead: number): number {
  if (lead >= 0xf8 || lead < 0xc0) return 1;
  return lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
}

/** Decodes text, refusing zero bytes and broken sequences. */
export function decodeUtf8(bytes: Buffer): string {
  const text = bytes.toString();
  // Decoding puts U+FFFD for what is broken, but text may also hold that character itself.
  if (!text.includes('\0') && (!text.includes('\ufffd') || isUtf8(bytes))) return text;
  for (let at = 0; ;) {
    const sequence = bytes.subarray(at, at + sequenceLength(bytes[at]));
    if (bytes[at] === 0 || !isUtf8(sequence)) {
      const shown = [...sequence].map((byte) => `0x${byte.toString(16).padStart(2, '0')}`);
      throw new SqlError('22021', `invalid byte sequence for encoding "UTF8": ${shown.join(' ')}`);
    }
    at += sequence.length;
  }
}

/** Orders texts by the first units in which they differ. Surrogates stand for the highest characters. */
export function compareUnits(one: number, other: number): number {
  if (one < 0xd800 || other < 0xd800 || one < 0xe000 === other < 0xe000) return one - other;
  return other - one;
}

/** Most texts differ early, and a loop finds that sooner than a call into the runtime does. */
const comparedInLoopMax = 24;

export function compareText(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let at = 0; at < shared; at++) {
    const one = left.charCodeAt(at);
    const other = right.charCodeAt(at);
    if (one !== other) return compareUnits(one, other);
    if (at !== comparedInLoopMax) continue;
    if (left === right) return 0;
    // The two orders differ only where a surrogate meets a unit above the surrogates.
    if (!surrogateOrAbove.test(left)) return left < right ? -1 : 1;
  }
  return left.length - right.length;
}

export function utf8Length(text: string, start = 0, end = text.length): number {
  if (end - start > loopedLengthMax) return Buffer.byteLength(text.slice(start, end));
  let length = end - start;
  for (let at = start; at < end; at++) {
    const unit = text.charCodeAt(at);
    if (unit >= 0x80) length += unit < 0x800 || (unit & 0xf800) === 0xd800 ? 1 : 2;
  }
  return length;
}

/** The number of UTF-16 units in the character at `offset`. */
export function unitsAt(text: string, offset: number): number {
  return (text.charCodeAt(offset) & 0xfc00) === 0xd800 ? 2 : 1;
}

export function characterCount(text: string): number {
  if (!surrogate.test(text)) return text.length;
  let count = 0;
  for (let at = 0; at < text.length; at += unitsAt(text, at)) count++;
  return count;
}

/** The UTF-16 offset after `count` characters, or the end of the text. */
export function characterOffset(text: string, count: number): number {
  if (count >= text.length) return text.length;
  if (!surrogate.test(text)) return Math.max(count, 0);
  let at = 0;
  for (let seen = 0; seen < count && at < text.length; seen++) at += unitsAt(text, at);
  return at;
}

/** Characters from `start` up to `end`, counted from zero and clipped to the text. */
export function sliceCharacters(text: string, start: number, end = Infinity): string {
  if (!surrogate.test(text)) return text.slice(Math.max(start, 0), Math.max(end, 0));
  return text.slice(characterOffset(text, start), characterOffset(text, end));
}

/** Case changes one character at a time and never into several: 'ß' stays as it is. */
export function upperCase(text: string): string {
  const upper = text.toUpperCase();
  if (upper.length === text.length) return upper;
  return mapCharacters(text, (code) => {
    const character = String.fromCodePoint(code);
    const one = character.toUpperCase();
    return one.length === character.length ? one : undefined;
  });
}

/** JavaScript lowers a sigma by its place in the word, and the dotted I into two characters. */
const loweredOtherwise = /[Σİ]/g;

export function lowerCase(text: string): string {
  if (text.search(loweredOtherwise) < 0) return text.toLowerCase();
  return replaceCharacters(text, loweredOtherwise, (one) =>
    one === 'Σ' ? 'σ' : 'i',
  ).toLowerCase();
}

/** Putting combining marks in order takes time that grows with the square of their number. */
const marksInARowMax = 256;
const mark = String.raw`[\p{M}\uff9e\uff9f]`;

export function checkNormalizable(text: string): void {
  if (text.length <= marksInARowMax) return;
  if (!new RegExp(`(?<!${mark})${mark}{${marksInARowMax + 1}}`, 'u').test(text)) return;
  throw new SqlError(
    '54000',
    `cannot normalize more than ${marksInARowMax} combining marks in a row`,
  );
}
