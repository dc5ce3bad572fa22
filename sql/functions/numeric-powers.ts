/**
 * Roots, powers and logarithms of `numeric`, at the scales that PostgreSQL 15 chooses. Each is
 * worked out in fixed point with spare digits and then rounded once.
 */
import { numericType } from '../types/builtin.ts';
import {
  clampScale,
  Decimal,
  numericOverflow,
  powerOfTen,
  significantDigits,
  wholeDigitsMax,
} from '../types/decimal.ts';
import { type Numeric, signOrSpecial } from '../types/numeric.ts';
import { defineScalar } from './define.ts';
import { checkLogarithm, checkPower, checkSquareRoot, floatPower } from './float-math.ts';
import { checkWorkingDigits, fromSpecial } from './numeric-math.ts';

const spareDigits = 24;
/** e to this power is the largest result that `exp` and `power` give. */
const exponentMax = 6000;
const one = Decimal.of(1);
const ten = Decimal.of(10);

function integerSquareRoot(value: bigint): bigint {
  if (value < 2n ** 52n) return BigInt(Math.floor(Math.sqrt(Number(value))));
  // The root of the upper half of the digits is so close that Newton's method needs few steps.
  const shift = BigInt(value.toString(16).length - 1);
  let root = (integerSquareRoot(value >> (2n * shift)) + 1n) << shift;
  for (let next; (next = (root + value / root) >> 1n) < root;) root = next;
  return root;
}

export function squareRoot(value: Decimal, scale: number): Decimal {
  const root = integerSquareRoot(value.round(2 * scale + 2, 'truncate').bigUnits);
  return new Decimal(root, scale + 1).round(scale);
}

/** For a value from 1 to 10. Square roots bring it near 1, where the series is short. */
function smallLogarithm(value: Decimal, scale: number): bigint {
  const unit = powerOfTen(scale);
  const roots = 6n;
  let near = value.round(scale).bigUnits;
  for (let i = 0n; i < roots; i++) near = integerSquareRoot(near * unit);
  const ratio = ((near - unit) * unit) / (near + unit);
  const square = (ratio * ratio) / unit;
  let sum = 0n;
  for (let term = ratio, n = 1n; term > 0n; term = (term * square) / unit, n += 2n) {
    sum += term / n;
  }
  return sum << (roots + 1n);
}

function decimalExponent(value: Decimal): number {
  return value.digits.length - value.scale - 1;
}

/** Good to `scale` digits, and not rounded. */
function logarithm(value: Decimal, scale: number): Decimal {
  const working = Math.max(scale, 0) + spareDigits;
  checkWorkingDigits(working);
  const exponent = decimalExponent(value);
  const mantissa = new Decimal(value.bigUnits, value.scale + exponent);
  const tens = exponent === 0 ? 0n : BigInt(exponent) * smallLogarithm(ten, working);
  return new Decimal(smallLogarithm(mantissa, working) + tens, working);
}

/** Halves the exponent until the series is short, and squares the sum as often. */
function exponential(exponent: Decimal, scale: number): Decimal {
  const size = exponent.toNumber();
  if (size >= exponentMax) throw numericOverflow();
  if (size <= -exponentMax) return new Decimal(0n, scale);
  const working = scale + Math.max(0, Math.ceil(size * Math.LOG10E)) + spareDigits;
  const unit = powerOfTen(working);
  const halvings = Math.ceil(Math.log2(Math.abs(size) + 1)) + 8;
  const small = exponent.round(working).bigUnits >> BigInt(halvings);
  let sum = 0n;
  for (let term = unit, n = 1n; term !== 0n; term = (term * small) / unit / n++) sum += term;
  for (let i = 0; i < halvings; i++) sum = (sum * sum) / unit;
  return new Decimal(sum, working).round(scale);
}

/** As a float, even where the value itself is beyond a float's range. */
function roughLogarithm(value: Decimal): number {
  const excess = value.abs().subtract(one).toNumber();
  if (Math.abs(excess) < 0.5) return Math.log1p(excess);
  return (
    Math.log(Number(`0.${value.digits.slice(0, 17)}`)) + (decimalExponent(value) + 1) * Math.LN10
  );
}

/** About the power of ten of the logarithm's first digit. */
function logarithmWeight(value: Decimal): number {
  const excess = value.subtract(one);
  if (excess.abs().compare(new Decimal(1n, 1)) > 0)
    return Math.trunc(Math.log10(Math.abs(roughLogarithm(value))));
  return excess.sign === 0 ? 0 : decimalExponent(excess);
}

