import type { Key } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { exactly, invalidInput, outOfRange } from './errors.ts';
import { trimSpace } from './scanning.ts';
import type { Ordering, SqlType } from './type.ts';

/** A number when it is a safe integer and a bigint otherwise, so `===` tests equality. */
export type Int8 = number | bigint;

const safeMax = BigInt(Number.MAX_SAFE_INTEGER);
const safeMin = -safeMax;

export function narrow(value: bigint): Int8 {
  return value >= safeMin && value <= safeMax ? Number(value) : value;
}

export function addExactly(left: Int8, right: Int8): Int8 {
  if (typeof left === 'number' && typeof right === 'number') {
    const sum = left + right;
    if (Number.isSafeInteger(sum)) return sum;
  }
  return narrow(BigInt(left) + BigInt(right));
}

export function multiplyExactly(left: Int8, right: Int8): Int8 {
  if (typeof left === 'number' && typeof right === 'number') {
    const product = left * right;
    // Adding zero turns -0 into 0.
    if (Number.isSafeInteger(product)) return product + 0;
  }
  return narrow(BigInt(left) * BigInt(right));
}

/** The quotient, rounded towards zero. */
export function divideExactly(left: Int8, right: Int8): Int8 {
  if (typeof left === 'number' && typeof right === 'number') {
    // Between safe integers, rounding never carries a quotient up to the next whole number.
    return Math.trunc(left / right) + 0;
  }
  return narrow(BigInt(left) / BigInt(right));
}

export function remainder(left: Int8, right: Int8): Int8 {
  // `%` is slow beyond 32 bits.
  if (typeof left === 'number' && typeof right === 'number')
    return left - Math.trunc(left / right) * right;
  return narrow(BigInt(left) % BigInt(right));
}

export function negate(value: Int8): Int8 {
  return typeof value === 'number' ? 0 - value : -value;
}

export function absolute(value: Int8): Int8 {
  return value < 0 ? negate(value) : value;
}

export function fitsInt8(value: Int8): boolean {
  return typeof value === 'number' || BigInt.asIntN(64, value) === value;
}

export function fitsInt4(value: Int8): value is number {
  return typeof value === 'number' && (value | 0) === value;
}

function fitsInt2(value: Int8): value is number {
  return value >= -32768 && value <= 32767;
}

export function checkInt2(value: Int8): number {
  if (!fitsInt2(value)) throw outOfRange('smallint');
  return value;
}

export function checkInt4(value: Int8): number {
  if (!fitsInt4(value)) throw outOfRange('integer');
  return value;
}

export function checkInt8(value: Int8): Int8 {
  if (!fitsInt8(value)) throw outOfRange('bigint');
  return value;
}

export function complement(key: Key): Key {
  let result = '';
  for (let i = 0; i < key.length; i++) result += String.fromCharCode(255 - key.charCodeAt(i));
  return result;
}

function magnitudeBytes(magnitude: Int8): Key {
  const big = typeof magnitude === 'bigint';
  const high = big ? Number(magnitude >> 32n) : Math.floor(magnitude / 2 ** 32);
  const low = big ? Number(BigInt.asUintN(32, magnitude)) : magnitude >>> 0;
  const bytes = String.fromCharCode(
    high >>> 24,
    (high >>> 16) & 255,
    (high >>> 8) & 255,
    high & 255,
    low >>> 24,
    (low >>> 16) & 255,
    (low >>> 8) & 255,
    low & 255,
  );
  return bytes.slice((high === 0 ? 32 + Math.clz32(low) : Math.clz32(high)) >> 3);
}

/**
 * The first byte is the value itself (0x10 to 0xef), or gives the sign and the number of
 * big-endian bytes that follow. The infinities of dates and timestamps sort at the two ends.
 */
