import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { noteWork } from '../overrun.ts';
import { divisionByZero } from './errors.ts';
import {
  absolute,
  addExactly,
  divideExactly,
  type Int8,
  multiplyExactly,
  narrow,
  negate,
  remainder,
} from './integer.ts';
import { trimZeros } from './scanning.ts';

export const wholeDigitsMax = 131072;
export const scaleMax = 16383;
/** The most fractional digits that division and the other inexact operations choose. */
const chosenScaleMax = 1000;
/** Inexact operations give at least this many significant digits. */
export const significantDigits = 16;

const smallPowers = Array.from({ length: 64 }, (_, exponent) => 10n ** BigInt(exponent));
/** Units below this cannot overflow, which spares counting their digits. */
const surelyFits = 1n << BigInt(wholeDigitsMax * 3);
const surelyFitsNegative = -surelyFits;

/** Units from here on count as the largest possible, since their real size is costly to learn. */
const long = 10n ** 1000n;
const longNegative = -long;
const longBytes = 64 * 1024;
const stepsPerDigit = 16;

function noted(units: bigint): Int8 {
  if (units < long && units > longNegative) return narrow(units);
  noteAllocation(longBytes);
  return units;
}

export function powerOfTen(exponent: number): bigint {
  if (exponent < smallPowers.length) return smallPowers[exponent];
  noteWork(stepsPerDigit * exponent);
  return 10n ** BigInt(exponent);
}

const exactPowers = smallPowers.map(narrow);

function timesPowerOfTen(value: Int8, exponent: number): Int8 {
  return exponent === 0
    ? value
    : multiplyExactly(value, exactPowers[exponent] ?? powerOfTen(exponent));
}

export function numericOverflow(): SqlError {
  return new SqlError('22003', 'value overflows numeric format');
}

export function clampScale(...atLeast: number[]): number {
  return Math.min(Math.max(...atLeast, 0), chosenScaleMax);
}

export type Rounding = 'nearest' | 'truncate' | 'floor' | 'ceiling';

/** `nearest` takes halves away from zero. */
function divideRounding(dividend: Int8, divisor: Int8, rounding: Rounding): Int8 {
  if (rounding === 'truncate') return divideExactly(dividend, divisor);
  const negative = dividend < 0 !== divisor < 0;
  if (rounding !== 'nearest' && negative !== (rounding === 'floor')) {
    return divideExactly(dividend, divisor);
  }
  // Moving the dividend away from zero first saves working out the remainder.
  const size = absolute(divisor);
  const step = rounding === 'nearest' ? divideExactly(size, 2) : addExactly(size, -1);
  return divideExactly(addExactly(dividend, dividend < 0 ? negate(step) : step), divisor);
}

/** So few digits are exact in a number. */
const shortLengthMax = 15;

/** The usual spelling: digits, perhaps with a minus and a point between them. */
function parseShort(text: string): Decimal | undefined {
  const { length } = text;
  const first = text.charCodeAt(0) === 45 ? 1 : 0;
  if (length === first || length > shortLengthMax) return undefined;
  let units = 0;
  let scale = 0;
  for (let at = first; at < length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) units = units * 10 + digit;
    else if (text[at] === '.' && scale === 0 && at < length - 1) scale = length - 1 - at;
    else return undefined;
  }
  return new Decimal(first === 0 ? units : 0 - units, scale);
}

const shortPowers = exactPowers.filter((power) => typeof power === 'number');

function leadingOfShort(units: number, scale: number): Decimal['leading'] {
  let length = 1;
  while (length < shortPowers.length && units >= shortPowers[length]) length++;
  const weight = (length - scale - 1) >> 2;
  const shift = 4 * weight + scale;
  const digit = shift < 0 ? units * shortPowers[-shift] : Math.floor(units / shortPowers[shift]);
  return { weight, digit };
}

/** A finite `numeric`: `units` × 10^-`scale`. The scale is never negative and shows in output. */
export class Decimal {
  /** A number wherever that is exact, since it is several times faster. */
  readonly units: Int8;
  readonly scale: number;

  constructor(units: Int8, scale: number) {
    this.units = typeof units === 'bigint' ? noted(units) : units;
    this.scale = scale;
  }

  static of(integer: number | bigint): Decimal {
    return new Decimal(
      typeof integer === 'number' && Number.isSafeInteger(integer) ? integer + 0 : BigInt(integer),
      0,
    );
  }

