import { SqlError } from '../errors.ts';
import { exactly, invalidInput } from './errors.ts';
import { parseNonFinite, trimSpace, trimZeros, zeroPad } from './scanning.ts';
import type { Ordering, SqlType } from './type.ts';

/** NaN equals itself and is greater than everything else. */
export function compareFloats(left: number, right: number): number {
  if (left < right) return -1;
  if (left > right) return 1;
  return Number(Number.isNaN(left)) - Number(Number.isNaN(right));
}

const scratch = Buffer.alloc(8);

const ordering: Ordering<number> = {
  compare: compareFloats,
  hashKey: (value) => value + 0,
  encodeKey(value) {
    if (Number.isNaN(value)) return '\xff\xf8\0\0\0\0\0\0';
    scratch.writeDoubleBE(value + 0);
    if (value < 0) for (let i = 0; i < 8; i++) scratch[i] ^= 0xff;
    else scratch[0] ^= 0x80;
    return scratch.toString('latin1');
  },
};

/** Rounds halves to the even neighbour, as C's `rint` does. */
export function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

export function floatOutOfRange(direction: 'overflow' | 'underflow'): SqlError {
  return new SqlError('22003', `value out of range: ${direction}`);
}

function parseFloatAs(text: string, typeName: string, round: (value: number) => number): number {
  const word = trimSpace(text);
  if (!/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(word)) {
    const value = parseNonFinite(word.replace(/^[+-](?=nan)/i, ''));
    if (value === undefined) throw invalidInput(typeName, text);
    return value;
  }
  const value = round(Number(word));
  if (!Number.isFinite(value) || (value === 0 && /^[+-]?[0.]*[1-9]/.test(word))) {
    throw new SqlError('22003', `"${word}" is out of range for type ${typeName}`);
  }
  return value;
}

/** `toExponential` with this many digits in all, but with an exact half going to the even digit. */
export function toSignificant(value: number, precision: number): string {
  const longer = value.toExponential(precision);
  const tie = /^(.*[02468])\.?5(e.*)$/.exec(longer);
  if (tie && /50{40}e/.test(value.toExponential(precision + 40))) return tie[1] + tie[2];
  return value.toExponential(precision - 1);
}

/** Lays `d.ddde+x` out as C's `%g` does: plainly for exponents from -4 to below `plainBelow`. */
function layOut(exponential: string, plainBelow: number): string {
  const [mantissa, power] = exponential.split('e');
  const exponent = Number(power);
  const sign = mantissa[0] === '-' ? '-' : '';
  const digits = trimZeros(mantissa.replace(/[-.]/g, ''));
  if (exponent < -4 || exponent >= plainBelow) {
    const fraction = digits.length > 1 ? `.${digits.slice(1)}` : '';
    return `${sign}${digits[0]}${fraction}e${power[0]}${zeroPad(Math.abs(exponent), 2)}`;
  }
  if (exponent < 0) return `${sign}0.${'0'.repeat(-exponent - 1)}${digits}`;
  if (digits.length <= exponent + 1) return sign + digits.padEnd(exponent + 1, '0');
  return `${sign}${digits.slice(0, exponent + 1)}.${digits.slice(exponent + 1)}`;
}

/**
 * The fewest digits that read back as `value`. Like PostgreSQL, this passes over a spelling that
 * lies exactly between two floats, which only happens among integers too large to be exact.
 */
function shortest(value: number, bits: number, round: (value: number) => number): string {
  const large = Math.abs(value) >= 2 ** bits;
  if (bits === 53 && !large) return value.toExponential();
  // Shorter spellings of a normal float show as trailing zeros at the precision that is always safe.
  const start = Math.abs(value) < 1e-37 ? 1 : Math.floor((bits - 1) * Math.log10(2));
  for (let precision = start; ; precision++) {
    const text = toSignificant(value, precision);
    if (round(Number(text)) === value && !(large && isMidpoint(text, value, bits))) return text;
  }
}

function isMidpoint(text: string, value: number, bits: number): boolean {
  const [mantissa, power] = text.replace(/[-.]/g, '').split('e');
  const zeros = Number(power) + 1 - mantissa.length;
  if (zeros < 0) return false;
  const exact = BigInt(Math.abs(value));
  const distance = BigInt(mantissa) * 10n ** BigInt(zeros) - exact;
  const halfStep = 1n << BigInt(exact.toString(2).length - bits - 1);
  return distance === halfStep || distance === -halfStep;
}

const same = (value: number): number => value;

function formatFloat(value: number, digits: 6 | 15, extraDigits: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  if (extraDigits <= 0) {
    const precision = Math.max(1, digits + extraDigits);
    return layOut(toSignificant(value, precision), precision);
  }
  if (digits === 6) return layOut(shortest(value, 24, Math.fround), digits);
  const size = Math.abs(value);
  return size >= 1e-4 && size < 1e15 ? String(value) : layOut(shortest(value, 53, same), digits);
}

export const float4Type: SqlType<number> = {
  oid: 700,
  name: 'float4',
  displayName: 'real',
  category: 'N',
  preferred: false,
  length: 4,
  input: (text) => parseFloatAs(text, 'real', Math.fround),
  output: (value, context) => formatFloat(value, 6, context.extraFloatDigits),
  receive: (bytes) => exactly(bytes, 4).readFloatBE(),
  send(value) {
    const bytes = Buffer.allocUnsafe(4);
    bytes.writeFloatBE(value);
    return bytes;
  },
  ordering,
};

export const float8Type: SqlType<number> = {
  oid: 701,
  name: 'float8',
  displayName: 'double precision',
  category: 'N',
  preferred: true,
  length: 8,
  input: (text) => parseFloatAs(text, 'double precision', same),
  output: (value, context) => formatFloat(value, 15, context.extraFloatDigits),
  receive: (bytes) => exactly(bytes, 8).readDoubleBE(),
  send(value) {
    const bytes = Buffer.allocUnsafe(8);
    bytes.writeDoubleBE(value);
    return bytes;
  },
  ordering,
};