function integerPower(base: Decimal, exponent: number): Decimal {
  const scale = clampScale(significantDigits, base.scale);
  if (base.sign === 0) return Decimal.of(exponent === 0 ? 1 : 0).round(scale);
  const wholeDigits = exponent * roughLogarithm(base) * Math.LOG10E;
  if (wholeDigits > wholeDigitsMax) throw numericOverflow();
  const working = scale + Math.max(0, Math.ceil(wholeDigits)) + spareDigits;
  const times = (a: Decimal, b: Decimal): Decimal =>
    new Decimal(a.bigUnits * b.bigUnits, a.scale + b.scale).round(
      Math.min(working, a.scale + b.scale),
    );
  let result = one;
  let factor = exponent < 0 ? one.divide(base, working) : base;
  for (let rest = Math.abs(exponent); rest > 0; rest >>>= 1) {
    if (rest & 1) result = times(result, factor);
    if (rest > 1) factor = times(factor, factor);
  }
  return result.round(scale).checked();
}

function finitePower(base: Decimal, exponent: Decimal): Decimal {
  checkPower(base.sign, exponent.sign, exponent.isInteger);
  const size = exponent.toNumber();
  if (exponent.isInteger && (size | 0) === size) return integerPower(base, size);
  if (base.sign === 0) return new Decimal(0n, significantDigits);
  // PostgreSQL takes the scale from this 8-digit estimate, which matters at powers of ten.
  const rough = clampScale(8 - logarithmWeight(base.abs()));
  const naturalSize = logarithm(base.abs(), rough)
    .round(rough)
    .multiply(exponent)
    .round(rough)
    .toNumber();
  if (naturalSize > exponentMax) throw numericOverflow();
  const wholeDigits = Math.trunc(naturalSize * Math.LOG10E);
  const scale = clampScale(significantDigits - wholeDigits, base.scale, exponent.scale);
  if (naturalSize < -exponentMax) return new Decimal(0n, scale);
  const needed = scale + wholeDigits + Math.min(decimalExponent(exponent), 308);
  const result = exponential(logarithm(base.abs(), needed).multiply(exponent), scale);
  return base.sign < 0 && exponent.round(0).bigUnits % 2n !== 0n ? result.negate() : result;
}

/** Next to NaN or an infinity, only a base's sign and its side of 1 matter. */
function power(base: Numeric, exponent: Numeric): Numeric {
  if (typeof base !== 'number' && typeof exponent !== 'number') return finitePower(base, exponent);
  const standIn = typeof base === 'number' ? base : base.sign * 2 ** base.abs().compare(one);
  return fromSpecial(
    floatPower(standIn, typeof exponent === 'number' ? exponent : exponent.toNumber()),
  );
}

function logarithmTo(base: Numeric, value: Numeric): Numeric {
  if (Number.isNaN(base) || Number.isNaN(value)) return NaN;
  for (const operand of [base, value]) checkLogarithm(signOrSpecial(operand));
  if (typeof base === 'number') return typeof value === 'number' ? NaN : Decimal.of(0);
  if (typeof value === 'number') return value;
  const [baseWeight, valueWeight] = [logarithmWeight(base), logarithmWeight(value)];
  const scale = clampScale(significantDigits - valueWeight + baseWeight, base.scale, value.scale);
  const needed = scale + Math.max(valueWeight - 2 * baseWeight, -baseWeight);
  return logarithm(value, needed).divide(logarithm(base, needed), scale);
}

defineScalar('sqrt', [numericType], numericType, (_, value) => {
  checkSquareRoot(signOrSpecial(value));
  if (typeof value === 'number') return value;
  return squareRoot(
    value,
    clampScale(significantDigits - (value.leading.weight * 2 + 1), value.scale),
  );
});
defineScalar('exp', [numericType], numericType, (_, value) => {
  if (typeof value === 'number') return fromSpecial(Math.exp(value));
  return exponential(
    value,
    clampScale(significantDigits - Math.trunc(value.toNumber() * Math.LOG10E), value.scale),
  );
});
defineScalar('ln', [numericType], numericType, (_, value) => {
  checkLogarithm(signOrSpecial(value));
  if (typeof value === 'number') return value;
  const scale = clampScale(significantDigits - logarithmWeight(value), value.scale);
  return logarithm(value, scale).round(scale);
});
defineScalar('log', [numericType, numericType], numericType, (_, base, value) =>
  logarithmTo(base, value),
);
for (const name of ['log', 'log10'])
  defineScalar(name, [numericType], numericType, (_, value) => logarithmTo(ten, value));
for (const name of ['^', 'power', 'pow']) {
  defineScalar(name, [numericType, numericType], numericType, (_, base, exponent) =>
    power(base, exponent),
  );
}
