/** Operators and functions on `real` and `double precision`. */
import { SqlError } from '../errors.ts';
import { float4Type, float8Type, int4Type } from '../types/builtin.ts';
import { divisionByZero } from '../types/errors.ts';
import { floatOutOfRange, roundToEven } from '../types/float.ts';
import { checkInt4 } from '../types/integer.ts';
import { toFloat4 } from './conversions.ts';
import { defineScalar, volatile } from './define.ts';

/** Finite operands must not give an infinite result. */
export function finite(result: number, left: number, right = 0): number {
  if (Math.abs(result) === Infinity && Number.isFinite(left) && Number.isFinite(right)) {
    throw floatOutOfRange('overflow');
  }
  return result;
}

/** Nor may finite, non-zero operands give zero. */
function finiteNonZero(result: number, left: number, right = 1): number {
  if (
    result === 0 &&
    left !== 0 &&
    right !== 0 &&
    Number.isFinite(left) &&
    Number.isFinite(right)
  ) {
    throw floatOutOfRange('underflow');
  }
  return finite(result, left, right);
}

export function addFloats(left: number, right: number): number {
  return finite(left + right, left, right);
}

export function multiplyFloats(left: number, right: number): number {
  return finiteNonZero(left * right, left, right);
}

export function divideFloats(left: number, right: number): number {
  if (right === 0 && !Number.isNaN(left)) throw divisionByZero();
  return finiteNonZero(left / right, left, right);
}

export function checkPower(baseSign: number, exponentSign: number, wholeExponent: boolean): void {
  if (baseSign === 0 && exponentSign < 0) {
    throw new SqlError('2201F', 'zero raised to a negative power is undefined');
  }
  if (baseSign < 0 && !wholeExponent) {
    throw new SqlError(
      '2201F',
      'a negative number raised to a non-integer power yields a complex result',
    );
  }
}

export function floatPower(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  if (Number.isNaN(exponent)) return NaN;
  checkPower(base, exponent, Math.floor(exponent) === exponent);
  // `**` can be off by one bit, which would show in something as plain as 10 ^ -5.
  const exact = base === 10 && Number.isInteger(exponent) && Math.abs(exponent) < 400;
  return finiteNonZero(exact ? Number(`1e${exponent}`) : base ** exponent, base, exponent);
}

export function checkLogarithm(value: number): number {
  if (value === 0) throw new SqlError('2201E', 'cannot take logarithm of zero');
  if (value < 0) throw new SqlError('2201E', 'cannot take logarithm of a negative number');
  return value;
}

export function checkSquareRoot(value: number): number {
  if (value < 0) throw new SqlError('2201F', 'cannot take square root of a negative number');
  return value;
}

/** A function that gives NaN for a number was called outside its domain. */
function inDomain(compute: (value: number) => number): (value: number) => number {
  return (value) => {
    const result = compute(value);
    if (Number.isNaN(result) && !Number.isNaN(value))
      throw new SqlError('22003', 'input is out of range');
    return result;
  };
}

/** The checks that both forms of `width_bucket` make. */
export function checkBuckets(
  value: number,
  low: number,
  high: number,
  count: number,
  equalBounds: boolean,
): void {
  const refuse = (message: string): never => {
    throw new SqlError('2201G', message);
  };
  if (count <= 0) refuse('count must be greater than zero');
  if ([value, low, high].some(Number.isNaN))
    refuse('operand, lower bound, and upper bound cannot be NaN');
  if (![low, high].every(Number.isFinite)) refuse('lower and upper bounds must be finite');
  if (equalBounds) refuse('lower bound cannot equal upper bound');
}

for (const left of [float4Type, float8Type]) {
  for (const right of [float4Type, float8Type]) {
    const result = left === right ? left : float8Type;
    const fit = result === float4Type ? toFloat4 : (value: number): number => value;
    defineScalar('+', [left, right], result, (_, a, b) => fit(finite(a + b, a, b)));
    defineScalar('-', [left, right], result, (_, a, b) => fit(finite(a - b, a, b)));
    defineScalar('*', [left, right], result, (_, a, b) => fit(finiteNonZero(a * b, a, b)));
    defineScalar('/', [left, right], result, (_, a, b) => fit(divideFloats(a, b)));
  }
  defineScalar('+', [left], left, (_, value) => value);
  defineScalar('-', [left], left, (_, value) => -value);
  for (const name of ['@', 'abs']) defineScalar(name, [left], left, (_, value) => Math.abs(value));
}

