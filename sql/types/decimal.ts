import { SqlError } from '../errors.ts';
import { divisionByZero } from './errors.ts';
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

export function powerOfTen(exponent: number): bigint {
  return smallPowers[exponent] ?? 10n ** BigInt(exponent);
}

export function numericOverflow(): SqlError {
  return new SqlError('22003', 'value overflows numeric format');
}

export function clampScale(...atLeast: number[]): number {
  return Math.min(Math.max(...atLeast, 0), chosenScaleMax);
}

export type Rounding = 'nearest' | 'truncate' | 'floor' | 'ceiling';

/** `nearest` takes halves away from zero. */
function divideRounding(dividend: bigint, divisor: bigint, rounding: Rounding): bigint {
  const quotient = dividend / divisor;
  if (rounding === 'truncate') return quotient;
  const rest = dividend - quotient * divisor;
  if (rest === 0n) return quotient;
  const negative = dividend < 0n !== divisor < 0n;
  const away =
    rounding === 'nearest'
      ? absolute(rest) * 2n >= absolute(divisor)
      : negative === (rounding === 'floor');
  return away ? quotient + (negative ? -1n : 1n) : quotient;
}

function absolute(value: bigint): bigint {
  return value < 0n ? -value : value;
}

/** A finite `numeric`: `units` × 10^-`scale`. The scale is never negative and shows in output. */
export class Decimal {
  readonly units: bigint;
  readonly scale: number;

  constructor(units: bigint, scale: number) {
    this.units = units;
    this.scale = scale;
  }

  static of(integer: number | bigint): Decimal {
    return new Decimal(BigInt(integer), 0);
  }

  /** Reads digits with an optional sign, point and exponent. */
  static parse(text: string): Decimal | undefined {
    if (text.length <= 15 && /^-?\d+(?:\.\d+)?$/.test(text)) {
      // The usual case: so few digits are exact in a number.
      const scale = text.length - (text.indexOf('.') + 1 || text.length);
      return new Decimal(BigInt(Math.round(Number(text) * 10 ** scale)), scale);
    }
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
    return this.units < 0n ? -1 : this.units > 0n ? 1 : 0;
  }

  get digits(): string {
    return absolute(this.units).toString();
  }

  get isInteger(): boolean {
    return this.units % powerOfTen(this.scale) === 0n;
  }

  /** The position and value of the first digit in base 10000, which decide result scales. */
  get leading(): { weight: number; digit: number } {
    if (this.units === 0n) return { weight: 0, digit: 0 };
    const { digits } = this;
    const exponent = digits.length - this.scale - 1;
    const weight = Math.floor(exponent / 4);
    const width = exponent - weight * 4 + 1;
    return { weight, digit: Number(digits.slice(0, width).padEnd(width, '0')) };
  }

  /** This value, unless it has more digits than the type can hold. */
  checked(): Decimal {
    if (absolute(this.units) >= surelyFits && this.digits.length - this.scale > wholeDigitsMax) {
      throw numericOverflow();
    }
    return this;
  }

  #unitsAt(scale: number): bigint {
    return scale === this.scale ? this.units : this.units * powerOfTen(scale - this.scale);
  }

  compare(other: Decimal): number {
    const scale = Math.max(this.scale, other.scale);
    const left = this.#unitsAt(scale);
    const right = other.#unitsAt(scale);
    return left < right ? -1 : left > right ? 1 : 0;
  }

  negate(): Decimal {
    return new Decimal(-this.units, this.scale);
  }

  abs(): Decimal {
    return this.units < 0n ? this.negate() : this;
  }

  add(other: Decimal): Decimal {
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(this.#unitsAt(scale) + other.#unitsAt(scale), scale);
  }

  subtract(other: Decimal): Decimal {
    return this.add(other.negate());
  }

  multiply(other: Decimal): Decimal {
    const product = new Decimal(this.units * other.units, this.scale + other.scale);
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
    if (divisor.units === 0n) throw divisionByZero();
    const top = this.units * powerOfTen(scale + divisor.scale);
    const bottom = divisor.units * powerOfTen(this.scale);
    return new Decimal(divideRounding(top, bottom, rounding), scale);
  }

  remainder(divisor: Decimal): Decimal {
    if (divisor.units === 0n) throw divisionByZero();
    const scale = Math.max(this.scale, divisor.scale);
    return new Decimal(this.#unitsAt(scale) % divisor.#unitsAt(scale), scale);
  }

  /** A negative scale rounds to the left of the point. */
  round(scale: number, rounding: Rounding = 'nearest'): Decimal {
    if (scale === this.scale) return this;
    if (scale > this.scale) return new Decimal(this.#unitsAt(scale), scale);
    const units = divideRounding(this.units, powerOfTen(this.scale - scale), rounding);
    return scale < 0 ? new Decimal(units * powerOfTen(-scale), 0) : new Decimal(units, scale);
  }

  /** The same value without trailing fractional zeros. */
  trimmed(): Decimal {
    if (this.scale === 0 || this.units % 10n !== 0n) return this;
    if (this.units === 0n) return Decimal.of(0);
    const { digits } = this;
    return this.round(Math.max(0, this.scale - (digits.length - trimZeros(digits).length)));
  }

  toNumber(): number {
    return Number(this.toString());
  }

  toString(): string {
    if (this.scale === 0) return this.units.toString();
    const digits = this.digits.padStart(this.scale + 1, '0');
    const point = digits.length - this.scale;
    return `${this.units < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point)}`;
  }
}