export function encodeInteger(value: Int8): Key {
  if (typeof value === 'number' && value >= 0 && value <= 0xffffffff) {
    if (value < 0xe0) return String.fromCharCode(0x10 + value);
    const low = value & 255;
    const second = (value >>> 8) & 255;
    if (value <= 0xff) return String.fromCharCode(0xf0, low);
    if (value <= 0xffff) return String.fromCharCode(0xf1, second, low);
    if (value <= 0xffffff) return String.fromCharCode(0xf2, value >>> 16, second, low);
    return String.fromCharCode(0xf3, value >>> 24, (value >>> 16) & 255, second, low);
  }
  if (value === Infinity) return '\xfe';
  if (value === -Infinity) return '\x01';
  if (value > 0) {
    const bytes = magnitudeBytes(value);
    return String.fromCharCode(0xef + bytes.length) + bytes;
  }
  const bytes = magnitudeBytes(-value);
  return String.fromCharCode(0x10 - bytes.length) + complement(bytes);
}

/** A new ordering for values that are integers underneath but only comparable with their own. */
export function countOrdering(): Ordering<Int8> {
  return {
    compare: (left, right) => (left < right ? -1 : left > right ? 1 : 0),
    hashKey: (value) => value,
    encodeKey: encodeInteger,
  };
}

export const integerOrdering = countOrdering();

function parseInteger(text: string, typeName: string, fits: (value: Int8) => boolean): Int8 {
  const start = text.length > 1 && text.charCodeAt(0) === 45 ? 1 : 0;
  let value: Int8 = text.length > 0 && text.length <= 15 ? 0 : NaN;
  for (let i = start; i < text.length && value >= 0; i++) {
    const digit = text.charCodeAt(i) - 48;
    value = digit >= 0 && digit <= 9 ? value * 10 + digit : NaN;
  }
  if (start === 1) value = 0 - value;
  if (Number.isNaN(value)) {
    const word = trimSpace(text);
    if (!/^[+-]?\d+$/.test(word)) throw invalidInput(typeName, text);
    value = Math.abs(Number(word)) < 1e20 ? narrow(BigInt(word)) : 10n ** 20n;
  }
  if (fits(value)) return value;
  throw new SqlError('22003', `value "${text}" is out of range for type ${typeName}`);
}

export function readInt8(bytes: Buffer, offset = 0): Int8 {
  const value = bytes.readInt32BE(offset) * 2 ** 32 + bytes.readUInt32BE(offset + 4);
  return Number.isSafeInteger(value) ? value : bytes.readBigInt64BE(offset);
}

export function sendInt8(value: Int8): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  if (typeof value === 'bigint') bytes.writeBigInt64BE(value);
  else {
    bytes.writeInt32BE(Math.floor(value / 2 ** 32));
    bytes.writeUInt32BE(value >>> 0, 4);
  }
  return bytes;
}

export function sendInt4(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeInt32BE(value | 0);
  return bytes;
}

const output = (value: Int8): string => `${value}`;

export const int2Type: SqlType<number> = {
  oid: 21,
  name: 'int2',
  displayName: 'smallint',
  category: 'N',
  preferred: false,
  length: 2,
  input: (text) => parseInteger(text, 'smallint', fitsInt2) as number,
  output,
  receive: (bytes) => exactly(bytes, 2).readInt16BE(),
  send: (value) => Buffer.from([value >> 8, value]),
  ordering: integerOrdering,
};

export const int4Type: SqlType<number> = {
  oid: 23,
  name: 'int4',
  displayName: 'integer',
  category: 'N',
  preferred: false,
  length: 4,
  input: (text) => parseInteger(text, 'integer', fitsInt4) as number,
  output,
  receive: (bytes) => exactly(bytes, 4).readInt32BE(),
  send: sendInt4,
  ordering: integerOrdering,
};

export const int8Type: SqlType<Int8> = {
  oid: 20,
  name: 'int8',
  displayName: 'bigint',
  category: 'N',
  preferred: false,
  length: 8,
  input: (text) => parseInteger(text, 'bigint', fitsInt8),
  output,
  receive: (bytes) => readInt8(exactly(bytes, 8)),
  send: sendInt8,
  ordering: integerOrdering,
};

const fitsOid = (value: Int8): boolean => value >= -(2 ** 31) && value < 2 ** 32;

export const oidType: SqlType<number> = {
  oid: 26,
  name: 'oid',
  displayName: 'oid',
  category: 'N',
  preferred: true,
  length: 4,
  input: (text) => Number(parseInteger(text, 'oid', fitsOid)) >>> 0,
  output,
  receive: (bytes) => exactly(bytes, 4).readUInt32BE(),
  send: sendInt4,
  ordering: integerOrdering,
};