  /** Reads digits with an optional sign, point and exponent. */
  static parse(text: string): Decimal | undefined {
    const short = parseShort(text);
    if (short) return short;
    const match = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text);
    if (!match) return undefined;
    const [, sign, whole, fraction = '', exponent = '0'] = match;
    const scale = fraction.length - Number(exponent);
    const digits = (whole + fraction).replace(/^0+/, '');
    if (scale > scaleMax || scale <= -(2 ** 30)) throw numericOverflow();
    if (digits === '') return new Decimal(0n, Math.max(scale, 0));
    if (digits.length - scale > wholeDigitsMax) throw numericOverflow();
    const units = BigInt(sign + digits);
    return scale < 0 ? new Decimal(units * powerOfTen(-scale), 0) : new Decimal(units, scale);
  }

  get sign(): number {
    return this.units < 0 ? -1 : this.units > 0 ? 1 : 0;
  }

  get bigUnits(): bigint {
    return BigInt(this.units);
  }

  get digits(): string {
    const digits = absolute(this.units).toString();
    noteWork(stepsPerDigit * digits.length);
    return digits;
  }

  get isInteger(): boolean {
    return remainder(this.units, timesPowerOfTen(1, this.scale)) === 0;
  }

  /** The position and value of the first digit in base 10000, which decide result scales. */
  get leading(): { weight: number; digit: number } {
    if (this.units === 0) return { weight: 0, digit: 0 };
    if (typeof this.units === 'number') return leadingOfShort(Math.abs(this.units), this.scale);
    const { digits } = this;
    const exponent = digits.length - this.scale - 1;
    const weight = Math.floor(exponent / 4);
    const width = exponent - weight * 4 + 1;
    let digit = 0;
    for (let at = 0; at < width; at++) {
      digit = digit * 10 + (at < digits.length ? digits.charCodeAt(at) - 48 : 0);
    }
    return { weight, digit };
  }

  /** This value, unless it has more digits than the type can hold. */
  checked(): Decimal {
    const { units } = this;
    if (typeof units === 'number' || (units < surelyFits && units > surelyFitsNegative))
      return this;
    if (this.digits.length - this.scale > wholeDigitsMax) {
      throw numericOverflow();
    }
    return this;
  }

  /** Whether the units have at most so many digits. */
  fitsDigits(count: number): boolean {
    return absolute(this.units) < timesPowerOfTen(1, count);
  }

  #unitsAt(scale: number): Int8 {
    return timesPowerOfTen(this.units, scale - this.scale);
  }

  compare(other: Decimal): number {
    const scale = Math.max(this.scale, other.scale);
    const left = this.#unitsAt(scale);
    const right = other.#unitsAt(scale);
    return left < right ? -1 : left > right ? 1 : 0;
  }

  negate(): Decimal {
    return new Decimal(negate(this.units), this.scale);
  }

  abs(): Decimal {
    return this.units < 0 ? this.negate() : this;
  }

  add(other: Decimal): Decimal {
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(addExactly(this.#unitsAt(scale), other.#unitsAt(scale)), scale);
  }

  subtract(other: Decimal): Decimal {
    return this.add(other.negate());
  }

  multiply(other: Decimal): Decimal {
    const product = new Decimal(multiplyExactly(this.units, other.units), this.scale + other.scale);
    return product.scale > scaleMax ? product.round(scaleMax) : product;
  }

  /** The scale that PostgreSQL gives this quotient. */
  quotientScale(divisor: Decimal): number {
    const top = this.leading;
    const bottom = divisor.leading;
    const weight = top.weight - bottom.weight - (top.digit <= bottom.digit ? 1 : 0);
    return clampScale(significantDigits - weight * 4, this.scale, divisor.scale);
  }

  divide(
    divisor: Decimal,
    scale = this.quotientScale(divisor),
    rounding: Rounding = 'nearest',
  ): Decimal {
    if (divisor.units === 0) throw divisionByZero();
    const shift = scale + divisor.scale - this.scale;
    const top = timesPowerOfTen(this.units, Math.max(shift, 0));
    const bottom = timesPowerOfTen(divisor.units, Math.max(-shift, 0));
    return new Decimal(divideRounding(top, bottom, rounding), scale);
  }

  remainder(divisor: Decimal): Decimal {
    if (divisor.units === 0) throw divisionByZero();
    const scale = Math.max(this.scale, divisor.scale);
    return new Decimal(remainder(this.#unitsAt(scale), divisor.#unitsAt(scale)), scale);
  }

  /** A negative scale rounds to the left of the point. */
  round(scale: number, rounding: Rounding = 'nearest'): Decimal {
    if (scale === this.scale) return this;
    if (scale > this.scale) return new Decimal(this.#unitsAt(scale), scale);
    const units = divideRounding(this.units, timesPowerOfTen(1, this.scale - scale), rounding);
    return scale < 0 ? new Decimal(timesPowerOfTen(units, -scale), 0) : new Decimal(units, scale);
  }

  /** The same value without trailing fractional zeros. */
  trimmed(): Decimal {
    if (this.scale === 0 || remainder(this.units, 10) !== 0) return this;
    if (this.units === 0) return Decimal.of(0);
    const { digits } = this;
    return this.round(Math.max(0, this.scale - (digits.length - trimZeros(digits).length)));
  }

  toNumber(): number {
    // Dividing one exact number by another rounds correctly.
    const [units, power] = [this.units, exactPowers[this.scale]];
    return typeof units === 'number' && typeof power === 'number'
      ? units / power
      : Number(this.toString());
  }

  toString(): string {
    if (this.scale === 0) return this.units < 0 ? `-${this.digits}` : this.digits;
    const digits = this.digits.padStart(this.scale + 1, '0');
    const point = digits.length - this.scale;
    return `${this.units < 0 ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point)}`;
  }
}