const radiansPerDegree = Math.PI / 180;

const unary: Record<string, (value: number) => number> = {
  'ceil ceiling': Math.ceil,
  floor: Math.floor,
  round: roundToEven,
  trunc: Math.trunc,
  sign: (value) => Math.sign(value) || 0,
  'sqrt |/': (value) => Math.sqrt(checkSquareRoot(value)),
  'cbrt ||/': Math.cbrt,
  exp: (value) => finiteNonZero(value === 1 ? Math.E : Math.exp(value), value),
  ln: (value) => Math.log(checkLogarithm(value)),
  'log log10': (value) => Math.log10(checkLogarithm(value)),
  degrees: (value) => divideFloats(value, radiansPerDegree),
  radians: (value) => finiteNonZero(value * radiansPerDegree, value),
  cot: inDomain((value) => 1 / Math.tan(value)),
};
for (const name of [
  'sin',
  'cos',
  'tan',
  'asin',
  'acos',
  'atan',
  'sinh',
  'cosh',
  'tanh',
  'asinh',
  'acosh',
  'atanh',
] as const) {
  unary[name] = inDomain(Math[name]);
}

/** Exact at the angles whose sine is 0, a half or 1. */
function sineOfDegrees(degrees: number): number {
  if (degrees < 0) return 0 - sineOfDegrees(-degrees);
  const turn = degrees % 360;
  if (turn > 180) return -sineOfDegrees(360 - turn);
  const acute = Math.min(turn, 180 - turn);
  return acute === 30 ? 0.5 : Math.sin(acute * radiansPerDegree);
}

const cosineOfDegrees = (degrees: number): number => sineOfDegrees(90 - (Math.abs(degrees) % 360));

/** Exact for the multiples of 15 degrees, which radians miss by a bit. */
function toDegrees(radians: number): number {
  const degrees = radians / radiansPerDegree;
  const nearest = Math.round(degrees / 15) * 15;
  return nearest !== 0 && Math.abs(degrees - nearest) < 2e-14 ? nearest : degrees;
}

unary.sind = inDomain(sineOfDegrees);
unary.cosd = inDomain(cosineOfDegrees);
unary.tand = inDomain((value) => sineOfDegrees(value) / cosineOfDegrees(value) + 0);
unary.cotd = inDomain((value) => cosineOfDegrees(value) / sineOfDegrees(value) + 0);
for (const name of ['asin', 'acos', 'atan'] as const)
  unary[`${name}d`] = inDomain((value) => toDegrees(Math[name](value)));
for (const [names, compute] of Object.entries(unary)) {
  for (const name of names.split(' '))
    defineScalar(name, [float8Type], float8Type, (_, value) => compute(value));
}

for (const name of ['^', 'power', 'pow']) {
  defineScalar(name, [float8Type, float8Type], float8Type, (_, a, b) => floatPower(a, b));
}
defineScalar('atan2', [float8Type, float8Type], float8Type, (_, y, x) => Math.atan2(y, x));
defineScalar('atan2d', [float8Type, float8Type], float8Type, (_, y, x) =>
  toDegrees(Math.atan2(y, x)),
);
defineScalar('pi', [], float8Type, () => Math.PI);
defineScalar('random', [], float8Type, () => Math.random(), volatile);
defineScalar(
  'width_bucket',
  [float8Type, float8Type, float8Type, int4Type],
  int4Type,
  (_, value, low, high, count) => {
    checkBuckets(value, low, high, count, low === high);
    if (low < high ? value < low : value > low) return 0;
    if (low < high ? value >= high : value <= high) return checkInt4(count + 1);
    return Math.min(Math.floor((count * (value - low)) / (high - low)) + 1, count);
  },
);
