import type { Key } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { Decimal, powerOfTen, scaleMax } from './decimal.ts';
import { exactly, expectAtLeast, invalidInput, invalidParameter } from './errors.ts';
import { compareFloats } from './float.ts';
import { complement, encodeInteger } from './integer.ts';
import { parseNonFinite, trimSpace, trimZeros } from './scanning.ts';
import type { Modifier, Ordering, SqlType } from './type.ts';

/** A JavaScript number stands only for NaN and the two infinities. */
export type Numeric = Decimal | number;

/** A float that behaves as `value` does next to NaN or an infinity. */
export function signOrSpecial(value: Numeric): number {
  return typeof value === 'number' ? value : value.sign;
}

export function parseNumeric(text: string): Numeric {
  const word = trimSpace(text);
  const value = Decimal.parse(word) ?? parseNonFinite(word);
  if (value === undefined) throw invalidInput('numeric', text);
  return value;
}

/** The class of the value, then its exponent, then its digits in pairs, then a terminator. */
function encodeKey(value: Numeric): Key {
  if (typeof value === 'number') return value < 0 ? '\x01' : value > 0 ? '\x05' : '\x06';
  if (value.units === 0) return '\x03';
  const all = value.digits;
  const digits = trimZeros(all);
  let key = encodeInteger(all.length - value.scale);
  for (let i = 0; i < digits.length; i += 2) {
    const low = i + 1 < digits.length ? digits.charCodeAt(i + 1) - 48 : 0;
    key += String.fromCharCode(1 + 10 * (digits.charCodeAt(i) - 48) + low);
  }
  return value.units < 0 ? `\x02${complement(key)}\xff` : `\x04${key}\x00`;
}

/** Values of up to 15 digits are told apart by the nearest float. */
function hashKey(value: Numeric): string | number {
  if (typeof value === 'number') return String(value);
  const short = value.scale <= 15 && value.fitsDigits(15) ? value : value.trimmed();
  return short.scale <= 15 && short.fitsDigits(15) ? short.toNumber() : short.toString();
}

export const numericOrdering: Ordering<Numeric> = {
  compare: (left, right) =>
    typeof left === 'number' || typeof right === 'number'
      ? compareFloats(signOrSpecial(left), signOrSpecial(right))
      : left.compare(right),
  hashKey,
  encodeKey,
};

const negativeSign = 0x4000;
const specialSigns = new Map([
  [0xc000, NaN],
  [0xd000, Infinity],
  [0xf000, -Infinity],
]);

function invalidBinary(part: string): SqlError {
  return new SqlError('22P03', `invalid ${part} in external "numeric" value`);
}

/** Joins halves, since products of like size are what big integers do fast. */
function readDigits(bytes: Buffer, from: number, to: number): bigint {
  // Three digits stay exact in a number.
  if (to - from > 3) {
    const middle = (from + to) >> 1;
    const high = readDigits(bytes, from, middle) * powerOfTen(4 * (to - middle));
    return high + readDigits(bytes, middle, to);
  }
  let group = 0;
  for (let at = from; at < to; at++) {
    const digit = bytes.readUInt16BE(8 + 2 * at);
    if (digit > 9999) throw invalidBinary('digit');
    group = group * 10000 + digit;
  }
  return BigInt(group);
}

/** Four 16-bit fields (digit count, weight, sign, scale), then digits in base 10000. */
function receive(bytes: Buffer): Numeric {
  expectAtLeast(bytes, 8);
  const count = bytes.readUInt16BE(0);
  const sign = bytes.readUInt16BE(4);
  const scale = bytes.readUInt16BE(6);
  exactly(bytes, 8 + 2 * count);
  if (sign !== 0 && sign !== negativeSign) {
    const special = specialSigns.get(sign);
    if (special === undefined) throw invalidBinary('sign');
    return special;
  }
  if (scale > scaleMax) throw invalidBinary('scale');
  let units = readDigits(bytes, 0, count);
  const shift = scale - 4 * (count - 1 - bytes.readInt16BE(2));
  units = shift < 0 ? units / powerOfTen(-shift) : units * powerOfTen(shift);
  return new Decimal(sign === 0 ? units : -units, scale);
}

function send(value: Numeric): Buffer {
  if (typeof value === 'number') {
    const [sign] = [...specialSigns].filter(([, special]) => Object.is(special, value))[0];
    return Buffer.from([0, 0, 0, 0, sign >> 8, 0, 0, Number.isNaN(value) ? 0 : 32]);
  }
  const all = value.units === 0 ? '' : value.digits;
  const wholeDigits = all.length - value.scale;
  const weight = all === '' ? 0 : Math.floor((wholeDigits - 1) / 4);
  const digits = all && '0'.repeat(4 * (weight + 1) - wholeDigits) + trimZeros(all);
  const count = Math.ceil(digits.length / 4);
  const bytes = Buffer.allocUnsafe(8 + 2 * count);
  bytes.writeUInt16BE(count, 0);
  bytes.writeInt16BE(weight, 2);
  bytes.writeUInt16BE(value.units < 0 ? negativeSign : 0, 4);
  bytes.writeUInt16BE(value.scale, 6);
  for (let i = 0; i < count; i++) {
    bytes.writeUInt16BE(Number(digits.slice(4 * i, 4 * i + 4).padEnd(4, '0')), 8 + 2 * i);
  }
  return bytes;
}

const precisionOf = (modifier: number): number => (modifier - 4) >> 16;
const scaleOf = (modifier: number): number => (((modifier - 4) & 0x7ff) ^ 1024) - 1024;

function fieldOverflow(modifier: number, rule: string): SqlError {
  return new SqlError('22003', 'numeric field overflow', {
    detail: `A field with precision ${precisionOf(modifier)}, scale ${scaleOf(modifier)} ${rule}.`,
  });
}

const modifier: Modifier<Numeric> = {
  parse(parts) {
    if (parts.length > 2) throw invalidParameter('invalid NUMERIC type modifier');
    const [precision, scale = 0] = parts;
    if (precision < 1 || precision > 1000) {
      throw invalidParameter(`NUMERIC precision ${precision} must be between 1 and 1000`);
    }
    if (Math.abs(scale) > 1000) {
      throw invalidParameter(`NUMERIC scale ${scale} must be between -1000 and 1000`);
    }
    return ((precision << 16) | (scale & 0x7ff)) + 4;
  },
  format: (packed) => `numeric(${precisionOf(packed)},${scaleOf(packed)})`,
  apply(value, packed) {
    if (typeof value === 'number') {
      if (Number.isNaN(value)) return value;
      throw fieldOverflow(packed, 'cannot hold an infinite value');
    }
    const rounded = value.round(scaleOf(packed));
    const wholeDigits = precisionOf(packed) - scaleOf(packed);
    if (rounded.fitsDigits(wholeDigits + rounded.scale)) return rounded;
    const bound = wholeDigits === 0 ? '1' : `10^${wholeDigits}`;
    throw fieldOverflow(packed, `must round to an absolute value less than ${bound}`);
  },
};

export const numericType: SqlType<Numeric> = {
  oid: 1700,
  name: 'numeric',
  displayName: 'numeric',
  category: 'N',
  preferred: false,
  length: -1,
  input: parseNumeric,
  output: (value) => value.toString(),
  receive,
  send,
  ordering: numericOrdering,
  modifier,
};
